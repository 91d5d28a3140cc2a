"""Write a robot's dynamics as dependency-free C.

The two files, PREFIX.h and PREFIX.c, are C99 with no allocation and no branch on the state, for
hard real-time loops. They need only sin and cos from the C library.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from robot_dynamics.cli.arguments import add_json, add_robot, load_robot, names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_robot(parser, floating=True)
    parser.add_argument(
        "-o", "--output", default=".", metavar="FOLDER", help="where to write (default: here)"
    )
    parser.add_argument(
        "--prefix", help="of the files and the functions (default: the robot's name)"
    )
    parser.add_argument(
        "--functions",
        metavar="NAME,...",
        help="methods of Dynamics to write "
        "(default: inverse_dynamics,forward_dynamics,mass_matrix,gravity_torque)",
    )
    parser.add_argument(
        "--frame",
        action="append",
        default=[],
        metavar="LINK",
        help="also write this link's pose, Jacobian and bias acceleration; may be repeated",
    )
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Write the header and the source, and list their functions."""
    from robot_dynamics.cli.terminal import console, print_json, table
    from robot_dynamics.dynamics.c_library import DEFAULT_FUNCTIONS, c_library
    from robot_dynamics.errors import InputError
    from robot_dynamics.outputs import check_output, write_texts

    functions = names(args.functions or "") or DEFAULT_FUNCTIONS
    library = c_library(load_robot(args), functions, args.frame, args.prefix)
    folder = Path(args.output)
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        folder / f"{library.prefix}.h": library.header,
        folder / f"{library.prefix}.c": library.source,
    }
    for path in files:
        check_output(path, [args.robot])
        if path.exists() and not args.force:
            raise InputError(f"'{path}' already exists: add --force to replace it")
    write_texts(files, [args.robot])

    if args.json:
        print_json({"files": [str(path) for path in files], "operations": library.operations})
    else:
        table(["function", "operations"], list(library.operations.items()))
        console().print("Wrote " + " and ".join(map(str, files)))
    return 0
