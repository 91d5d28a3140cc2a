"""Refuse what a robot without mass cannot answer, before it turns into NaN or noise."""

from __future__ import annotations

import numpy as np

from robot_dynamics.errors import ModelError
from robot_dynamics.featherstone.crba import crba
from robot_dynamics.featherstone.mechanism import mechanism_of
from robot_dynamics.model.model import Model, tree_of


def _every_body_is_solid(model: Model) -> bool:
    """Return whether each body resists every motion, which makes M positive definite."""
    inertias = [body.inertia for body in tree_of(model).bodies]
    moments = np.linalg.eigvalsh(np.reshape([inertia.tensor for inertia in inertias], (-1, 3, 3)))
    return all(x.mass > 0 for x in inertias) and bool(np.all(moments[:, 0] > 1e-9 * moments[:, 2]))


def _inertialess_coordinate(model: Model) -> int | None:
    """Return the last coordinate that meets no inertia while the later ones are free."""
    # At an arbitrary pose, so that one that is singular by chance, as in gimbal lock, is no fault.
    q = np.cos(np.arange(model.nq) * 2.4 + 0.7)
    M = np.array(crba(mechanism_of(model), q.tolist()), dtype=np.float64)
    floors = np.maximum(1e-13 * np.diag(M), 1e-16 * np.abs(M).max())
    for k in reversed(range(model.nv)):
        if not M[k, k] > floors[k]:
            return k
        M[:k, :k] -= np.outer(M[:k, k], M[k, :k] / M[k, k])
    return None


def require_motion(model: Model) -> None:
    """Raise a `ModelError` if the robot has no coordinates."""
    if model.nv == 0:
        raise ModelError(
            f"robot '{model.name}' has no moving joint, so it has no dynamics. "
            "Give it one, or load it with a floating base."
        )


def require_invertible_mass_matrix(model: Model) -> None:
    """Raise a `ModelError` that names the joint if M is singular wherever the robot stands."""
    require_motion(model)
    k = None if _every_body_is_solid(model) else _inertialess_coordinate(model)
    if k is not None:
        body = next(
            b for b in reversed(tree_of(model).bodies) if 0 <= k - b.v_index < _size(b.kind)
        )
        leader = tree_of(model).velocity_names[k]
        raise ModelError(
            f"robot '{model.name}' has a singular mass matrix, so no forward dynamics: nothing "
            f"resists the motion of joint '{leader}'. Give link '{body.link}' a mass and an "
            "inertia tensor, or give the joint a rotor inertia."
        )


def _size(kind: str) -> int:
    return 6 if kind == "floating" else 1


def require_mass(model: Model) -> None:
    """Raise a `ModelError` if the moving links weigh nothing, so that they have no centre."""
    if not any(body.inertia.mass > 0 for body in tree_of(model).bodies):
        raise ModelError(
            f"no moving link of robot '{model.name}' has mass, so it has no centre of mass. "
            "Give the links <inertial> elements."
        )


REQUIREMENTS = {
    "forward_dynamics": require_invertible_mass_matrix,
    "forward_dynamics_derivatives": require_invertible_mass_matrix,
    "inverse_mass_matrix": require_invertible_mass_matrix,
    "center_of_mass": require_mass,
    "centroidal_momentum": require_mass,
}
"""The check that each operation needs before its first use."""
