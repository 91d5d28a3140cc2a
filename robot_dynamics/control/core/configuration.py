"""From a robot, parameter files and parameters to the model and the settings of a controller."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from robot_dynamics.control.core.parameter_file import NODES, File, merged, read_parameter_file
from robot_dynamics.control.core.parameters import (
    ROBOT_PARAMETERS,
    Parameter,
    ParameterValues,
    checked_settings,
    spread_over_joints,
)
from robot_dynamics.control.core.settings import SETTINGS, Settings
from robot_dynamics.errors import InputError, RobotDynamicsWarning
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.loading import load_model
from robot_dynamics.model.model import Model
from robot_dynamics.model.tool import tool_frame

HAND_OVER_PARAMETERS = (
    Parameter(
        "command_type",
        str,
        "array",
        "`array` sends Float64MultiArray in the order of `joints`; `joint_state` sends JointState.",
        choices=("array", "joint_state"),
    ),
    Parameter(
        "forward_controller",
        str,
        "effort_controller",
        "The ros2_control controller that passes efforts on. Commands go to its `commands` topic.",
    ),
    Parameter(
        "fallback_controller",
        str,
        "",
        "The ros2_control position controller that holds the arm before a start, and after a "
        "stop, a fault or the controller's death.",
    ),
    Parameter("controller_manager", str, "controller_manager", "The controller manager's node."),
)

CONTROLLER_PARAMETERS = (
    *ROBOT_PARAMETERS,
    *SETTINGS,
    *HAND_OVER_PARAMETERS,
    Parameter(
        "plugin",
        str,
        "",
        "The ros2_control controller, from `codegen --ros2-control`, that runs the tick in place "
        "of this node and the forward controller.",
    ),
    Parameter(
        "look_ahead",
        float,
        0.04,
        "How long before it is due a new motion is sent to the `plugin`. Goals and streams begin "
        "that much later, and the plugin brakes if this node is later still.",
        unit="s",
        low=0.01,
        high=0.5,
    ),
    Parameter(
        "real_robot",
        bool,
        False,
        "Refuse to come up without `joints`, `hardware`, an effort limit for each joint, and "
        "`fallback_controller` or its waiver. `robot.launch.py` sets it.",
    ),
    Parameter(
        "accept_falling_arm",
        bool,
        False,
        "The waiver of `fallback_controller`. With none, THE ARM CAN FALL when joint states are "
        "lost, and when this node stops or is killed.",
    ),
)
"""The node's. Those of the hand-over do nothing without ROS, so that one file serves both."""


def configure(
    robot: Model | File | None,
    params_file: File | Sequence[File] | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> tuple[Model, Settings, ParameterValues]:
    """Return the model, the settings, and the checked values of all that was given.

    Later files outrank earlier ones, `parameters` outrank the files, and `robot` outranks the
    robot that they name, which is taken if it is None. `configure(robot, None, given)` gives the
    same again.
    """
    files = [params_file] if isinstance(params_file, str | os.PathLike) else params_file or []
    known = [p.name for p in CONTROLLER_PARAMETERS]
    layers = [read_parameter_file(file, None, NODES[0], known) for file in files]
    given = merged([*layers, dict(parameters or {})], CONTROLLER_PARAMETERS)
    values = checked_settings(CONTROLLER_PARAMETERS, given)
    given = {name: values[name] for name in given if name in values}
    if robot is None:
        if not (robot := values["robot"] or values["robot_description"]):
            raise InputError("there is no robot: name one, or give a parameter file that does")
    else:
        given.pop("robot_description", None)
        _warn_of_other_robot(robot, given.pop("robot", ""))
    if not isinstance(robot, Model):
        robot = described_robot(robot, values)
    elif "gravity" in given:
        robot = robot.with_gravity(values["gravity"])
    joints = chosen_joints(robot, values["joints"])
    return with_joint_settings(robot, joints, values), settings_of(values, joints), given


def changed(settings: Settings, **values: Any) -> Settings:
    """Return the settings with other values of the parameters that may change on a running arm."""
    checked_settings(CONTROLLER_PARAMETERS, {"laws": settings.laws, **values})
    live = {p.name for p in SETTINGS if p.live}
    if fixed := [name for name in values if name not in live]:
        raise InputError(f"parameter '{fixed[0]}' can only be set when the controller is made")
    return replace(settings, **values)


def settings_of(values: ParameterValues, joints: Sequence[str]) -> Settings:
    """Return the controller's share of the node's parameters."""
    return Settings(tuple(joints), **{p.name: values[p.name] for p in SETTINGS})


def _warn_of_other_robot(robot: Model | File, named: str) -> None:
    origin = robot.origin if isinstance(robot, Model) else str(robot)
    if named and Path(named).name.partition(".")[0] != Path(origin).name.partition(".")[0]:
        message = (
            f"the parameters are for the robot '{named:.200}', but '{origin:.200}' was given and "
            "is used. Give no robot to take theirs"
        )
        warnings.warn(message, RobotDynamicsWarning, stacklevel=4)


def xacro_arguments(pairs: Sequence[str]) -> dict[str, str]:
    """Return `name:=value` pairs as a mapping."""
    for pair in pairs:
        if not all(pair.partition(":=")[:2]):
            raise InputError(f"a xacro argument is written name:=value, not '{pair}'")
    return dict(pair.split(":=", 1) for pair in pairs)


def described_robot(
    description: File, settings: ParameterValues, floating_base: bool = False
) -> Model:
    """Return the robot of a description, under the settings' gravity and xacro arguments."""
    arguments = xacro_arguments(settings["xacro_args"])
    return load_model(description, settings["gravity"], floating_base, arguments)


def chosen_joints(model: Model, names: Sequence[str]) -> list[str]:
    """Return the listed joints, each of which must have a motor, or else all that do."""
    for index, name in enumerate(names):
        try:
            model.v_index(name)
        except InputError as error:
            raise InputError(f"in 'joints': {error}") from None
        if name not in model.joint_names:
            raise InputError(f"in 'joints': '{name}' is {model.joint(name).kind} and has no motor")
        if name in names[:index]:
            raise InputError(f"in 'joints': '{name}' is listed twice")
    return list(names) or model.joint_names


def with_joint_settings(model: Model, joints: Sequence[str], settings: ParameterValues) -> Model:
    """Return the model with the rotor inertia, friction and payload that the settings give."""
    spread = spread_over_joints(ROBOT_PARAMETERS, settings, joints)

    def by_name(key: str) -> dict[str, float]:
        return {} if spread[key] is None else dict(zip(joints, spread[key].tolist(), strict=True))

    model = model.with_rotor_inertia(by_name("rotor_inertia"))
    model = model.with_friction(by_name("coulomb_friction"), by_name("viscous_friction"))
    mass, frame, centre = settings["payload"], settings["payload_frame"], settings["payload_com"]
    if estimated := settings["payload_inertia"]:
        load = Inertia.from_parameters(estimated)
    elif mass:
        load = Inertia(mass, centre)
    elif mass is None and (frame or any(centre)):
        raise InputError("parameters 'payload_frame' and 'payload_com' need the mass, 'payload'")
    else:
        return model if mass is None else replace(model, payload=None)
    return model.with_payload(load, frame or tool_frame(model, "the parameter 'payload_frame'"))
