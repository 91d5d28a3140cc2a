"""A payload's mass and centre, from the efforts that hold it still."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.inertia import Inertia

# Keeps the centre on the frame's origin in any direction that the poses do not reveal.
_CENTRE_PRIOR = 0.01
_SHORTEST_LEVER = 0.02
# Lighter than this, the centre would be noise divided by nothing.
_LIGHTEST = 1e-3


class Rest(NamedTuple):
    """A pose of the whole model, and the efforts that held it there."""

    q: Array
    effort: Array


class Weight(NamedTuple):
    """A point mass in the frame that carries it."""

    inertia: Inertia
    uncertainty: float
    """How far the model's Coulomb friction, which sticks at rest, could put the mass off, in kg."""


def weigh(dynamics: Dynamics, frame: str, joints: Sequence[int], rests: Sequence[Rest]) -> Weight:
    """Return the load at `frame` that explains the efforts of `joints`, by least squares.

    With h = m c:  effort - g(q) = -Jᵀ (m gravity, R h × gravity).
    One pose gives the mass and the centre's horizontal offset; a second, tilted one, its height.
    """
    gravity, rows = np.array(dynamics.model.gravity), list(joints)
    blocks, loads = [], []
    for q, effort in rests:
        wrenches = np.zeros((4, 6))
        wrenches[0, :3] = gravity
        wrenches[1:, 3:] = np.cross(dynamics.frame_pose(q, frame)[:3, :3].T, gravity)
        blocks.append(-(wrenches @ dynamics.frame_jacobian(q, frame)).T[rows])
        loads.append((effort - dynamics.gravity_torque(q))[rows])
    regressor, g = np.vstack(blocks), float(np.linalg.norm(gravity))
    if np.linalg.norm(regressor[:, 0]) <= _SHORTEST_LEVER * g:
        raise InputError(
            f"a weight at '{frame}' loads no joint in this pose: reach out sideways and try again"
        )
    prior = _CENTRE_PRIOR * g * np.eye(4)[1:]
    solution = np.linalg.pinv(np.vstack([regressor, prior]))[:, : len(regressor)]
    mass, *moment = solution @ np.concatenate(loads)
    uncertainty = float(np.abs(solution[0]) @ np.tile(dynamics.model.friction[rows], len(rests)))
    if mass < -max(uncertainty, 10 * _LIGHTEST):
        raise InputError(
            f"the efforts say {mass:.3g} kg: the arm is supported, or lighter than its model, or "
            "'reported_effort_scale' is wrong"
        )
    inertia = Inertia(mass, np.divide(moment, mass)) if mass > _LIGHTEST else Inertia()
    return Weight(inertia, uncertainty)
