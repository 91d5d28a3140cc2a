"""Three-vectors and 3 by 3 matrices over any scalar."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from robot_dynamics.compiler.scalar import Scalar


@dataclass(frozen=True, slots=True)
class Vec3:
    """A column vector. `v * k` scales it."""

    x: Scalar = 0
    y: Scalar = 0
    z: Scalar = 0

    def __iter__(self) -> Iterator[Scalar]:
        return iter((self.x, self.y, self.z))

    def __add__(self, b: Vec3) -> Vec3:
        return Vec3(self.x + b.x, self.y + b.y, self.z + b.z)

    def __sub__(self, b: Vec3) -> Vec3:
        return Vec3(self.x - b.x, self.y - b.y, self.z - b.z)

    def __neg__(self) -> Vec3:
        return Vec3(-self.x, -self.y, -self.z)

    def __mul__(self, k: Scalar) -> Vec3:
        return Vec3(self.x * k, self.y * k, self.z * k)

    def dot(self, b: Vec3) -> Scalar:
        """Return a · b."""
        return self.x * b.x + self.y * b.y + self.z * b.z

    def cross(self, b: Vec3) -> Vec3:
        """Return a × b."""
        x, y, z = self.x, self.y, self.z
        return Vec3(y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x)

    def outer(self, b: Vec3) -> Mat3:
        """Return a bᵀ."""
        return Mat3(b * self.x, b * self.y, b * self.z)

    def skew(self) -> Mat3:
        """Return the matrix [a×], which takes b to a × b."""
        x, y, z = self.x, self.y, self.z
        return Mat3(Vec3(0, -z, y), Vec3(z, 0, -x), Vec3(-y, x, 0))


@dataclass(frozen=True, slots=True)
class Mat3:
    """A matrix, as three rows. `A @ B` multiplies matrices and `A.times(v)` a vector."""

    x: Vec3 = Vec3()
    y: Vec3 = Vec3()
    z: Vec3 = Vec3()

    @staticmethod
    def of(rows: Iterable[Iterable[Scalar]]) -> Mat3:
        """Return the matrix with these rows."""
        return Mat3(*(Vec3(*row) for row in rows))

    def __iter__(self) -> Iterator[Vec3]:
        return iter((self.x, self.y, self.z))

    def __add__(self, B: Mat3) -> Mat3:
        return Mat3(self.x + B.x, self.y + B.y, self.z + B.z)

    def __sub__(self, B: Mat3) -> Mat3:
        return Mat3(self.x - B.x, self.y - B.y, self.z - B.z)

    def __mul__(self, k: Scalar) -> Mat3:
        return Mat3(self.x * k, self.y * k, self.z * k)

    def __matmul__(self, B: Mat3) -> Mat3:
        columns = B.T
        return Mat3(columns.times(self.x), columns.times(self.y), columns.times(self.z))

    @property
    def T(self) -> Mat3:
        """The transpose."""
        x, y, z = self.x, self.y, self.z
        return Mat3(Vec3(x.x, y.x, z.x), Vec3(x.y, y.y, z.y), Vec3(x.z, y.z, z.z))

    def times(self, v: Vec3) -> Vec3:
        """Return A v."""
        return Vec3(self.x.dot(v), self.y.dot(v), self.z.dot(v))

    def symmetric(self) -> Mat3:
        """Return a matrix known to be symmetric from its upper triangle, which halves its cost."""
        x, y, z = self.x, self.y, self.z
        return Mat3(x, Vec3(x.y, y.y, y.z), Vec3(x.z, y.z, z.z))


AXES = (Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, 1))
IDENTITY = Mat3(*AXES)
