"""Write a robot's dynamics as dependency-free C, or its controller as a ros2_control plugin.

The two files, PREFIX.h and PREFIX.c, are C99 with no allocation and no branch on the state, for
hard real-time loops. They need only sin and cos from the C library. With --ros2-control it
writes a package for colcon instead, PREFIX_controller, with every mode of the controller in it.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from robot_dynamics.cli.arguments import add_joints, add_json, add_robot, load_robot, names
from robot_dynamics.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_robot(parser, default="", floating=True)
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
    plugin = parser.add_argument_group("the controller as a plugin")
    plugin.add_argument("--ros2-control", action="store_true", help="write its ament_cmake package")
    plugin.add_argument(
        "--params-file",
        action="append",
        default=[],
        metavar="YAML",
        help="the node's parameters, and its robot if ROBOT is left out; may be repeated",
    )
    add_joints(plugin, "the commanded joints, in order (default: the file's, or else all)")
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Write the header and the source, and list their functions."""
    from robot_dynamics.cli.terminal import console, print_json, table
    from robot_dynamics.dynamics.c_library import DEFAULT_FUNCTIONS, c_library

    if args.ros2_control:
        return _write_plugin(args)
    if args.params_file or args.joints:
        raise InputError("--params-file and --joints are for the controller: add --ros2-control")
    if not args.robot:
        raise InputError("name a ROBOT: a bundled one, or a URDF, xacro or MJCF file")
    functions = names(args.functions or "") or DEFAULT_FUNCTIONS
    library = c_library(load_robot(args), functions, args.frame, args.prefix)
    folder = Path(args.output)
    files = {
        folder / f"{library.prefix}.h": library.header,
        folder / f"{library.prefix}.c": library.source,
    }
    _write(files, args)

    if args.json:
        print_json({"files": [str(path) for path in files], "operations": library.operations})
    else:
        table(["function", "operations"], list(library.operations.items()))
        console().print("Wrote " + " and ".join(map(str, files)))
    return 0


def _write_plugin(args: argparse.Namespace) -> int:
    from robot_dynamics.cli.terminal import print_json, table
    from robot_dynamics.control.core.configuration import configure
    from robot_dynamics.realtime.package import ros2_control_package

    if args.functions or args.frame:
        raise InputError("--functions and --frame are for the dynamics: leave out --ros2-control")
    joints = {"joints": [name for group in args.joints for name in group]} if args.joints else {}
    robot = load_robot(args) if args.robot else None
    model, settings, _ = configure(robot, args.params_file, joints)
    package = ros2_control_package(model, settings, args.prefix)
    folder = Path(args.output) / package.name
    files = {folder / path: text for path, text in package.files.items()}
    _write(files, args)

    kind, names = f"{package.name}/DynamicsController", settings.joints
    if args.json:
        laws = {"operations": package.operations, "left_out": package.left_out}
        print_json({"files": list(files), "type": kind, "joints": names} | laws)
        return 0
    table(["mode", "operations"], list(package.operations.items()))
    for mode, why in package.left_out.items():
        print(f"Left out {mode}: {why}")
    print(f"Wrote {folder}, for the joints {', '.join(names)}")
    print(f"Build it with colcon. Its type for the controller manager is {kind}")
    return 0


def _write(files: dict[Path, str], args: argparse.Namespace) -> None:
    from robot_dynamics.outputs import check_output, write_texts

    inputs = [args.robot, *args.params_file]
    for path in files:
        path.parent.mkdir(parents=True, exist_ok=True)
        check_output(path, inputs)
        if path.exists() and not args.force:
            raise InputError(f"'{path}' already exists: add --force to replace it")
    write_texts(files, inputs)
