"""The arguments of every command that reads a trajectory file."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from robot_dynamics.cli.arguments import joint_position

if TYPE_CHECKING:
    from robot_dynamics.model.model import Model
    from robot_dynamics.trajectory.sampled import SampledTrajectory


def add_trajectory_file(
    parser: argparse.ArgumentParser, optional: bool = False, timed: bool = True
) -> None:
    """Add FILE, and the options that say how to read it. A mere path is not `timed`."""
    parser.add_argument(
        "file",
        metavar="FILE",
        nargs="?" if optional else None,
        help="a CSV or TSV file, a ROS 1 or ROS 2 bag, or a JointTrajectory as YAML",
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
    if not timed:
        return
    group.add_argument("--time-unit", choices=("s", "ms", "us", "ns"), help="where time has none")
    group.add_argument(
        "--estimate",
        action="store_true",
        help="ignore the file's velocities and accelerations, and estimate them from positions",
    )


def load_trajectory(
    args: argparse.Namespace, model: Model, partial: bool = False
) -> SampledTrajectory:
    """Return the trajectory that the arguments name."""
    from robot_dynamics.trajectory.files.read import read_trajectory

    return read_trajectory(
        args.file,
        model,
        partial=partial,
        hold=dict(args.hold),
        angle_unit=args.angle_unit,
        length_unit=args.length_unit,
        time_unit=args.time_unit,
        topic=args.topic,
        estimate=args.estimate,
    )
