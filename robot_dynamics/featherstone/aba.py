"""Forward dynamics by the articulated-body algorithm (Featherstone, chapter 7)."""

from __future__ import annotations

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.kinematics import local_poses, upward_acceleration, velocities
from robot_dynamics.featherstone.mechanism import Mechanism, Vector
from robot_dynamics.featherstone.spatial import ArticulatedInertia, Force
from robot_dynamics.model.tree import WORLD


def aba(mechanism: Mechanism, q: Vector, v: Vector, tau: Vector) -> list[Scalar]:
    """Return a = M(q)⁻¹ (tau - C(q, v) v - g(q)) in O(n).

    With U = Iᴬ s, D = sᵀ U + rotor and u = tau - sᵀ p, a joint passes its parent the inertia
    Iᴬ - U Uᵀ / D and the bias force p + U u / D, and accelerates by (u - Uᵀ A) / D.

    A joint of several coordinates is eliminated one coordinate at a time, which needs no matrix
    inverse. Mimic joints break the recursion: `forward_dynamics` serves those too.
    """
    if mechanism.is_coupled:
        raise ValueError("ABA cannot couple mimic joints: use forward_dynamics")
    bodies = mechanism.bodies

    # Pass 1, outward: velocities, and the accelerations c and forces p that they cause.
    X_PB = local_poses(mechanism, q)
    V = velocities(mechanism, X_PB, v)
    c = [V[i].cross(body.motion(v)) for i, body in enumerate(bodies)]
    p = [V[i].cross_force(body.inertia @ V[i]) for i, body in enumerate(bodies)]

    # Pass 2, inward: each subtree as its parent feels it through a free joint.
    IA = [ArticulatedInertia.of(body.inertia) for body in bodies]
    U_over_D: dict[int, Force] = {}
    u_over_D: dict[int, Scalar] = {}
    for i, body in mechanism.inward():
        for k, s in reversed(body.subspace()):
            U = IA[i] @ s
            inverse_D = 1 / (s.dot(U) + mechanism.rotor_inertia[k])
            u = tau[k] - s.dot(p[i])
            U_over_D[k], u_over_D[k] = U * inverse_D, u * inverse_D
            IA[i] = IA[i].minus_outer(U, U_over_D[k])
            p[i] += U_over_D[k] * u
        if body.parent != WORLD:
            IA[body.parent] += IA[i].to_parent(X_PB[i])
            p[body.parent] += X_PB[i].force_to_parent(p[i] + IA[i] @ c[i])

    # Pass 3, outward: accelerations.
    A = {WORLD: upward_acceleration(mechanism)}
    a: list[Scalar] = [0] * mechanism.nv
    for i, body in enumerate(bodies):
        A[i] = X_PB[i].motion_to_child(A[body.parent]) + c[i]
        for k, s in body.subspace():
            a[k] = u_over_D[k] - A[i].dot(U_over_D[k])
            A[i] += s * a[k]
    return a
