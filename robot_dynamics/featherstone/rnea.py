"""Inverse dynamics by the recursive Newton-Euler algorithm (Featherstone, chapter 5)."""

from __future__ import annotations

from collections.abc import Sequence

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.kinematics import upward_acceleration
from robot_dynamics.featherstone.mechanism import Mechanism, Vector
from robot_dynamics.featherstone.spatial import Force, Motion, Transform
from robot_dynamics.featherstone.vectors import Vec3
from robot_dynamics.model.tree import WORLD


def rnea(mechanism: Mechanism, q: Vector, v: Vector, a: Vector) -> list[Scalar]:
    """Return tau = M(q) a + C(q, v) v + g(q), in N m or N.

    Outward, each body needs the force f = I A + V ×* I V. Inward, each joint gives tau = Sᵀ Σ f.

    Each body is watched from an inertial frame that keeps pace with its origin. There its velocity
    is its spin w alone and its spatial acceleration is the classical one, which saves an eighth of
    the arithmetic.
    """
    X_PB, forces = [], []
    w = {WORLD: Vec3()}
    A = {WORLD: upward_acceleration(mechanism)}
    for i, body in enumerate(mechanism.bodies):
        X, V_J, w_P = body.pose(q), body.motion(v), w[body.parent]
        carried = X.R.T.times(w_P)
        w[i] = carried + V_J.angular
        centripetal = Motion(linear=w_P.cross(w_P.cross(X.p)))
        coriolis = Motion(carried.cross(V_J.angular), (carried + w[i]).cross(V_J.linear))
        A[i] = X.motion_to_child(A[body.parent] + centripetal) + body.motion(a) + coriolis
        V = Motion(angular=w[i])
        forces.append(body.inertia @ A[i] + V.cross_force(body.inertia @ V))
        X_PB.append(X)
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
