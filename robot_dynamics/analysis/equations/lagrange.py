"""The equations of motion from the energies: d/dt ∂L/∂v - ∂L/∂q = tau, with L = T - U.

This shares no step with Newton-Euler. It needs only each body's homogeneous transform X(q).
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from robot_dynamics.analysis.equations.series import Algebra, Series
from robot_dynamics.featherstone.mechanism import Body, Mechanism
from robot_dynamics.featherstone.spatial import SpatialInertia
from robot_dynamics.model.tree import WORLD


def _matrix(rows: Any) -> Any:
    return np.array([list(row) for row in rows], dtype=object)


def _transform(body: Body, q: Series) -> Any:
    """Return X_PB. The joint's part is the exponential of its twist S."""
    position = q * body.multiplier + body.offset
    x, y, z = body.axis
    X_PJ = _matrix(
        [*([*r, p] for r, p in zip(body.X_PJ.R, body.X_PJ.p, strict=True)), [0, 0, 0, 1]]
    )
    if body.kind == "prismatic":
        S = _matrix([[0, 0, 0, x], [0, 0, 0, y], [0, 0, 0, z], [0] * 4])
        return X_PJ + X_PJ @ S * position
    S = _matrix([[0, -z, y, 0], [z, 0, -x, 0], [-y, x, 0, 0], [0] * 4])
    return X_PJ + X_PJ @ S * position.sin() + X_PJ @ S @ S * (1 - position.cos())


def _pseudo_inertia(inertia: SpatialInertia) -> Any:
    """Return P = ∫ r rᵀ dm, with r homogeneous."""
    tensor = _matrix(inertia.I)
    second = np.eye(3, dtype=object) * (tensor.trace() * 0.5) - tensor
    return _matrix(
        [*([*r, h] for r, h in zip(second, inertia.h, strict=True)), [*inertia.h, inertia.m]]
    )


def lagrange(
    algebra: Algebra, mechanism: Mechanism, q: Sequence[Any], v: Sequence[Any]
) -> list[Series]:
    """Return M and C row by row, then g, T and U, for symbols q and v.

    T = ½ Σ tr(X' P X'ᵀ) gives M, and Lagrange's equation gives C as M's Christoffel symbols:
    Cᵢⱼ = ½ Σₖ (∂Mᵢⱼ/∂qₖ + ∂Mᵢₖ/∂qⱼ - ∂Mⱼₖ/∂qᵢ) vₖ, and g = ∂U/∂q.
    """
    n, zero = range(len(q)), algebra.series(0)
    M = [[zero + (mechanism.rotor_inertia[i] if i == j else 0) for j in n] for i in n]
    U = zero
    X_WB = {WORLD: np.eye(4, dtype=object)}
    for index, body in enumerate(mechanism.bodies):
        X_WB[index] = X_WB[body.parent] @ _transform(body, algebra.series(q[body.q_index]))
        X, P = X_WB[index][:3], _pseudo_inertia(body.inertia)
        U -= sum(g * moment for g, moment in zip(mechanism.gravity, X @ P[:, 3], strict=True))
        movers = sorted({carrier.v_index for _, carrier in mechanism.path_to_world(index)})
        dX = {i: _matrix([(zero + x).derivative(q[i]) for x in row] for row in X) for i in movers}
        for i in movers:
            weighted = dX[i] @ P
            for j in movers[movers.index(i) :]:
                M[i][j] = M[j][i] = M[i][j] + (weighted * dX[j]).sum()

    rates = [algebra.series(symbol) for symbol in v]
    dM = {(i, j, k): M[i][j].derivative(q[k]) for i, j, k in product(n, n, n)}
    C = [
        sum(((dM[i, j, k] + dM[i, k, j] - dM[j, k, i]) * rates[k] * 0.5 for k in n), zero)
        for i, j in product(n, n)
    ]
    T = sum((M[i][j] * rates[i] * rates[j] * 0.5 for i, j in product(n, n)), zero)
    return [*(x for row in M for x in row), *C, *(U.derivative(symbol) for symbol in q), T, U]
