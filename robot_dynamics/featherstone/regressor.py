"""The dynamics as a linear function of the bodies' inertial parameters."""

from __future__ import annotations

from robot_dynamics.featherstone.coriolis import body_force
from robot_dynamics.featherstone.factorisation import unit_vectors
from robot_dynamics.featherstone.kinematics import (
    accelerations,
    local_poses,
    upward_acceleration,
    velocities,
)
from robot_dynamics.featherstone.mechanism import Matrix, Mechanism, Vector
from robot_dynamics.featherstone.spatial import SpatialInertia

_UNIT_INERTIAS = [SpatialInertia.of(unit) for unit in unit_vectors(10)]


def regressor(mechanism: Mechanism, q: Vector, v: Vector, a: Vector, v_ref: Vector) -> Matrix:
    """Return Slotine and Li's Y, with Y π = M(q) a + C(q, v) v_ref + g(q), rotors aside.

    π holds ten parameters for each body. With v_ref = v, Y π is inverse dynamics.
    """
    X_PB = local_poses(mechanism, q)
    V, W = velocities(mechanism, X_PB, v), velocities(mechanism, X_PB, v_ref)
    A = accelerations(mechanism, X_PB, V, v_ref, a, upward_acceleration(mechanism))
    Y: Matrix = [[0] * (10 * len(mechanism.bodies)) for _ in range(mechanism.nv)]
    for i in range(len(mechanism.bodies)):
        for column, unit in enumerate(_UNIT_INERTIAS, 10 * i):
            f = body_force(unit, V[i], W[i], A[i])
            for j, carrier in mechanism.path_to_world(i):
                for k, s in carrier.subspace():
                    Y[k][column] += s.dot(f)
                f = X_PB[j].force_to_parent(f)
    return Y
