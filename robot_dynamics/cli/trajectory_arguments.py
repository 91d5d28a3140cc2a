"""The arguments of every command that reads a trajectory file."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from robot_dynamics.cli.arguments import joint_position, numbers
from robot_dynamics.errors import InputError

if TYPE_CHECKING:
    from robot_dynamics.model.model import Model
    from robot_dynamics.trajectory.cycles.cycle import Cycle
    from robot_dynamics.trajectory.sampled import SampledTrajectory


def _assignment(text: str) -> tuple[str, str]:
    what, _, columns = text.partition("=")
    if not (what and columns):
        raise argparse.ArgumentTypeError(f"'{text}' is not WHAT=COLUMNS, as in position=2-7")
    return what.strip(), columns


def add_trajectory_file(
    parser: argparse.ArgumentParser,
    optional: bool = False,
    timed: bool = True,
    cycles: bool = False,
) -> None:
    """Add FILE, and the options that say how to read it. A mere path is not `timed`."""
    parser.add_argument(
        "file",
        metavar="FILE",
        nargs="?" if optional else None,
        help="a CSV or TSV file, a ROS 1 or ROS 2 bag, or a JointTrajectory as YAML"
        + ("; or a duty cycle" if cycles else ""),
    )
    group = parser.add_argument_group("reading FILE")
    group.add_argument("--angle-unit", choices=("rad", "deg"), help="of angles that have none")
    group.add_argument("--length-unit", choices=("m", "mm"), help="of lengths that have none")
    group.add_argument("--topic", help="the topic to read, in a bag or a PlotJuggler export")
    group.add_argument(
        "--hold",
        type=joint_position,
        action="append",
        default=[],
        metavar="JOINT=POSITION",
        help="a joint that stays still, in rad or m; may be repeated",
    )
    group.add_argument(
        "--hold-missing",
        action="store_true",
        help="hold every other joint that FILE lacks, at the position nearest zero",
    )
    group.add_argument(
        "--column",
        type=_assignment,
        action="append",
        default=[],
        metavar="WHAT=COLUMNS",
        help="time, position, velocity, acceleration, effort or JOINT.QUANTITY, and its titles or "
        "numbers, as 'position=q_*' or effort=8-13; may be repeated",
    )
    if not timed:
        return
    group.add_argument("--time-unit", choices=("s", "ms", "us", "ns"), help="where time has none")
    group.add_argument(
        "--effort-scale",
        type=numbers,
        metavar="LIST",
        help="N m for one unit of FILE's efforts, such as an ampere: for all joints, or for each",
    )
    group.add_argument(
        "--estimate",
        action="store_true",
        help="ignore the file's velocities and accelerations, and estimate them from positions",
    )


def add_taught(parser: argparse.ArgumentParser) -> None:
    """Add --taught."""
    parser.add_argument(
        "--taught",
        action="store_true",
        help="FILE was recorded while the arm was led by hand: smooth it, bring its ends to rest, "
        "keep its timing, and slow it only where the limits require",
    )


def path_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options that `read_path` takes."""
    names = ("angle_unit", "length_unit", "topic", "hold_missing")
    return {"hold": dict(args.hold), "columns": dict(args.column)} | {
        name: getattr(args, name) for name in names
    }


def load_cycle(args: argparse.Namespace, model: Model, frame: str | None) -> Cycle | None:
    """Return the duty cycle that the arguments name, or None if FILE is something else."""
    from robot_dynamics.trajectory.cycles.file import is_cycle, read_cycle

    if not is_cycle(args.file):
        return None
    for name in ("hold", "hold_missing", "column", "topic", "time_unit", "estimate"):
        if getattr(args, name, None):
            raise InputError(
                f"{args.file} is a duty cycle, so --{name.replace('_', '-')} has no use"
            )
    return read_cycle(args.file, model, frame, args.angle_unit, args.length_unit)


def load_trajectory(
    args: argparse.Namespace, model: Model, partial: bool = False
) -> SampledTrajectory:
    """Return the trajectory that the arguments name."""
    from robot_dynamics.trajectory.files.read import read_trajectory

    return read_trajectory(
        args.file,
        model,
        partial=partial,
        time_unit=args.time_unit,
        estimate=args.estimate,
        effort_scale=args.effort_scale,
        **path_options(args),
    )
