"""From the parameters that every node shares to a model."""

from __future__ import annotations

from collections.abc import Sequence

from robot_dynamics.control.core.parameters import (
    ROBOT_PARAMETERS,
    ParameterValues,
    spread_over_joints,
)
from robot_dynamics.errors import InputError
from robot_dynamics.model.loading import load_model
from robot_dynamics.model.model import Model


def xacro_arguments(pairs: Sequence[str]) -> dict[str, str]:
    """Return `name:=value` pairs as a mapping."""
    for pair in pairs:
        if not all(pair.partition(":=")[:2]):
            raise InputError(f"a xacro argument is written name:=value, not '{pair}'")
    return dict(pair.split(":=", 1) for pair in pairs)


def described_robot(
    description: str, settings: ParameterValues, floating_base: bool = False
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
    """Return the model with the rotor inertia and the friction that the settings give."""
    spread = spread_over_joints(ROBOT_PARAMETERS, settings, joints)

    def by_name(key: str) -> dict[str, float]:
        return {} if spread[key] is None else dict(zip(joints, spread[key].tolist(), strict=True))

    model = model.with_rotor_inertia(by_name("rotor_inertia"))
    return model.with_friction(by_name("coulomb_friction"), by_name("viscous_friction"))
