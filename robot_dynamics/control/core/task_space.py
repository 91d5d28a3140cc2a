"""The tool's side of the dynamics, over any scalar. Twists are linear first, in the base's axes."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import linalg as m
from robot_dynamics.compiler.scalar import Scalar, select
from robot_dynamics.featherstone.factorisation import factorise
from robot_dynamics.featherstone.mechanism import Vector
from robot_dynamics.featherstone.vectors import Mat3


def position_of(pose: Vector) -> list[Scalar]:
    """Return the position in a flattened 4 by 4 pose."""
    return [pose[3], pose[7], pose[11]]


def rotation_of(pose: Vector) -> Mat3:
    """Return the rotation in a flattened 4 by 4 pose."""
    return Mat3.of(m.block(pose, 4, range(3), range(3)))


def quaternion_of(R: Mat3) -> list[Scalar]:
    """Return a rotation's unit xyzw quaternion, with w >= 0, by Shepperd's method."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = R
    multiples = [
        [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
    ]
    best, size = multiples[3], multiples[3][3]
    for k, row in enumerate(multiples[:3]):
        best = [select(row[k] - size, new, old) for new, old in zip(row, best, strict=True)]
        size = select(row[k] - size, row[k], size)
    return m.scaled(best, select(-best[3], -1.0, 1.0) / m.norm(best))


def turn_between(R: Mat3, R_wanted: Mat3) -> list[Scalar]:
    """Return the axis times the angle of the shortest turn from R to R_wanted.

    The angle is Snell's 6 sin(θ/2) / (2 + cos(θ/2)): within 0.04% up to a radian, and 3 at π.
    """
    *u, w = quaternion_of(R_wanted @ R.T)
    return m.scaled(u, 6 / (2 + w))


def pose_error(pose: Array, wanted: Array) -> Array:
    """Return the move and then the turn that take a 4 by 4 pose to the wanted one."""
    turn = turn_between(*(Mat3.of(X[:3, :3].tolist()) for X in (pose, wanted)))
    return np.append(wanted[:3, 3] - pose[:3, 3], turn)


class TaskSpace:
    """How the commanded joints, with the inertia M and the Jacobian J, move the tool.

    A direction counts as lost once the tool's mobility along it is that share of the typical one.
    """

    def __init__(self, M: Array, J: Array, lost: float) -> None:
        factors, self._J = factorise(M.tolist()), J
        self._response = np.array([factors.solve(row) for row in J.tolist()])
        self.mobility: Array = np.array(m.symmetric_product(self._response.tolist(), J.tolist()))
        """J M⁻¹ Jᵀ, the inverse of the tool's inertia Λ. It stays finite at a singularity."""
        typical = np.repeat([(J[:3] * J[:3]).sum(), (J[3:] * J[3:]).sum()], 3) / M.trace()
        self.floor = lost * typical + 1e-12
        """For each axis, the mobility below which it counts as lost."""
        self._factors = factorise((self.mobility + np.diag(self.floor)).tolist())

    def nearest(self, wanted: Array, task: Array) -> Array:
        """Return the a with J a = task that is nearest to `wanted` in kinetic energy.

        That is J̄ task + (1 - J̄ J) wanted, with the dynamically consistent J̄ = M⁻¹ Jᵀ Λ. A direction
        that is being lost passes smoothly to `wanted`. Refining the solution takes the small error
        that this causes everywhere else to its fourth power.
        """
        return np.asarray(wanted + self.wrench(task - self._J @ wanted) @ self._response)

    def wrench(self, task: Array) -> Array:
        """Return Λ task, the wrench that gives the tool this acceleration."""
        wrench = rest = np.array(self._factors.solve(list(task)))
        for _ in range(3):
            rest = np.array(self._factors.solve(list(self.floor * rest)))
            wrench = wrench + rest
        return wrench
