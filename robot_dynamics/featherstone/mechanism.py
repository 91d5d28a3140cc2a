"""A robot as the algorithms see it: bodies, joints and gravity, over any scalar."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from robot_dynamics.compiler.scalar import Matrix as Matrix
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.scalar import Vector as Vector
from robot_dynamics.featherstone.rotations import rotation_about, rotation_of_quaternion
from robot_dynamics.featherstone.spatial import Motion, SpatialInertia, Transform
from robot_dynamics.featherstone.vectors import AXES, Mat3, Vec3
from robot_dynamics.model.model import Model, tree_of
from robot_dynamics.model.pose import Pose
from robot_dynamics.model.tree import WORLD

# Exact zeros and ones drop out of a traced program. This must stay at the level of rounding: the
# 5e-12 that π/2 to eleven decimals leaves already moves a light wrist's acceleration by 1e-9.
_SNAP = 4e-15


@dataclass(frozen=True)
class Body:
    """A rigid body B and the joint J that carries it on its parent P.

    A mimic joint shares its leader's indices, and moves by multiplier * q + offset.
    """

    parent: int
    kind: str
    X_PJ: Transform
    axis: Vec3
    q_index: int
    v_index: int
    multiplier: Scalar
    offset: Scalar
    inertia: SpatialInertia

    def pose(self, q: Vector) -> Transform:
        """Return X_PB, the body's pose in its parent's frame."""
        at = self.q_index
        if self.kind == "floating":
            X_JB = Transform(rotation_of_quaternion(q[at + 3 : at + 7]), Vec3(*q[at : at + 3]))
        elif self.kind == "revolute":
            X_JB = Transform(R=rotation_about(self.axis, q[at] * self.multiplier + self.offset))
        else:
            X_JB = Transform(p=self.axis * (q[at] * self.multiplier + self.offset))
        return self.X_PJ @ X_JB

    def subspace(self) -> list[tuple[int, Motion]]:
        """Return S: each coordinate of the joint, with the motion of a unit rate of it, in B."""
        if self.kind == "floating":
            columns = [Motion(linear=u) for u in AXES] + [Motion(angular=u) for u in AXES]
            return list(enumerate(columns, self.v_index))
        u = self.axis * self.multiplier
        return [(self.v_index, Motion(angular=u) if self.kind == "revolute" else Motion(linear=u))]

    def motion(self, rates: Vector) -> Motion:
        """Return S rates, the body's motion relative to its parent."""
        return sum((s * rates[k] for k, s in self.subspace()), Motion())


@dataclass(frozen=True)
class Mechanism:
    """Bodies with parents before children. A parent of WORLD is the fixed frame."""

    bodies: tuple[Body, ...]
    nq: int
    gravity: Vec3
    rotor_inertia: tuple[Scalar, ...]
    """One for each velocity coordinate."""

    @property
    def nv(self) -> int:
        """The number of velocity coordinates."""
        return len(self.rotor_inertia)

    @property
    def is_coupled(self) -> bool:
        """Whether some coordinate moves more than one joint, as with a mimic."""
        return sum(len(body.subspace()) for body in self.bodies) > self.nv

    def inward(self) -> Iterator[tuple[int, Body]]:
        """Yield each body with its index, children before parents."""
        return reversed(list(enumerate(self.bodies)))

    def path_to_world(self, i: int) -> Iterator[tuple[int, Body]]:
        """Yield body i, then its parent, and so on."""
        while i != WORLD:
            yield i, self.bodies[i]
            i = self.bodies[i].parent

    def with_parameters(self, parameters: Vector) -> Mechanism:
        """Return these kinematics with the numbers that `tunable_values` lists."""
        end = 10 * len(self.bodies)
        bodies = tuple(
            replace(body, inertia=SpatialInertia.of(parameters[at : at + 10]))
            for body, at in zip(self.bodies, range(0, end, 10), strict=True)
        )
        gravity, rotors = parameters[end : end + 3], parameters[end + 3 :]
        return Mechanism(bodies, self.nq, Vec3(*gravity), tuple(rotors))


def _snapped(direction: Sequence[float]) -> Vec3:
    """Return a unit vector with its rounding errors set to 0, and a lone entry to exactly ±1."""
    kept = [x if abs(x) > _SNAP else 0.0 for x in direction]
    return Vec3(*(float(round(x)) for x in kept)) if kept.count(0.0) == 2 else Vec3(*kept)


def transform_of(pose: Pose) -> Transform:
    """Return a model's pose as a spatial transform."""
    return Transform(Mat3(*map(_snapped, pose.rotation)), Vec3(*pose.translation))


def tunable_values(model: Model) -> list[float]:
    """Return all that is not kinematics: ten numbers for each body, gravity, then the rotors."""
    rotors = [0.0] * model.nv
    for body in tree_of(model).bodies:
        rotors[body.v_index] += body.multiplier**2 * body.rotor_inertia
    return [*model.inertial_parameters.tolist(), *model.gravity, *rotors]


@lru_cache(maxsize=8)
def skeleton_of(model: Model) -> Mechanism:
    """Return a model's kinematics alone, with no mass and no gravity."""
    bodies = tuple(
        Body(
            body.parent,
            body.kind,
            transform_of(body.X_PJ),
            _snapped(body.axis),
            body.q_index,
            body.v_index,
            body.multiplier,
            body.offset,
            SpatialInertia(),
        )
        for body in tree_of(model).bodies
    )
    return Mechanism(bodies, model.nq, Vec3(), (0,) * model.nv)


def mechanism_of(model: Model) -> Mechanism:
    """Return a model as a mechanism of floats."""
    return skeleton_of(model).with_parameters(tunable_values(model))
