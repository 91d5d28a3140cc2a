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

    def tensor_about(self, point: ArrayLike) -> Array:
        """Return the tensor about another point, by the parallel-axis theorem."""
        return np.add(self.tensor, _point_tensor(self.mass, np.subtract(self.com, triple(point))))

    def transformed(self, X_AB: Pose) -> Inertia:
        """Return this inertia, given in frame B, in frame A. The tensor becomes R J Rᵀ."""
        R = np.array(X_AB.rotation)
        return Inertia(self.mass, R @ self.com + X_AB.translation, R @ self.tensor @ R.T)

    def __add__(self, other: Inertia) -> Inertia:
        """Return the inertia of two bodies welded together. Both are given in one frame."""
        mass = self.mass + other.mass
        moment = self.mass * np.array(self.com) + other.mass * np.array(other.com)
        com = moment / mass if mass else np.zeros(3)
        return Inertia(mass, com, self.tensor_about(com) + other.tensor_about(com))

    @property
    def parameters(self) -> Array:
        """The ten numbers that the dynamics are linear in, with the tensor about the origin.

        In order: m, m cx, m cy, m cz, Ixx, Ixy, Iyy, Ixz, Iyz, Izz.
        """
        J = self.tensor_about((0, 0, 0))
        return np.array([self.mass, *(self.mass * c for c in self.com), *J[np.tril_indices(3)]])

    @staticmethod
    def from_parameters(parameters: ArrayLike) -> Inertia:
        """Return the inertia that has these ten `parameters`."""
        mass, x, y, z, xx, xy, yy, xz, yz, zz = np.asarray(parameters, dtype=float)
        com = np.array([x, y, z]) / mass if mass else np.zeros(3)
        about_origin = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        return Inertia(mass, com, about_origin - _point_tensor(mass, com))
