"""The centre of mass of the moving bodies, and their momentum about it."""

from __future__ import annotations

from collections.abc import Sequence

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.kinematics import local_poses, velocities
from robot_dynamics.featherstone.mechanism import Mechanism, Vector
from robot_dynamics.featherstone.spatial import Force, SpatialInertia, Transform
from robot_dynamics.model.tree import WORLD


def total_inertia(mechanism: Mechanism, X_PB: Sequence[Transform]) -> SpatialInertia:
    """Return the inertia of all moving bodies, in the world's frame."""
    composite = {WORLD: SpatialInertia()} | {i: b.inertia for i, b in enumerate(mechanism.bodies)}
    for i, body in mechanism.inward():
        composite[body.parent] += composite[i].to_parent(X_PB[i])
    return composite[WORLD]


def center_of_mass(mechanism: Mechanism, q: Vector) -> list[Scalar]:
    """Return c = Σ mᵢ cᵢ / Σ mᵢ in the world's frame."""
    total = total_inertia(mechanism, local_poses(mechanism, q))
    return list(total.h * (1 / total.m))


def centroidal_momentum(mechanism: Mechanism, q: Vector, v: Vector) -> list[Scalar]:
    """Return h = Σ Iᵢ Vᵢ in world axes: linear, then angular about the centre of mass."""
    X_PB = local_poses(mechanism, q)
    V = velocities(mechanism, X_PB, v)
    h = {WORLD: Force()} | {i: body.inertia @ V[i] for i, body in enumerate(mechanism.bodies)}
    for i, body in mechanism.inward():
        h[body.parent] += X_PB[i].force_to_parent(h[i])
    total = total_inertia(mechanism, X_PB)
    about_centre = Transform(p=total.h * (-1 / total.m)).force_to_parent(h[WORLD])
    return [*about_centre.linear, *about_centre.angular]
