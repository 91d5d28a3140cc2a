"""The fastest timing of a path within the joints' torque and speed limits."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from robot_dynamics.cli.arguments import add_json, add_robot, load_robot, numbers, positive
from robot_dynamics.cli.move_arguments import add_move, is_move, positions
from robot_dynamics.cli.terminal import console, print_json, table
from robot_dynamics.cli.trajectory_arguments import (
    add_taught,
    add_trajectory_file,
    load_cycle,
    path_options,
)
from robot_dynamics.errors import InfeasiblePath, InputError
from robot_dynamics.outputs import check_outputs

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from robot_dynamics.model.model import Model
    from robot_dynamics.trajectory.cycles.cycle import Cycle
    from robot_dynamics.trajectory.retiming.retime import Retiming
    from robot_dynamics.trajectory.sampled import SampledTrajectory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_robot(parser)
    add_trajectory_file(parser, optional=True, timed=False, cycles=True)
    add_move(parser)
    add_taught(parser)
    parser.add_argument("-o", "--output", metavar="OUT", help="write the motion: .csv or .yaml")
    for what in ("effort", "speed"):
        parser.add_argument(
            f"--{what}-share",
            type=positive,
            default=1.0,
            metavar="SHARE",
            help=f"the part of each {what} limit to use (default: 1)",
        )
        parser.add_argument(
            f"--{what}-limits",
            type=numbers,
            metavar="LIST",
            help="in place of the robot's: one for all joints, or one for each",
        )
    parser.add_argument(
        "--tolerance",
        type=positive,
        default=1e-3,
        help="how far a joint may stray from the lines between waypoints (default: 0.001 rad or m)",
    )
    parser.add_argument(
        "--rate", type=positive, default=1000.0, help="samples a second in OUT (default: 1000)"
    )
    add_json(parser)


def _waypoints(args: argparse.Namespace, model: Model) -> ArrayLike | Cycle | SampledTrajectory:
    from robot_dynamics.trajectory.files.read import read_path, read_trajectory
    from robot_dynamics.trajectory.moves import line_path

    if not is_move(args):
        read = read_trajectory if args.taught else read_path
        cycle = None if args.taught else load_cycle(args, model, args.frame)
        return cycle or read(args.file, model, **path_options(args))
    if args.taught:
        raise InputError("--taught takes a recording: give FILE, and no move")
    start = positions(args, model, "--from", args.start)
    if args.line_to is not None:
        return line_path(model, start, args.line_to, args.frame)[0]
    return [start, positions(args, model, "--to", args.to)]


def _report(args: argparse.Namespace, timing: Retiming) -> None:
    motion = timing.trajectory
    efforts, speeds = timing.effort_use.max(axis=0), timing.speed_use.max(axis=0)
    rows = list(zip(motion.joint_names, efforts, speeds, strict=True))
    if args.json:
        print_json(
            {
                "feasible": True,
                "duration": motion.duration,
                "samples": len(motion.time),
                "saturation": timing.saturation,
                "joints": [{"name": n, "effort_use": e, "speed_use": s} for n, e, s in rows],
                "notes": motion.notes,
            }
        )
        return
    screen = console()
    screen.print(
        f"The {'replay' if args.taught else 'fastest timing'} takes {motion.duration:.4g} s. "
        f"Some joint is at a limit for {timing.saturation:.0%} of it.\n"
    )
    table(
        ["joint", "of its effort limit", "of its speed limit"],
        [(n, f"{e:.1%}", f"{s:.1%}") for n, e, s in rows],
    )
    screen.print()
    for note in motion.notes:
        screen.print(note)
    if args.effort_share == 1 and not (args.taught and efforts.max() < 0.9):
        screen.print("This leaves no effort for feedback. To run it, try --effort-share 0.7.")
    screen.print(f"Wrote {args.output}." if args.output else "To save it, pass --output OUT.csv.")


def run(args: argparse.Namespace) -> int:
    """Retime the path. Return 1 if no timing keeps to the limits."""
    from robot_dynamics.trajectory.files.write import write_trajectory
    from robot_dynamics.trajectory.moves import require_fixed_base
    from robot_dynamics.trajectory.retiming.retime import retime

    inputs = [args.robot, args.file]
    check_outputs([args.output], inputs)
    model = load_robot(args)
    require_fixed_base(model)
    names = ("effort_share", "speed_share", "effort_limits", "speed_limits", "tolerance", "rate")
    options = {name: getattr(args, name) for name in names}
    try:
        timing = retime(model, _waypoints(args, model), taught=args.taught, **options)
    except InfeasiblePath as reason:
        if args.json:
            print_json({"feasible": False, "reason": str(reason)})
        else:
            console().print(f"infeasible: {reason}", style="red")
        return 1
    if args.output:
        write_trajectory(args.output, timing.trajectory, inputs)
    _report(args, timing)
    return 0
