"""The Coriolis matrix in Christoffel form, for which dM/dt - 2 C is skew-symmetric.

It comes from Newton-Euler with a second velocity w, as Niemeyer and Slotine (1991) ran it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.factorisation import unit_vectors
from robot_dynamics.featherstone.kinematics import accelerations, local_poses, velocities
from robot_dynamics.featherstone.mechanism import Matrix, Mechanism, Vector
from robot_dynamics.featherstone.rnea import joint_efforts
from robot_dynamics.featherstone.spatial import Force, Motion, SpatialInertia, Transform


def body_force(inertia: SpatialInertia, V: Motion, W: Motion, A: Motion) -> Force:
    """Return I A + ½ (V ×* I W + W ×* I V + I (W × V)). With W = V this is Newton-Euler's."""
    gyroscopic = V.cross_force(inertia @ W) + W.cross_force(inertia @ V)
    return inertia @ (A + W.cross(V) * 0.5) + gyroscopic * 0.5


def _product(
    mechanism: Mechanism, X_PB: Sequence[Transform], V: Mapping[int, Motion], w: Vector
) -> list[Scalar]:
    W = velocities(mechanism, X_PB, w)
    A = accelerations(mechanism, X_PB, V, w, [0] * mechanism.nv, Motion())
    forces = [body_force(body.inertia, V[i], W[i], A[i]) for i, body in enumerate(mechanism.bodies)]
    return joint_efforts(mechanism, X_PB, forces)


def coriolis_product(mechanism: Mechanism, q: Vector, v: Vector, w: Vector) -> list[Scalar]:
    """Return C(q, v) w in O(n)."""
    X_PB = local_poses(mechanism, q)
    return _product(mechanism, X_PB, velocities(mechanism, X_PB, v), w)


def coriolis_matrix(mechanism: Mechanism, q: Vector, v: Vector) -> Matrix:
    """Return C(q, v), nv by nv, whose column k is C(q, v) eₖ."""
    X_PB = local_poses(mechanism, q)
    V = velocities(mechanism, X_PB, v)
    columns = [_product(mechanism, X_PB, V, w) for w in unit_vectors(mechanism.nv)]
    return [list(row) for row in zip(*columns, strict=True)]
