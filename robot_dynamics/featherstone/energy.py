"""Kinetic and potential energy."""

from __future__ import annotations

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.centroidal import total_inertia
from robot_dynamics.featherstone.kinematics import local_poses, velocities
from robot_dynamics.featherstone.mechanism import Mechanism, Vector


def kinetic_energy(mechanism: Mechanism, q: Vector, v: Vector) -> Scalar:
    """Return T = ½ vᵀ M v, as the sum of ½ V · I V over the bodies, and the rotors' share."""
    V = velocities(mechanism, local_poses(mechanism, q), v)
    bodies = sum(V[i].dot(body.inertia @ V[i]) for i, body in enumerate(mechanism.bodies))
    rotors = sum(rotor * x * x for rotor, x in zip(mechanism.rotor_inertia, v, strict=True))
    return (bodies + rotors) / 2


def potential_energy(mechanism: Mechanism, q: Vector) -> Scalar:
    """Return U = -Σ mᵢ g · cᵢ over the moving bodies, which is zero at the world's origin."""
    return -mechanism.gravity.dot(total_inertia(mechanism, local_poses(mechanism, q)).h)
