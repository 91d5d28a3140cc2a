"""Spatial algebra, after chapter 2 of Featherstone's Rigid Body Dynamics Algorithms (2008).

Names carry frames: X_AB is the pose of frame B in frame A, and X_AB @ X_BC is X_AC.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.vectors import IDENTITY, Mat3, Vec3


@dataclass(frozen=True, slots=True)
class Force:
    """A spatial force or momentum: the moment about the frame's origin, and the resultant."""

    angular: Vec3 = Vec3()
    linear: Vec3 = Vec3()

    def __add__(self, f: Force) -> Force:
        return Force(self.angular + f.angular, self.linear + f.linear)

    def __sub__(self, f: Force) -> Force:
        return Force(self.angular - f.angular, self.linear - f.linear)

    def __mul__(self, k: Scalar) -> Force:
        return Force(self.angular * k, self.linear * k)


@dataclass(frozen=True, slots=True)
class Motion:
    """A spatial velocity or acceleration: the angular part, and that of the point at the origin."""

    angular: Vec3 = Vec3()
    linear: Vec3 = Vec3()

    def __add__(self, m: Motion) -> Motion:
        return Motion(self.angular + m.angular, self.linear + m.linear)

    def __mul__(self, k: Scalar) -> Motion:
        return Motion(self.angular * k, self.linear * k)

    def dot(self, f: Force) -> Scalar:
        """Return the power v · f."""
        return self.angular.dot(f.angular) + self.linear.dot(f.linear)

    def cross(self, m: Motion) -> Motion:
        """Return v × m, the rate of change of a motion that moves with velocity v."""
        w, v = self.angular, self.linear
        return Motion(w.cross(m.angular), w.cross(m.linear) + v.cross(m.angular))

    def cross_force(self, f: Force) -> Force:
        """Return v ×* f, the rate of change of a force that moves with velocity v."""
        w, v = self.angular, self.linear
        return Force(w.cross(f.angular) + v.cross(f.linear), w.cross(f.linear))


@dataclass(frozen=True, slots=True)
class Transform:
    """X_AB: the rotation R and the position p of frame B in frame A."""

    R: Mat3 = IDENTITY
    p: Vec3 = Vec3()

    def __matmul__(self, X_BC: Transform) -> Transform:
        return Transform(self.R @ X_BC.R, self.p + self.R.times(X_BC.p))

    def motion_to_child(self, m_A: Motion) -> Motion:
        """Return in B a motion given in A."""
        R_BA = self.R.T
        return Motion(R_BA.times(m_A.angular), R_BA.times(m_A.linear + m_A.angular.cross(self.p)))

    def motion_to_parent(self, m_B: Motion) -> Motion:
        """Return in A a motion given in B."""
        angular = self.R.times(m_B.angular)
        return Motion(angular, self.R.times(m_B.linear) + self.p.cross(angular))

    def force_to_parent(self, f_B: Force) -> Force:
        """Return in A a force given in B."""
        linear = self.R.times(f_B.linear)
        return Force(self.R.times(f_B.angular) + self.p.cross(linear), linear)


@dataclass(frozen=True, slots=True)
class SpatialInertia:
    """A rigid body's mass m, first moment h = m c, and tensor I about the frame's origin."""

    m: Scalar = 0
    h: Vec3 = Vec3()
    I: Mat3 = Mat3()  # noqa: E741

    @staticmethod
    def of(parameters: Sequence[Scalar]) -> SpatialInertia:
        """Return the inertia with these ten parameters, ordered as `Inertia.parameters`."""
        m, x, y, z, xx, xy, yy, xz, yz, zz = parameters
        tensor = Mat3.of([(xx, xy, xz), (xy, yy, yz), (xz, yz, zz)])
        return SpatialInertia(m, Vec3(x, y, z), tensor)

    def __add__(self, other: SpatialInertia) -> SpatialInertia:
        return SpatialInertia(self.m + other.m, self.h + other.h, self.I + other.I)

    def __sub__(self, other: SpatialInertia) -> SpatialInertia:
        return SpatialInertia(self.m - other.m, self.h - other.h, self.I - other.I)

    def __matmul__(self, m: Motion) -> Force:
        w, v = m.angular, m.linear
        return Force(self.I.times(w) + self.h.cross(v), v * self.m - self.h.cross(w))

    def rate(self, V: Motion) -> SpatialInertia:
        """Return İ = V ×* I - I V ×, how an inertia changes as it moves with velocity V."""
        w, v = V.angular, V.linear
        half = w.skew() @ self.I - v.skew() @ self.h.skew()
        return SpatialInertia(0, v * self.m + w.cross(self.h), (half + half.T).symmetric())

    def to_parent(self, X_AB: Transform) -> SpatialInertia:
        """Return in A this inertia given in B."""
        R, p = X_AB.R, X_AB.p
        turned = R.times(self.h)
        h = turned + p * self.m
        tensor = R @ self.I @ R.T - p.skew() @ turned.skew() - h.skew() @ p.skew()
        return SpatialInertia(self.m, h, tensor.symmetric())


@dataclass(frozen=True, slots=True)
class ArticulatedInertia:
    """The symmetric 6 by 6 inertia [[I, H], [Hᵀ, M]] of a body with others hanging from it."""

    I: Mat3  # noqa: E741
    H: Mat3
    M: Mat3

    @staticmethod
    def of(rigid: SpatialInertia) -> ArticulatedInertia:
        """Return that of a rigid body alone."""
        return ArticulatedInertia(rigid.I, rigid.h.skew(), IDENTITY * rigid.m)

    def __add__(self, other: ArticulatedInertia) -> ArticulatedInertia:
        return ArticulatedInertia(self.I + other.I, self.H + other.H, self.M + other.M)

    def __matmul__(self, m: Motion) -> Force:
        w, v = m.angular, m.linear
        return Force(self.I.times(w) + self.H.times(v), self.H.T.times(w) + self.M.times(v))

    def minus_outer(self, U: Force, W: Force) -> ArticulatedInertia:
        """Return this less U Wᵀ, where W is a multiple of U."""
        return ArticulatedInertia(
            (self.I - U.angular.outer(W.angular)).symmetric(),
            self.H - U.angular.outer(W.linear),
            (self.M - U.linear.outer(W.linear)).symmetric(),
        )

    def to_parent(self, X_AB: Transform) -> ArticulatedInertia:
        """Return in A this inertia given in B."""
        R, px = X_AB.R, X_AB.p.skew()
        M = (R @ self.M @ R.T).symmetric()
        turned = R @ self.H @ R.T
        H = turned + px @ M
        return ArticulatedInertia((R @ self.I @ R.T + px @ turned.T - H @ px).symmetric(), H, M)
