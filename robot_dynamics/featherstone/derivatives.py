"""Derivatives of inverse and forward dynamics.

A derivative by q is taken along the velocity coordinates, so it has nv columns on a floating base
too.
"""

from __future__ import annotations

from robot_dynamics.compiler.differentiate import derivatives
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.configuration import configuration_rate
from robot_dynamics.featherstone.crba import crba
from robot_dynamics.featherstone.factorisation import factorise
from robot_dynamics.featherstone.forward_dynamics import inverse_mass_matrix
from robot_dynamics.featherstone.kinematics import (
    accelerations,
    local_poses,
    upward_acceleration,
    velocities,
)
from robot_dynamics.featherstone.mechanism import Matrix, Mechanism, Vector
from robot_dynamics.featherstone.rnea import rnea
from robot_dynamics.featherstone.spatial import Force, Motion
from robot_dynamics.model.tree import WORLD


def rnea_derivatives(
    mechanism: Mechanism, q: Vector, v: Vector, a: Vector
) -> tuple[Matrix, Matrix, Matrix]:
    """Return dtau/dq, dtau/dv and dtau/da, which is M.

    Seen from a frame that it carries along, a step of q or v along an axis s changes the motion of
    every body beyond by one δV and one δA. The force f on a subtree of those bodies changes by
    δf = I δA + B δV, with B δV = İ δV + δV ×* h. The inertia I, its rate İ and the momentum h add
    up over the subtree, so the walk is that of `crba`.
    """
    bodies, n = mechanism.bodies, mechanism.nv
    X_PB = local_poses(mechanism, q)
    V = velocities(mechanism, X_PB, v)
    A = accelerations(mechanism, X_PB, V, v, a, upward_acceleration(mechanism))
    inertia = [body.inertia for body in bodies]
    inertia_rate = [body.inertia.rate(V[i]) for i, body in enumerate(bodies)]
    h = [body.inertia @ V[i] for i, body in enumerate(bodies)]
    f = [body.inertia @ A[i] + V[i].cross_force(h[i]) for i, body in enumerate(bodies)]

    def changes(i: int, s: Motion) -> list[tuple[Motion, Motion]]:
        """Return (δV, δA) for a unit step of q along an axis of body i, then for one of v."""
        V_P, A_P = (X_PB[i].motion_to_child(x[bodies[i].parent]) for x in (V, A))
        s_rate = V_P.cross(s)
        return [(s_rate, A_P.cross(s) + V_P.cross(s_rate)), (s, s_rate + V[i].cross(s))]

    steps = [[changes(i, s) for _, s in body.subspace()] for i, body in enumerate(bodies)]
    slopes: list[Matrix] = [[[0] * n for _ in range(n)] for _ in "qv"]
    for i, body in mechanism.inward():
        for (k, s), own in zip(body.subspace(), steps[i], strict=True):
            # Row k: a step at this joint or below changes tau[k] by (I s) · δA + (Bᵀ s) · δV.
            I_s = inertia[i] @ s
            Bt_s = Force(angular=(inertia_rate[i] @ s - s.cross_force(h[i])).angular)
            # Column k: the joints below feel δf, and a step of q also turns f as they see it.
            df = [inertia[i] @ dA + inertia_rate[i] @ dV + dV.cross_force(h[i]) for dV, dA in own]
            df[0] += s.cross_force(f[i])
            for j, carrier in mechanism.path_to_world(i):
                for (m, t), theirs in zip(carrier.subspace(), steps[j], strict=True):
                    for slope, (dV, dA), force in zip(slopes, theirs, df, strict=True):
                        slope[k][m] += dA.dot(I_s) + dV.dot(Bt_s)
                        if j != i:
                            slope[m][k] += t.dot(force)
                I_s, Bt_s, *df = map(X_PB[j].force_to_parent, (I_s, Bt_s, *df))
        if body.parent != WORLD:
            inertia[body.parent] += inertia[i].to_parent(X_PB[i])
            inertia_rate[body.parent] += inertia_rate[i].to_parent(X_PB[i])
            h[body.parent] += X_PB[i].force_to_parent(h[i])
            f[body.parent] += X_PB[i].force_to_parent(f[i])
    return slopes[0], slopes[1], crba(mechanism, q)


def forward_dynamics_derivatives(
    mechanism: Mechanism, q: Vector, v: Vector, tau: Vector
) -> tuple[Matrix, Matrix, Matrix]:
    """Return da/dq, da/dv and da/dtau, which is M⁻¹.

    Differentiating tau = rnea(q, v, a(q, v, tau)) gives da/dx = -M⁻¹ dtau/dx.
    """
    factors = factorise(crba(mechanism, q))
    bias = rnea(mechanism, q, v, [0] * mechanism.nv)
    a = factors.solve([t - b for t, b in zip(tau, bias, strict=True)])

    def solved(slope: Matrix) -> Matrix:
        columns = [factors.solve(column) for column in zip(*slope, strict=True)]
        return [[-x for x in row] for row in zip(*columns, strict=True)]

    by_q, by_v, _ = rnea_derivatives(mechanism, q, v, a)
    return solved(by_q), solved(by_v), inverse_mass_matrix(mechanism, q)


def rnea_differential(
    mechanism: Mechanism, q: Vector, v: Vector, a: Vector, step: Vector
) -> list[Scalar]:
    """Return (dtau/dq) δq + (dtau/dv) δv in O(n), for step = (δq, δv). q and v must be traced."""
    n = mechanism.nv
    direction = [*configuration_rate(mechanism, q, step[:n]), *step[n:]]
    return derivatives(rnea(mechanism, q, v, a), [*q, *v], [direction])[0]
