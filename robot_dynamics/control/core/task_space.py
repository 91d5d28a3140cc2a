"""The tool's side of the dynamics, over any scalar. Twists are linear first, in the base's axes."""

from __future__ import annotations

from collections.abc import Sequence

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


class TaskSpace:
    """How the commanded joints, at `index` of `nv`, move the tool. M and J are flattened.

    A direction counts as lost once the tool's mobility along it is that share of the typical one.
    """

    def __init__(self, M: Vector, J: Vector, nv: int, index: Sequence[int], lost: float) -> None:
        inertia = m.block(M, nv, index, index)
        factors = factorise(inertia)
        self.J = m.block(J, nv, range(6), index)
        self._response = [factors.solve(row) for row in self.J]
        self.mobility = m.symmetric_product(self._response, self.J)
        """J M⁻¹ Jᵀ, the inverse of the tool's inertia Λ. It stays finite at a singularity."""
        total = sum(row[i] for i, row in enumerate(inertia))
        linear, angular = (sum(m.dot(r, r) for r in rows) for rows in (self.J[:3], self.J[3:]))
        self.floor = [lost * x / total + 1e-12 for x in [linear] * 3 + [angular] * 3]
        """For each axis, the mobility below which it counts as lost."""
        self._factors = factorise(m.plus_diagonal(self.mobility, self.floor))

    def nearest(self, wanted: Vector, task: Vector) -> list[Scalar]:
        """Return the a with J a = task that is nearest to `wanted` in kinetic energy.

        That is J̄ task + (1 - J̄ J) wanted, with the dynamically consistent J̄ = M⁻¹ Jᵀ Λ. A direction
        that is being lost passes smoothly to `wanted`. Refining the solution takes the small error
        that this causes everywhere else to its fourth power.
        """
        wrench = rest = self._factors.solve(m.minus(task, m.times(self.J, wanted)))
        for _ in range(3):
            rest = self._factors.solve(m.entrywise(self.floor, rest))
            wrench = m.plus(wrench, rest)
        return m.plus(wanted, m.times(m.transposed(self._response), wrench))
