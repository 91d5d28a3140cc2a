"""Inverse dynamics by the recursive Newton-Euler algorithm (Featherstone, chapter 5)."""

from __future__ import annotations

from collections.abc import Sequence

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.kinematics import (
    accelerations,
    local_poses,
    upward_acceleration,
    velocities,
)
from robot_dynamics.featherstone.mechanism import Mechanism, Vector
from robot_dynamics.featherstone.spatial import Force, Transform
from robot_dynamics.model.tree import WORLD


def rnea(mechanism: Mechanism, q: Vector, v: Vector, a: Vector) -> list[Scalar]:
    """Return tau = M(q) a + C(q, v) v + g(q)."""
    X_PB = local_poses(mechanism, q)
    V = velocities(mechanism, X_PB, v)
    A = accelerations(mechanism, X_PB, V, v, a, upward_acceleration(mechanism))
    forces = [
        body.inertia @ A[i] + V[i].cross_force(body.inertia @ V[i])
        for i, body in enumerate(mechanism.bodies)
    ]
    tau = joint_efforts(mechanism, X_PB, forces)
    return [t + rotor * x for t, rotor, x in zip(tau, mechanism.rotor_inertia, a, strict=True)]


def joint_efforts(
    mechanism: Mechanism, X_PB: Sequence[Transform], forces: Sequence[Force]
) -> list[Scalar]:
    """Return the efforts that give each body its net force: the inward pass, tau = Sᵀ f."""
    f = list(forces)
    tau: list[Scalar] = [0] * mechanism.nv
    for i, body in mechanism.inward():
        for k, s in body.subspace():
            tau[k] += s.dot(f[i])
        if body.parent != WORLD:
            f[body.parent] += X_PB[i].force_to_parent(f[i])
    return tau


def gravity_torque(mechanism: Mechanism, q: Vector) -> list[Scalar]:
    """Return g(q), which is inverse dynamics at rest."""
    rest = [0] * mechanism.nv
    return rnea(mechanism, q, rest, rest)
