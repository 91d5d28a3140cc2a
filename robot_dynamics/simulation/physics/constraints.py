"""Loops and contacts as rows: how far each is from closed, and its Jacobian."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.frames import (
    Frame,
    frame_bias_acceleration,
    frame_jacobian,
    frame_pose,
)
from robot_dynamics.featherstone.mechanism import Matrix, Vector, skeleton_of, transform_of
from robot_dynamics.featherstone.vectors import Vec3
from robot_dynamics.model.model import Model, link_frame
from robot_dynamics.model.pose import Pose, Triple, axes_around, triple
from robot_dynamics.simulation.scene import Loop, Scene

# A hinge is two ball joints on its axis and a weld three, this far apart, in m.
_LEVER = 0.1
_RANK_TOLERANCE = 1e-11


def pseudo_inverse(A: Array) -> Array:
    """Return A⁺ of a symmetric matrix J W Jᵀ, which redundant rows make singular."""
    values, vectors = np.linalg.eigh(A)
    kept = np.where(values > _RANK_TOLERANCE * values[-1], values, np.inf)
    return np.asarray((vectors / kept) @ vectors.T)


def _axes_from(direction: Triple) -> Array:
    """Return three orthonormal rows, the first along `direction`."""
    return np.array(axes_around(np.divide(direction, np.linalg.norm(direction)))).T[[2, 0, 1]]


def _point(model: Model, link: str, X_LP: Pose) -> Frame:
    frame = link_frame(model, link)
    return Frame(frame.body, transform_of(frame.X_BF @ X_LP))


def _tied_points(model: Model, loop: Loop) -> list[list[Frame]]:
    """Return the pairs of points that coincide when the loop is closed."""
    levers = _LEVER * _axes_from(loop.axis)[: {"ball": 0, "hinge": 1, "weld": 2}[loop.kind]]
    return [
        [
            _point(model, a.link, Pose.from_xyz_rpy(a.xyz, a.rpy) @ Pose(translation=triple(x)))
            for a in (loop.first, loop.second)
        ]
        for x in (np.zeros(3), *levers)
    ]


class Constraints:
    """Three rows for each pair of tied points, then three for each sphere with each plane."""

    def __init__(self, model: Model, scene: Scene) -> None:
        self._model, self._skeleton = model, skeleton_of(model)
        self._pairs = [(loop, pair) for loop in scene.loops for pair in _tied_points(model, loop)]
        self.contacts = [(sphere, plane) for sphere in scene.spheres for plane in scene.planes]
        self.loop_rows = 3 * len(self._pairs)
        self.rows = self.loop_rows + 3 * len(self.contacts)
        self.frictions = np.array([plane.friction for _, plane in self.contacts], dtype=float)
        self.axes = np.reshape([_axes_from(plane.normal) for _, plane in self.contacts], (-1, 3, 3))
        """Each contact's normal and two tangents, as rows."""

    def loop_of(self, row: int) -> Loop:
        """Return the loop that a row belongs to."""
        return self._pairs[row // 3][0]

    @cached_property
    def at(self) -> Any:
        """q -> the gaps in m, which are zero for tangents, and their Jacobian J."""
        return compile_kernel(self._rows, {"q": self._model.nq})

    @cached_property
    def loop_bias(self) -> Any:
        """(q, v) -> J' v: how the loops' gaps accelerate while the joints coast."""
        return compile_kernel(self._bias, {"q": self._model.nq, "v": self._model.nv})

    def _locate(self, q: Vector, frame: Frame, shift: Vec3) -> tuple[Vec3, list[Vec3]]:
        """Return the position and the Jacobian's columns of a point `shift` from a frame."""
        origin = Vec3(*(row[3] for row in frame_pose(self._skeleton, q, frame)[:3]))
        twists = zip(*frame_jacobian(self._skeleton, q, frame), strict=True)
        return origin + shift, [Vec3(*t[:3]) + Vec3(*t[3:]).cross(shift) for t in twists]

    def _rows(self, q: Vector) -> tuple[list[Scalar], Matrix]:
        gaps: list[Scalar] = []
        J: Matrix = []
        for _, pair in self._pairs:
            (a, J_a), (b, J_b) = (self._locate(q, frame, Vec3()) for frame in pair)
            gaps += a - b
            J += map(list, zip(*(x - y for x, y in zip(J_a, J_b, strict=True)), strict=True))
        for (sphere, plane), rows in zip(self.contacts, self.axes.tolist(), strict=True):
            axes = [Vec3(*row) for row in rows]
            center = _point(self._model, sphere.link, Pose(translation=sphere.center))
            lowest, columns = self._locate(q, center, axes[0] * -sphere.radius)
            gaps += [axes[0].dot(lowest - Vec3(*plane.point)), 0.0, 0.0]
            J += [[axis.dot(column) for column in columns] for axis in axes]
        return gaps, J

    def _bias(self, q: Vector, v: Vector) -> list[Scalar]:
        bias: list[Scalar] = []
        for _, pair in self._pairs:
            a, b = (Vec3(*frame_bias_acceleration(self._skeleton, q, v, f)[:3]) for f in pair)
            bias += a - b
        return bias
