"""The pseudo-inertia ∫ [r; 1] [r; 1]ᵀ dm of a body.

It is linear in the ten inertial parameters, and positive semidefinite exactly when they belong to
a real body (Wensing, Kim and Slotine, 2018).
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.model.pose import Pose

_LOWER = np.tril_indices(3)


def pseudo_inertia(parameters: Array) -> Array:
    """Return [[½ tr(J) 1 - J, m c], [m cᵀ, m]] of ten `Inertia.parameters`."""
    tensor = np.zeros((3, 3))
    tensor[_LOWER] = tensor.T[_LOWER] = parameters[4:]
    P = np.empty((4, 4))
    P[:3, :3] = np.trace(tensor) / 2 * np.eye(3) - tensor
    P[:3, 3] = P[3, :3] = parameters[1:4]
    P[3, 3] = parameters[0]
    return P


def parameters_of(P: Array) -> Array:
    """Return the ten parameters of a pseudo-inertia."""
    tensor = np.trace(P[:3, :3]) * np.eye(3) - P[:3, :3]
    return np.concatenate([P[3, 3:], P[3, :3], tensor[_LOWER]])


def cloud(mass: float, centre: ArrayLike, radius: float) -> Array:
    """Return the pseudo-inertia of a mass spread about a centre, by `radius` along each axis."""
    point = np.append(centre, 1.0)
    return np.asarray(mass * (np.outer(point, point) + np.diag([radius**2] * 3 + [0.0])))


def homogeneous(X_AB: Pose) -> Array:
    """Return the matrix T with which a pseudo-inertia in frame B is T P Tᵀ in frame A."""
    return np.vstack([np.column_stack([X_AB.rotation, X_AB.translation]), [0, 0, 0, 1]])
