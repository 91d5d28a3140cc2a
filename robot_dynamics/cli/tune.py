"""Find an arm's rotors, friction, load, delay and gains, and write them to a parameter file.

With no ROBOT it tunes the running controller, which must be active: it says how far each joint will
move, and waits for a yes. The controller goes on with what was found. Ctrl-C brakes and holds, with
the old parameters. With a ROBOT or --params-file it rehearses in simulation, with no ROS.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robot_dynamics.cli.arguments import add_controller, add_joints, add_json, numbers
from robot_dynamics.cli.terminal import ask_whether_space_is_free, console, print_json, progress
from robot_dynamics.errors import InputError, RobotDynamicsError

if TYPE_CHECKING:
    from robot_dynamics.arm.arm import Arm
    from robot_dynamics.control.tuning.report import TuningReport

_HEADING = "# Written by `robot-dynamics tune`. Give it after your other parameter files.\n"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("simulated", nargs="?", metavar="ROBOT", help="rehearse on this robot")
    parser.add_argument(
        "-o", "--output", default="tuned.yaml", metavar="YAML", help="default: tuned.yaml"
    )
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")
    parser.add_argument("--plot", metavar="OUT", help="default: the output's name, with .png")
    parser.add_argument(
        "--reach",
        type=numbers,
        metavar="RAD",
        help="how far a joint may get from its start, or a list for all commanded joints "
        "(default: 0.25 rad, or 0.05 m)",
    )
    add_joints(parser, "tune only these, and hold the others")
    live = parser.add_argument_group("the running controller")
    live.add_argument("--yes", action="store_true", help="move the arm without asking")
    add_controller(live)
    rehearsal = parser.add_argument_group("a rehearsal")
    rehearsal.add_argument(
        "--preset", choices=("ideal", "realistic", "geared"), help="the plant (default: geared)"
    )
    rehearsal.add_argument(
        "--params-file",
        action="append",
        default=[],
        metavar="YAML",
        help="the controller's parameters, and its robot if ROBOT is left out; may be repeated",
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Tune. Return 1 if tuning stops, in which case nothing is written."""
    from robot_dynamics.analysis.tracking import check_plot
    from robot_dynamics.control.core.parameter_file import parameter_file
    from robot_dynamics.outputs import check_outputs, write_text

    plot = args.plot or str(Path(args.output).with_suffix(".png"))
    inputs = [args.simulated, args.robot, *args.params_file]
    check_outputs([args.output, plot], inputs)
    check_plot(plot, inputs)
    if not args.force and Path(args.output).is_file():
        raise InputError(f"'{args.output}' exists: choose another --output, or pass --force")
    reach = args.reach[0] if args.reach and len(args.reach) == 1 else args.reach
    joints = [name for group in args.joints for name in group] if args.joints else None
    with _arm(args) as arm:
        console(stderr=True).print(str(arm.tuning_plan(reach, joints)))
        if not (arm.plant or args.yes):
            ask_whether_space_is_free()
        try:
            report = tune_with_progress(arm, reach, joints)
        except RobotDynamicsError as error:
            if args.json:
                print_json({"succeeded": False, "message": str(error)})
            else:
                print(f"Not tuned: {error}")
            return 1
        write_text(args.output, _HEADING + parameter_file("/**", report.found), inputs)
        _plot(arm, report, plot)
    if args.json:
        moves = {name: report.largest_errors(getattr(report, name)) for name in ("before", "after")}
        print_json({"succeeded": True, **vars(report), **moves, "file": args.output, "plot": plot})
    else:
        print(f"\n{report}\n\nWrote {args.output} and {plot}.")
        print(
            "These values are the simulated arm's: tune the real one too."
            if arm.plant
            else "The controller has these values until it ends. From then on, give it that file "
            f"after your own: params_file:=YOURS.yaml,{args.output}"
        )
    return 0


def tune_with_progress(arm: Arm, reach: Any = None, joints: Any = None) -> TuningReport:
    """Tune, with a line for each stage and a bar."""
    screen, stages = console(stderr=True), set[str]()
    with progress("Tuning", 1.0) as advance:

        def show(share: float, stage: str) -> None:
            advance(to=share)
            if stage not in stages and not stage.startswith(("tuned", "tuning")):
                stages.add(stage)
                screen.print(f"{share:4.0%}  {stage}")

        return arm.tune(reach, joints, show)


def _arm(args: argparse.Namespace) -> Arm:
    from robot_dynamics.arm import motions
    from robot_dynamics.arm.arm import Arm
    from robot_dynamics.control.core.configuration import configure
    from robot_dynamics.trajectory.demo_move import demo_move

    if not (args.simulated or args.params_file):
        if args.preset:
            raise InputError("--preset is for a rehearsal: name the ROBOT to simulate")
        arm = Arm.connect(args.controller, robot=args.robot, timeout=args.timeout)
        try:
            motions.require_running(arm._link)
        except RobotDynamicsError:
            arm.close()
            raise
        return arm
    model, settings, _ = configure(args.simulated, args.params_file)
    move = demo_move(model, settings.joints)
    middle = dict(zip(settings.joints, move.positions.mean(axis=0).tolist(), strict=True))
    options = {"q0": middle, "params_file": args.params_file}
    arm = Arm.simulate(args.simulated, args.preset or "geared", **options)
    arm.start()
    return arm


def _plot(arm: Arm, report: TuningReport, path: str) -> None:
    import numpy as np

    from robot_dynamics.analysis.tracking import Tracking, plot_tracking

    limits = dict(zip(arm.joints, arm._own().effort_limit.tolist(), strict=True))

    def tracking(move: Any) -> Tracking:
        time, q_ref, q, effort = (np.array(move[key]) for key in ("time", "q_ref", "q", "effort"))
        return Tracking(arm.model, report.joints, time, q_ref, q, effort, limits)

    title, before = f"{arm.model.name}: a test move after tuning", tracking(report.before)
    plot_tracking(tracking(report.after), path, title, rival=("before", before))
