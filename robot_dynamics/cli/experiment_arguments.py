"""The arguments that describe a simulated experiment."""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from robot_dynamics.cli.arguments import DEFAULT_GRAVITY, add_robot
from robot_dynamics.cli.terminal import console
from robot_dynamics.cli.trajectory_arguments import add_trajectory_file, load_cycle, load_trajectory
from robot_dynamics.errors import InputError, RobotDynamicsWarning, did_you_mean

if TYPE_CHECKING:
    from robot_dynamics.control.core.parameters import Parameter
    from robot_dynamics.simulation.experiments.experiment import Experiment


def add_experiment(parser: argparse.ArgumentParser) -> None:
    """Add ROBOT, FILE, and the options for the controller and the plant."""
    add_robot(parser, default="")
    add_trajectory_file(parser, optional=True, cycles=True)
    group = parser.add_argument_group("the controller and the plant")
    group.add_argument("--mode", help="default: computed_torque")
    group.add_argument(
        "--params-file",
        action="append",
        default=[],
        metavar="YAML",
        help="the controller's parameters, and its robot if ROBOT is left out; may be repeated, "
        "and the later wins",
    )
    repeated: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME=VALUE"}
    group.add_argument(
        "--set", help="a controller parameter, as bandwidth=30; may be repeated", **repeated
    )
    group.add_argument(
        "--preset",
        choices=("ideal", "realistic", "geared"),
        help="the imperfections to start from (default: ideal, and realistic for trials)",
    )
    group.add_argument(
        "--imperfection", help="as delay=0.005 or payload=2; may be repeated", **repeated
    )
    group.add_argument(
        "--inject",
        action="append",
        default=[],
        metavar="FAULT",
        help="a fault to rehearse, KIND[:JOINT,...][=VALUE][@SECONDS], as frozen_position@1 or "
        "reversed_motor:elbow_joint@0.5; may be repeated",
    )
    group.add_argument(
        "--scene", metavar="YAML", help="planes and spheres (default: the one beside the URDF)"
    )


def load_experiment(args: argparse.Namespace, default_preset: str) -> Experiment:
    """Return the experiment that the arguments of `add_experiment` describe."""
    from robot_dynamics.control.core.configuration import CONTROLLER_PARAMETERS, configure
    from robot_dynamics.control.reference.waypoints import Waypoints
    from robot_dynamics.nodes.parameters.simulator import IMPERFECTIONS, untuned_robot
    from robot_dynamics.simulation.experiments.experiment import Experiment
    from robot_dynamics.simulation.hardware.faults import parsed_fault
    from robot_dynamics.simulation.hardware.imperfections import PRESETS
    from robot_dynamics.simulation.scene_file import scene_of
    from robot_dynamics.trajectory.cycles.cycle import cycle_motion
    from robot_dynamics.trajectory.demo_move import demo_move

    flags = {
        "mode": args.mode,
        "xacro_args": args.xacro_arg or None,
        # Left at its default, the flag must not outrank a file.
        "gravity": None if args.gravity is DEFAULT_GRAVITY else args.gravity,
        **{name: getattr(args, name) for name in ("payload", "payload_frame", "payload_com")},
    }
    parameters = {name: value for name, value in flags.items() if value is not None}
    parameters |= _assignments("--set", args.set, {p.name: p for p in CONTROLLER_PARAMETERS})
    amounts = {p.name.partition(".")[2]: p for p in IMPERFECTIONS}
    changes = _assignments("--imperfection", args.imperfection, amounts)
    changes = {name: amounts[name].checked(value) for name, value in changes.items()}
    model, settings, given = configure(args.robot or None, args.params_file, parameters)
    if model.nv != len(model.joint_names):
        raise InputError(
            f"robot '{model.name}' has a floating or planar joint, and the controller needs a "
            "fixed base. Drive its Plant from Python."
        )
    scene = scene_of(model, args.scene)
    if not given.get("joints"):
        settings = replace(settings, joints=tuple(scene.actuated(model)))
    joints = list(settings.joints)
    if args.file:
        cycle = load_cycle(args, model, settings.tool_frame)
        path = (cycle_motion(model, cycle) if cycle else load_trajectory(args, model)).select(
            joints
        )
        for note in path.notes:
            console(stderr=True).print(f"note: {note}")
        times, payloads = path.time - path.time[0], path.payloads
        move = Waypoints(joints, times, path.position, path.velocity, path.acceleration)
    else:
        spline, payloads = demo_move(model, joints), ()
        move = Waypoints(joints, spline.times, *spline.sample(spline.times))
    preset, built = args.preset or default_preset, model
    if preset == "geared":
        naming = ("robot", "robot_description", "xacro_args", "gravity")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RobotDynamicsWarning)  # The first reading gave them.
            described = configure(
                args.robot or None, None, {name: given[name] for name in naming if name in given}
            )[0]
        built = untuned_robot(described, given)
    imperfections = replace(PRESETS[preset](built), **changes)
    faults = tuple(map(parsed_fault, args.inject))
    return Experiment(model, move, settings, imperfections, scene, built, faults, payloads)


def _assignments(
    option: str, pairs: Iterable[str], known: Mapping[str, Parameter]
) -> dict[str, Any]:
    """Return the values of NAME=VALUE pairs."""
    values = {}
    for pair in pairs:
        name, _, text = pair.replace(":=", "=", 1).partition("=")
        if name not in known:
            raise InputError(
                f"{option}: there is no parameter '{name}'. {did_you_mean(name, known)}"
            )
        if not text:
            raise InputError(f"{option} {name}: write {name}=VALUE")
        values[name] = known[name].parsed(text)
    return values
