"""The generalised momentum, and the part of its rate that comes from motion alone."""

from __future__ import annotations

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.kinematics import local_poses, velocities
from robot_dynamics.featherstone.mechanism import Mechanism, Vector
from robot_dynamics.model.tree import WORLD


def momentum(mechanism: Mechanism, q: Vector, v: Vector) -> tuple[list[Scalar], list[Scalar]]:
    """Return p = M(q) v and C(q, v)ᵀ v, with which dp/dt = tau - g(q) + Cᵀ v.

    With h the spatial momentum of a joint's subtree, they are Sᵀ h and (V × S)ᵀ h.
    """
    X_PB = local_poses(mechanism, q)
    V = velocities(mechanism, X_PB, v)
    h = [body.inertia @ V[i] for i, body in enumerate(mechanism.bodies)]
    p = [rotor * speed for rotor, speed in zip(mechanism.rotor_inertia, v, strict=True)]
    drift: list[Scalar] = [0] * mechanism.nv
    for i, body in mechanism.inward():
        for k, s in body.subspace():
            p[k] += s.dot(h[i])
            drift[k] += V[i].cross(s).dot(h[i])
        if body.parent != WORLD:
            h[body.parent] += X_PB[i].force_to_parent(h[i])
    return p, drift
