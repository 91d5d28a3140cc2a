"""Estimate the payload, drives or all inertias from a log, or from a motion of its own.

With --run it designs a motion, plays it on the running controller, records it and fits the result.
--simulate does the same with no ROS. Nothing checks that motion for collisions.
"""

from __future__ import annotations

import argparse
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from robot_dynamics.cli.arguments import (
    add_controller,
    add_joints,
    add_json,
    add_robot,
    joint_position,
    load_joints,
    load_robot,
    names,
    numbers,
    positive,
)
from robot_dynamics.cli.identify_report import show_identification
from robot_dynamics.cli.move_arguments import positions
from robot_dynamics.cli.terminal import console, print_json, table
from robot_dynamics.cli.trajectory_arguments import add_trajectory_file, load_trajectory
from robot_dynamics.errors import InputError
from robot_dynamics.outputs import check_outputs, write_text

if TYPE_CHECKING:
    from robot_dynamics.analysis.identification.identify import Identification
    from robot_dynamics.arrays import Array
    from robot_dynamics.model.model import Model
    from robot_dynamics.trajectory.sampled import SampledTrajectory

_FITTING = ("fit", "validate", "coupling", "unloaded", "urdf", "yaml", "joints")
_DESIGNING = ("duration", "around", "reach", "share", "seed")
_RUNNING = ("log", "yes", "no_tune", "params_file")


def _coupling(text: str) -> dict[str, float]:
    return dict(joint_position(word) if "=" in word else (word, 1.0) for word in names(text))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_robot(parser)
    add_trajectory_file(parser, optional=True)
    fit = parser.add_argument_group("estimating, from a FILE with efforts")
    fit.add_argument(
        "--fit",
        choices=("payload", "friction", "all", "gain"),
        help="default: payload; gain needs a --payload of known mass",
    )
    fit.add_argument(
        "--coupling",
        type=_coupling,
        action="append",
        metavar="A,B=RATIO",
        help="joints that all turn one motor, its own joint last; a ratio is 1 unless given. "
        "May be repeated",
    )
    fit.add_argument("--unloaded", metavar="FILE", help="for gain: a log without the payload")
    fit.add_argument("--validate", metavar="FILE", help="a second log, to judge the result on")
    fit.add_argument("--urdf", metavar="OUT", help="write the identified robot")
    fit.add_argument("--yaml", metavar="OUT", help="write the parameters that load it in the nodes")
    add_joints(fit, "the controller's `joints`, for --yaml")
    design = parser.add_argument_group("designing a motion to log; collisions are not checked")
    design.add_argument("--excite", metavar="OUT", help="write the motion: .csv or .yaml")
    design.add_argument("--duration", type=positive, metavar="S", help="default: 20")
    design.add_argument("--around", type=numbers, metavar="Q", help="where it starts and ends")
    design.add_argument(
        "--reach",
        type=numbers,
        metavar="LIST",
        help="how far all joints, or each, may go from there (default: 1 rad or 0.2 m)",
    )
    design.add_argument("--share", type=positive, help="of speed and effort to use (default: 0.5)")
    design.add_argument("--seed", type=int, help="another seed gives another motion")
    live = parser.add_argument_group("all in one: design, play, record and estimate")
    live.add_argument("--run", action="store_true", help="on the running controller's arm")
    live.add_argument("--yes", action="store_true", default=None, help="move it without asking")
    live.add_argument("--no-tune", action="store_true", default=None, help="even if it is untuned")
    add_controller(live, robot=False)
    live.add_argument("--simulate", choices=("ideal", "realistic", "geared"), help="on this plant")
    live.add_argument("--params-file", action="append", metavar="YAML", help="for --simulate")
    live.add_argument("--log", metavar="OUT", help="keep the recording: .csv")
    add_json(parser)


def _motion(
    args: argparse.Namespace, model: Model, joints: list[str], here: Array | None = None
) -> SampledTrajectory:
    """Return the exciting motion. The model's other joints stay still."""
    from robot_dynamics.analysis.identification.excitation import default_reach, exciting_trajectory
    from robot_dynamics.trajectory.moves import require_fixed_base

    require_fixed_base(model)
    options = {name: value for name in _DESIGNING if (value := getattr(args, name)) is not None}
    options["around"] = here
    if args.around is not None:
        options["around"] = positions(args, model, "--around", args.around)
    reach = default_reach(model)
    if args.reach is not None:
        each = args.reach * model.nv if len(args.reach) == 1 else args.reach
        reach = positions(args, model, "--reach", each)
    options["reach"] = reach * [name in joints for name in model.joint_names]
    return exciting_trajectory(model, **options)


def _design(args: argparse.Namespace, model: Model) -> int:
    from robot_dynamics.trajectory.files.write import write_trajectory

    motion = _motion(args, model, model.joint_names)
    write_trajectory(args.excite, motion, [args.robot])
    q, headers = motion.position, ("joint", "start", "lowest", "highest", "speed")
    columns = (q[0], q.min(axis=0), q.max(axis=0), abs(motion.velocity).max(axis=0))
    rows = list(zip(motion.joint_names, *columns, strict=True))
    if args.json:
        joints = [dict(zip(headers, row, strict=True)) for row in rows]
        print_json({"duration": motion.duration, "joints": joints, "notes": motion.notes})
    else:
        table(headers, rows, f"Wrote {args.excite}: {motion.duration:g} s, from rest to rest")
        console().print("", *motion.notes, sep="\n", style="bold yellow")
    return 0


def _write(
    args: argparse.Namespace, result: Identification, joints: list[str], inputs: list[str]
) -> None:
    from robot_dynamics.control.core.parameter_file import parameter_file
    from robot_dynamics.model.urdf.writer import to_urdf

    model = result.model
    rotorless = model.with_rotor_inertia(dict.fromkeys(model.joint_names, 0.0))
    write_text(args.urdf, to_urdf(rotorless), inputs)
    if args.yaml:
        own = [model.joint(name) for name in joints]
        parameters = {
            "robot": str(Path(args.urdf).resolve()),
            "gravity": model.gravity,
            "joints": joints,
            "rotor_inertia": [joint.rotor_inertia for joint in own],
            "coulomb_friction": [joint.friction for joint in own],
            "viscous_friction": [joint.damping for joint in own],
            # Where this fit has none, what `tune` found must not be added to it.
            "effort_offset": [0.0] * len(joints),
            "load_friction": [0.0] * len(joints),
        }
        for name, values in result.parameters.items():
            parameters[name] = [values.get(joint, 0.0) for joint in joints]
        heading = (
            "# Identified parameters, for the controller, the observer and the simulator.\n"
            "# `joints` is also the order of commands: it must be the forward controller's.\n"
        )
        write_text(args.yaml, heading + parameter_file("/**", parameters), inputs)


def _estimate(args: argparse.Namespace, model: Model, frame: str | None, inputs: list[str]) -> int:
    from robot_dynamics.analysis.identification.identify import identify

    if args.yaml and not args.urdf:
        raise InputError("--yaml names the identified URDF, so it needs --urdf OUT as well")
    joints = load_joints(args, model) if args.joints else None
    log, validation, unloaded = (
        load_trajectory(argparse.Namespace(**{**vars(args), "file": file}), model) if file else None
        for file in (args.file, args.validate, args.unloaded)
    )
    if log is None:
        from robot_dynamics.cli.identify_run import logged_motion

        log, joints = logged_motion(args, model, partial(_motion, args, model))
    result = identify(
        model,
        log,
        args.fit or "payload",
        frame=frame,
        validation=validation,
        couplings=args.coupling or (),
        unloaded=unloaded,
    )
    written = [] if result.problems else [path for path in (args.urdf, args.yaml) if path]
    if written:
        _write(args, result, joints or [error.joint for error in result.errors], inputs)
    if args.json:
        payload = result.model.payload
        print_json(
            {
                "payload": payload and {"frame": payload.frame, **asdict(payload.inertia)},
                "held_out_errors": [asdict(error) for error in result.errors],
                "estimates": [asdict(estimate) for estimate in result.estimates],
                "determined": result.determined,
                "problems": result.problems,
                "notes": result.notes,
                "written": written,
            }
        )
    else:
        show_identification(result, written)
    return 1 if result.problems else 0


def run(args: argparse.Namespace) -> int:
    """Estimate, or design. Return 1, and write nothing, if the estimate fails its checks."""
    unused = {
        "FILE": (args.file, _DESIGNING + _RUNNING),
        "--excite": (args.excite, _FITTING + _RUNNING),
        "--run": (args.run, ("joints", "params_file")),
        "--simulate": (args.simulate, ()),
    }
    if len(chosen := [way for way, (given, _) in unused.items() if given]) != 1:
        raise InputError(
            "give either FILE, a log with efforts, or --excite OUT to design a motion, or else "
            "--run or --simulate PRESET to do it all"
        )
    for name in unused[chosen[0]][1]:
        if getattr(args, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} does not go with {chosen[0]}")
    inputs = [args.robot, args.file, args.validate, args.unloaded, *(args.params_file or ())]
    check_outputs([args.excite, args.urdf, args.yaml, args.log], inputs)
    frame = args.payload_frame
    if args.payload is None and not args.excite:
        args.payload_frame = None  # Here it says where to look for a payload of unknown mass.
    model = load_robot(args)
    return _design(args, model) if args.excite else _estimate(args, model, frame, inputs)
