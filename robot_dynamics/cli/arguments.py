"""The arguments that commands share."""

from __future__ import annotations

import argparse
import math
import warnings
from typing import TYPE_CHECKING

from robot_dynamics.errors import InputError, RobotDynamicsWarning

if TYPE_CHECKING:
    from robot_dynamics.model.model import Model

DEFAULT_GRAVITY = [0.0, 0.0, -9.81]


def number(text: str) -> float:
    """An argparse type: a finite number."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"'{text}' is not a finite number")
    return value


def positive(text: str) -> float:
    """An argparse type: a finite number above zero."""
    if (value := number(text)) <= 0:
        raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
    return value


def numbers(text: str) -> list[float]:
    """An argparse type: finite numbers between commas or spaces."""
    return [number(word) for word in text.strip("[] ").replace(",", " ").split()]


def names(text: str) -> list[str]:
    """An argparse type: names between commas or spaces."""
    return text.replace(",", " ").split()


def joint_position(text: str) -> tuple[str, float]:
    """An argparse type: JOINT=POSITION."""
    joint, _, position = text.rpartition("=")
    if not joint:
        raise argparse.ArgumentTypeError(f"'{text}' is not JOINT=POSITION, as in elbow=1.57")
    return joint, number(position)


def add_joints(
    parser: argparse._ActionsContainer,
    meaning: str = "the commanded joints, in order (default: those from the base to the tool)",
) -> None:
    """Add --joints, which `load_joints` reads."""
    parser.add_argument("--joints", type=names, nargs="+", metavar="A,B,C", help=meaning)


def load_joints(args: argparse.Namespace, model: Model) -> list[str]:
    """Return the joints that --joints lists, checked, or else the arm's."""
    from robot_dynamics.control.core.configuration import chosen_joints
    from robot_dynamics.model.tool import arm_joints

    listed = [name for group in args.joints or [] for name in group]
    if not (joints := chosen_joints(model, listed or arm_joints(model))):
        raise InputError(f"robot '{model.name}' has no joint to command")
    return joints


def add_amount(
    parser: argparse._ActionsContainer, flag: str, default: float, unit: str, text: str
) -> None:
    """Add an option that takes a number above zero, and shows its default."""
    help_text = f"{text} (default: {default:g})"
    parser.add_argument(flag, type=positive, default=default, metavar=unit, help=help_text)


def add_controller(parser: argparse._ActionsContainer, robot: bool = True) -> None:
    """Add the options that say how to reach the running controller."""
    parser.add_argument(
        "--controller",
        default="dynamics_controller",
        metavar="NODE",
        help="with its namespace, if it has one (default: dynamics_controller)",
    )
    if robot:
        parser.add_argument("--robot", help="where this machine cannot read the controller's file")
    add_amount(parser, "--timeout", 10.0, "S", "how long the controller may be silent")


def add_json(parser: argparse.ArgumentParser) -> None:
    """Add --json."""
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def add_robot(
    parser: argparse.ArgumentParser, default: str | None = None, floating: bool = False
) -> None:
    """Add ROBOT, and the options that say how it is mounted and what it carries."""
    parser.add_argument(
        "robot",
        metavar="ROBOT",
        nargs=None if default is None else "?",
        default=default,
        help="a bundled robot's name, or a URDF, xacro or MJCF file"
        + (f" (default: {default})" if default else ""),
    )
    group = parser.add_argument_group("the robot")
    group.add_argument(
        "--xacro-arg", action="append", default=[], metavar="NAME:=VALUE", help="may be repeated"
    )
    group.add_argument(
        "--gravity",
        type=number,
        nargs=3,
        default=DEFAULT_GRAVITY,
        metavar=("X", "Y", "Z"),
        help="in m/s², in the root link's frame (default: 0 0 -9.81)",
    )
    group.add_argument("--payload", type=number, metavar="KG", help="a mass that the robot carries")
    group.add_argument(
        "--payload-frame", metavar="LINK", help="the link that carries it (default: the tool)"
    )
    group.add_argument(
        "--payload-com",
        type=number,
        nargs=3,
        metavar=("X", "Y", "Z"),
        help="its centre of mass in that link's frame, in m (default: 0 0 0)",
    )
    parser.set_defaults(floating_base=False)
    if floating:
        group.add_argument("--floating-base", action="store_true", help="set the root link free")


def load_robot(args: argparse.Namespace) -> Model:
    """Return the robot that the arguments of `add_robot` describe."""
    from robot_dynamics.control.core.configuration import xacro_arguments
    from robot_dynamics.model.inertia import Inertia
    from robot_dynamics.model.loading import load_model
    from robot_dynamics.model.tool import tool_frame
    from robot_dynamics.simulation.scene_file import scene_of

    model = load_model(
        args.robot,
        gravity=args.gravity,
        floating_base=args.floating_base,
        xacro_args=xacro_arguments(args.xacro_arg),
    )
    if scene_of(model).loops:
        message = (
            f"robot '{model.name}' has a closed loop, and this command sees only the cut tree, "
            "whose efforts are not the linkage's. ClosedLoops gives those, from Python"
        )
        warnings.warn(message, RobotDynamicsWarning, stacklevel=2)
    if args.payload is None:
        if args.payload_frame or args.payload_com:
            raise InputError("--payload-frame and --payload-com need the mass too: --payload KG")
        return model
    frame = args.payload_frame or tool_frame(model, "--payload-frame LINK")
    return model.with_payload(Inertia(args.payload, args.payload_com or (0, 0, 0)), frame)
