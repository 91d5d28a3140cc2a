"""Getting through a pose where the mass matrix is singular.

A ball joint written as three hinges with massless links has one: where two axes line up, those
hinges can turn against each other with no inertia at all. No real mechanism can.
"""

from __future__ import annotations

import warnings

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError, RobotDynamicsWarning
from robot_dynamics.model.model import tree_of

_ROTOR_SHARE = 1e-3


def refuse_locked_start(dynamics: Dynamics, q: Array) -> None:
    """Raise the error for a start at q, where the mass matrix is singular."""
    weightless = np.linalg.eigh(dynamics.mass_matrix(q))[1][:, 0]
    name = tree_of(dynamics.model).velocity_names[np.abs(weightless).argmax()]
    raise InputError(
        f"the mass matrix of robot '{dynamics.model.name}' is singular in its start pose: nothing "
        f"resists joint '{name}' there. "
        "Start from another pose, or give that joint a rotor inertia."
    )


def unlocked(dynamics: Dynamics, q: Array) -> Dynamics | None:
    """Return the dynamics with a small rotor on each joint that is in a lock at q, if any is."""
    model = dynamics.model
    W = dynamics.inverse_mass_matrix(q)
    try:
        inertias = np.diag(np.linalg.inv(W))
    except np.linalg.LinAlgError:
        return None
    rotors = {
        name: model.joint(name).rotor_inertia + _ROTOR_SHARE * inertias[i]
        for name, i in ((name, model.v_index(name)) for name in model.joint_names)
        if W[i, i] * inertias[i] > 2 / _ROTOR_SHARE
    }
    if not rotors:
        return None
    added = ", ".join(f"{inertia:.2g} to '{name}'" for name, inertia in rotors.items())
    warnings.warn(
        f"robot '{model.name}' has reached a gimbal lock, where its mass matrix is singular. To go "
        f"on, the simulator adds rotor inertia: {added}. To avoid this, give the links mass.",
        RobotDynamicsWarning,
        stacklevel=2,
    )
    return dynamics.with_model(model.with_rotor_inertia(rotors))
