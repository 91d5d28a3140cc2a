"""Derivatives of inverse dynamics, by differentiating its traced program.

Unlike the other algorithms these need traced q and v. A derivative by q is taken along the
velocity coordinates, so it has nv columns on a floating base too.
"""

from __future__ import annotations

from collections.abc import Iterable

from robot_dynamics.compiler.differentiate import derivatives
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.configuration import configuration_rate
from robot_dynamics.featherstone.crba import crba
from robot_dynamics.featherstone.factorisation import unit_vectors
from robot_dynamics.featherstone.mechanism import Matrix, Mechanism, Vector
from robot_dynamics.featherstone.rnea import rnea


def _along(
    mechanism: Mechanism, q: Vector, v: Vector, a: Vector, steps: Iterable[Vector]
) -> Matrix:
    n = mechanism.nv
    directions = ([*configuration_rate(mechanism, q, step[:n]), *step[n:]] for step in steps)
    return derivatives(rnea(mechanism, q, v, a), [*q, *v], directions)


def rnea_differential(
    mechanism: Mechanism, q: Vector, v: Vector, a: Vector, step: Vector
) -> list[Scalar]:
    """Return (dtau/dq) δq + (dtau/dv) δv in O(n), for step = (δq, δv)."""
    return _along(mechanism, q, v, a, [step])[0]


def rnea_derivatives(
    mechanism: Mechanism, q: Vector, v: Vector, a: Vector
) -> tuple[Matrix, Matrix, Matrix]:
    """Return dtau/dq, dtau/dv and dtau/da, which is M."""
    n = mechanism.nv
    rows = list(zip(*_along(mechanism, q, v, a, unit_vectors(2 * n)), strict=True))
    return [list(row[:n]) for row in rows], [list(row[n:]) for row in rows], crba(mechanism, q)
