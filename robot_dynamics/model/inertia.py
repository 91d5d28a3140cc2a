"""The mass distribution of a rigid body."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.pose import Pose, Rows, Triple, rows, triple

_NO_TENSOR: Rows = ((0.0, 0.0, 0.0),) * 3


def _point_tensor(mass: float, r: Array) -> Array:
    """Return m (|r|² I - r rᵀ), the parallel-axis term."""
    return np.asarray(mass * (r @ r * np.eye(3) - np.outer(r, r)))


def is_amount(value: float) -> bool:
    """Return whether this is a finite number, 0 or more."""
    try:
        return bool(0 <= value < np.inf)
    except (TypeError, ValueError):
        return False


def _three(values: ArrayLike, what: str) -> Array:
    try:
        return np.array(triple(values))
    except (TypeError, ValueError):
        raise InputError(f"{what} must be 3 numbers, not {values!r}") from None


def _squares(mass: float, **lengths: float) -> list[float]:
    """Return the squares of a solid's lengths, once they and its mass are known to be sound."""
    for name, value in {"mass": mass, **lengths}.items():
        if not is_amount(value):
            raise InputError(f"a body's {name} must be 0 or more, not {value!r}")
    return [length**2 for length in lengths.values()]


@dataclass(frozen=True, init=False)
class Inertia:
    """A mass in kg, its centre in m, and the tensor about that centre in kg m²."""

    mass: float
    com: Triple
    tensor: Rows

    def __init__(
        self, mass: float = 0.0, com: ArrayLike = (0, 0, 0), tensor: ArrayLike = _NO_TENSOR
    ) -> None:
        try:
            fields = {"mass": float(mass), "com": triple(com), "tensor": rows(tensor)}
            valid = np.shape(tensor) == (3, 3) and np.shape(com) == (3,)
        except (TypeError, ValueError):
            valid = False
        if not valid:
            raise InputError("an inertia takes a mass, a centre of 3 numbers and a 3 by 3 tensor")
        for name, value in fields.items():
            if not np.isfinite(np.asarray(value)).all():
                raise InputError(f"an inertia's {name} must be finite, not {value}")
            object.__setattr__(self, name, value)
        (_, xy, xz), (yx, _, yz), (zx, zy, _) = self.tensor
        size = max(abs(x) for row in self.tensor for x in row)
        if max(abs(xy - yx), abs(xz - zx), abs(yz - zy)) > 1e-9 * size + 1e-12:
            raise InputError(f"an inertia's tensor must be symmetric, not {self.tensor}")

    @staticmethod
    def point(mass: float, at: ArrayLike = (0, 0, 0)) -> Inertia:
        """Return a point mass."""
        return Inertia.sphere(mass, 0.0).translated(at)

    @staticmethod
    def sphere(mass: float, radius: float) -> Inertia:
        """Return a solid sphere, centred on the origin."""
        (rr,) = _squares(mass, radius=radius)
        return Inertia(mass, tensor=0.4 * mass * rr * np.eye(3))

    @staticmethod
    def box(mass: float, size: ArrayLike) -> Inertia:
        """Return a solid box, centred on the origin, with these full lengths along x, y and z."""
        x, y, z = _three(size, "a box's size")
        xx, yy, zz = _squares(mass, length=x, width=y, height=z)
        return Inertia(mass, tensor=mass / 12 * np.diag([yy + zz, xx + zz, xx + yy]))

    @staticmethod
    def cylinder(mass: float, radius: float, length: float) -> Inertia:
        """Return a solid cylinder along z, centred on the origin. Radius 0 gives a thin rod."""
        rr, ll = _squares(mass, radius=radius, length=length)
        return Inertia(mass, tensor=mass / 12 * np.diag([3 * rr + ll, 3 * rr + ll, 6 * rr]))

    def tensor_about(self, point: ArrayLike) -> Array:
        """Return the tensor about another point: J + m (|r|² 1 - r rᵀ), with r = com - point."""
        return np.add(self.tensor, _point_tensor(self.mass, self.com - _three(point, "a point")))

    def moment_about(self, axis: ArrayLike, point: ArrayLike | None = None) -> float:
        """Return uᵀ J u, the moment about an axis through `point`, or else through `com`."""
        u = _three(axis, "an axis")
        if not u.any():
            raise InputError("an axis needs a direction: it cannot be (0, 0, 0)")
        return float(u @ self.tensor_about(self.com if point is None else point) @ u / (u @ u))

    def principal_axes(self) -> tuple[Array, Array]:
        """Return the principal moments, smallest first, and their axes as a rotation's columns."""
        moments, axes = np.linalg.eigh(np.array(self.tensor))
        axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
        return moments, axes

    @property
    def is_physical(self) -> bool:
        """Whether a real body could have it: no principal moment exceeds the other two's sum.

        That also rules out a negative moment. Rounding to four digits or so is forgiven.
        """
        low, middle, high = np.linalg.eigvalsh(np.array(self.tensor))
        return bool(self.mass >= 0 and low + middle - high >= -1e-4 * abs(high) - 1e-15)

    def rotated(self, R: ArrayLike) -> Inertia:
        """Return this body turned about the origin by a rotation matrix."""
        matrix = np.asarray(R, dtype=float)
        rigid = matrix.shape == (3, 3) and np.allclose(matrix @ matrix.T, np.eye(3), atol=1e-3)
        if not rigid or np.linalg.det(matrix) < 0:
            raise InputError(f"{matrix.tolist()} is not a 3 by 3 rotation matrix")
        return self.transformed(Pose(rows(matrix)))

    def translated(self, offset: ArrayLike) -> Inertia:
        """Return this body moved by `offset`, in m."""
        return Inertia(self.mass, self.com + _three(offset, "an offset"), self.tensor)

    def transformed(self, X_AB: Pose) -> Inertia:
        """Return this inertia, given in frame B, in frame A. The tensor becomes R J Rᵀ."""
        R = np.array(X_AB.rotation)
        return Inertia(self.mass, R @ self.com + X_AB.translation, R @ self.tensor @ R.T)

    def __add__(self, other: Inertia) -> Inertia:
        """Return the inertia of two bodies welded together, both given in one frame.

        Masses add, c = Σ mᵢ cᵢ / Σ mᵢ, and the tensors add about c.
        """
        mass = self.mass + other.mass
        moment = self.mass * np.array(self.com) + other.mass * np.array(other.com)
        com = moment / mass if mass else np.zeros(3)
        return Inertia(mass, com, self.tensor_about(com) + other.tensor_about(com))

    @property
    def parameters(self) -> Array:
        """The ten numbers that the dynamics are linear in, with the tensor about the origin.

        In order: m, m cx, m cy, m cz, Ixx, Ixy, Iyy, Ixz, Iyz, Izz.
        """
        (xx, _, _), (xy, yy, _), (xz, yz, zz) = self.tensor_about((0, 0, 0)).tolist()
        return np.array([self.mass, *(self.mass * c for c in self.com), xx, xy, yy, xz, yz, zz])

    @staticmethod
    def from_parameters(parameters: ArrayLike) -> Inertia:
        """Return the inertia that has these ten `parameters`."""
        if np.shape(parameters) != (10,):
            raise InputError(f"an inertia has 10 parameters, not shape {np.shape(parameters)}")
        mass, x, y, z, xx, xy, yy, xz, yz, zz = np.asarray(parameters, dtype=float)
        com = np.array([x, y, z]) / mass if mass else np.zeros(3)
        about_origin = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        return Inertia(mass, com, about_origin - _point_tensor(mass, com))
