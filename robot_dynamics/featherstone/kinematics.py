"""The outward passes: every body's pose, velocity and acceleration.

Each result is keyed by body, with the fixed frame under WORLD.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from robot_dynamics.featherstone.mechanism import Mechanism, Vector
from robot_dynamics.featherstone.spatial import Motion, Transform
from robot_dynamics.model.tree import WORLD


def local_poses(mechanism: Mechanism, q: Vector) -> list[Transform]:
    """Return X_PB, each body's pose in its parent's frame."""
    return [body.pose(q) for body in mechanism.bodies]


def world_poses(mechanism: Mechanism, q: Vector) -> dict[int, Transform]:
    """Return X_WB, each body's pose in the world."""
    X_WB = {WORLD: Transform()}
    for i, body in enumerate(mechanism.bodies):
        X_WB[i] = X_WB[body.parent] @ body.pose(q)
    return X_WB


def velocities(mechanism: Mechanism, X_PB: Sequence[Transform], v: Vector) -> dict[int, Motion]:
    """Return each body's velocity in its own frame: V = X V_parent + S v."""
    V = {WORLD: Motion()}
    for i, body in enumerate(mechanism.bodies):
        V[i] = X_PB[i].motion_to_child(V[body.parent]) + body.motion(v)
    return V


def accelerations(
    mechanism: Mechanism,
    X_PB: Sequence[Transform],
    V: Mapping[int, Motion],
    v: Vector,
    a: Vector,
    A_world: Motion,
) -> dict[int, Motion]:
    """Return each body's spatial acceleration in its own frame: A = X A_parent + S a + V × S v."""
    A = {WORLD: A_world}
    for i, body in enumerate(mechanism.bodies):
        inherited = X_PB[i].motion_to_child(A[body.parent])
        A[i] = inherited + body.motion(a) + V[i].cross(body.motion(v))
    return A


def upward_acceleration(mechanism: Mechanism) -> Motion:
    """Return the acceleration of the world that feels the same as gravity."""
    return Motion(linear=-mechanism.gravity)
