"""The arguments that give a move on the command line, in place of a file."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from robot_dynamics.cli.arguments import numbers
from robot_dynamics.errors import InputError

if TYPE_CHECKING:
    from robot_dynamics.arrays import Array
    from robot_dynamics.model.model import Model


def add_move(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add --from, --to, --line-to and --frame, and return their group."""
    group = parser.add_argument_group("a move, in place of FILE")
    group.add_argument(
        "--from",
        dest="start",
        type=numbers,
        metavar="Q",
        help="the joints' positions at the start, as 0,-1.2,1.5; in rad, or see --angle-unit",
    )
    group.add_argument("--to", type=numbers, metavar="Q", help="their positions at the end")
    group.add_argument(
        "--line-to",
        type=numbers,
        metavar="X,Y,Z",
        help="or a point, in m in the root link's frame, that the tool goes straight to",
    )
    group.add_argument("--frame", metavar="LINK", help="the tool's link (default: the arm's end)")
    return group


def is_move(args: argparse.Namespace) -> bool:
    """Tell whether the arguments give a move and not a file. Refuse both, neither, and half."""
    ends = (args.to is not None) + (args.line_to is not None)
    if args.file is not None and not ends and args.start is None:
        return False
    if args.file is None and ends == 1 and args.start is not None:
        return True
    raise InputError("give either FILE, or a move: --from Q with one of --to Q and --line-to X,Y,Z")


def positions(args: argparse.Namespace, model: Model, flag: str, values: list[float]) -> Array:
    """Return the joint positions of an option, in SI units."""
    import numpy as np

    from robot_dynamics.trajectory.files.scaling import typed_positions
    from robot_dynamics.trajectory.moves import joint_values

    given = dict(zip(model.joint_names, joint_values(model, flag, values), strict=True))
    units = (args.angle_unit, args.length_unit, "--{kind}-unit {unit}")
    return np.array(list(typed_positions(model, flag, given, *units).values()))
