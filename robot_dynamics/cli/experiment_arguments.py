"""The arguments that describe a simulated experiment."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

from robot_dynamics.cli.arguments import add_robot, load_robot, names, numbers
from robot_dynamics.cli.terminal import console
from robot_dynamics.cli.trajectory_arguments import add_trajectory_file, load_trajectory
from robot_dynamics.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from robot_dynamics.simulation.experiments.experiment import Experiment


def add_experiment(parser: argparse.ArgumentParser) -> None:
    """Add ROBOT, FILE, and the options for the controller and the plant."""
    add_robot(parser)
    add_trajectory_file(parser, optional=True)
    group = parser.add_argument_group("the controller and the plant")
    group.add_argument("--mode", default="computed_torque", help="default: computed_torque")
    repeated: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME=VALUE"}
    group.add_argument(
        "--set", help="a controller parameter, as bandwidth=30; may be repeated", **repeated
    )
    group.add_argument(
        "--preset",
        choices=("ideal", "realistic"),
        help="the imperfections to start from (default: ideal, and realistic for trials)",
    )
    group.add_argument(
        "--imperfection", help="as delay=0.005 or payload=2; may be repeated", **repeated
    )
    group.add_argument(
        "--scene", metavar="YAML", help="planes and spheres (default: the one beside the URDF)"
    )


def load_experiment(args: argparse.Namespace, default_preset: str) -> Experiment:
    """Return the experiment that the arguments of `add_experiment` describe."""
    from robot_dynamics.control.core.configuration import chosen_joints
    from robot_dynamics.control.core.settings import Settings
    from robot_dynamics.control.reference.waypoints import Waypoints
    from robot_dynamics.simulation.experiments.experiment import Experiment
    from robot_dynamics.simulation.hardware.imperfections import PRESETS, Imperfections
    from robot_dynamics.simulation.scene_file import scene_of
    from robot_dynamics.trajectory.demo_move import demo_move

    settings = Settings(**{"mode": args.mode, **_assignments("--set", args.set, Settings)})
    flaws = _assignments("--imperfection", args.imperfection, Imperfections)
    model = load_robot(args)
    if model.nv != len(model.joint_names):
        raise InputError(
            f"robot '{model.name}' has a floating or planar joint, and the controller needs a "
            "fixed base. Drive its Plant from Python."
        )
    scene = scene_of(model, args.scene)
    joints = chosen_joints(model, settings.joints or scene.actuated(model))
    if args.file:
        path = load_trajectory(args, model).select(joints)
        for note in path.notes:
            console(stderr=True).print(f"note: {note}")
        times = path.time - path.time[0]
        move = Waypoints(joints, times, path.position, path.velocity, path.acceleration)
    else:
        spline = demo_move(model, joints)
        move = Waypoints(joints, spline.times, *spline.sample(spline.times))
    preset = PRESETS[args.preset or default_preset](model)
    return Experiment(model, move, settings, replace(preset, **flaws), scene)


def _assignments(option: str, pairs: Iterable[str], owner: type) -> dict[str, Any]:
    """Return NAME=VALUE pairs as values for the fields of a dataclass."""
    kinds, values = {field.name: str(field.type) for field in fields(owner)}, {}
    for pair in pairs:
        name, equals, text = pair.replace(":=", "=", 1).partition("=")
        if name not in kinds:
            raise InputError(f"{option} has no '{name}'. {did_you_mean(name, kinds)}")
        try:
            if not (equals and text):
                raise argparse.ArgumentTypeError(f"write {name}=VALUE")
            values[name] = _value(kinds[name], text)
        except argparse.ArgumentTypeError as error:
            raise InputError(f"{option} {name}: {error}") from None
    return values


def _value(kind: str, text: str) -> Any:
    if kind.startswith("str"):
        return text
    if kind == "Sequence[str]":
        return tuple(names(text.strip("[] ")))
    if kind == "bool":
        if text.lower() not in ("true", "false"):
            raise argparse.ArgumentTypeError(f"'{text}' is neither true nor false")
        return text.lower() == "true"
    given = numbers(text)
    if len(given) != 1 and kind.startswith(("float", "int")):
        raise argparse.ArgumentTypeError(f"it takes one number, not '{text}'")
    if kind.startswith("int") and given[0].is_integer():
        return int(given[0])
    return given[0] if len(given) == 1 else tuple(given)
