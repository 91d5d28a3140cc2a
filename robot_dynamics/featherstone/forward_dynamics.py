"""Forward dynamics of any mechanism, and the inverse mass matrix."""

from __future__ import annotations

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.aba import aba
from robot_dynamics.featherstone.crba import crba
from robot_dynamics.featherstone.factorisation import factorise, unit_vectors
from robot_dynamics.featherstone.mechanism import Matrix, Mechanism, Vector
from robot_dynamics.featherstone.rnea import rnea


def forward_dynamics(mechanism: Mechanism, q: Vector, v: Vector, tau: Vector) -> list[Scalar]:
    """Return a = M⁻¹ (tau - C v - g): by ABA, or with mimic joints by factorising M."""
    if not mechanism.is_coupled:
        return aba(mechanism, q, v, tau)
    bias = rnea(mechanism, q, v, [0] * mechanism.nv)
    return factorise(crba(mechanism, q)).solve([t - b for t, b in zip(tau, bias, strict=True)])


def inverse_mass_matrix(mechanism: Mechanism, q: Vector) -> Matrix:
    """Return M(q)⁻¹, exactly symmetric."""
    n = mechanism.nv
    factors = factorise(crba(mechanism, q))
    columns = [factors.solve(unit) for unit in unit_vectors(n)]
    return [[columns[max(i, j)][min(i, j)] for j in range(n)] for i in range(n)]
