"""The mass matrix by the composite-rigid-body algorithm (Featherstone, chapter 6)."""

from __future__ import annotations

from robot_dynamics.featherstone.kinematics import local_poses
from robot_dynamics.featherstone.mechanism import Matrix, Mechanism, Vector
from robot_dynamics.model.tree import WORLD


def crba(mechanism: Mechanism, q: Vector) -> Matrix:
    """Return M(q), nv by nv: Mᵢⱼ = sⱼᵀ Iᶜᵢ sᵢ, where joint j carries joint i.

    Iᶜᵢ is the inertia of all that joint i carries. Mimics add into their leader's entries.
    """
    X_PB = local_poses(mechanism, q)
    composite = [body.inertia for body in mechanism.bodies]
    M: Matrix = [[0] * mechanism.nv for _ in range(mechanism.nv)]
    for i, body in mechanism.inward():
        for k, s in body.subspace():
            # The force that accelerates this subtree along s, as each joint below it feels it.
            F = composite[i] @ s
            for j, carrier in mechanism.path_to_world(i):
                for m, t in carrier.subspace():
                    if j != i or m <= k:
                        entry = t.dot(F)
                        M[k][m] += entry if (j, m) == (i, k) or m != k else 2 * entry
                        M[m][k] = M[k][m]
                F = X_PB[j].force_to_parent(F)
        if body.parent != WORLD:
            composite[body.parent] += composite[i].to_parent(X_PB[i])
    for k, rotor in enumerate(mechanism.rotor_inertia):
        M[k][k] += rotor
    return M
