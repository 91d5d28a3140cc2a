"""Matrices of robots so large that a kernel for the whole matrix would take too long to compile.

Each column is one O(n) kernel's answer to a unit vector, and the columns run as one batch.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.dynamics.kernels import Kernels
from robot_dynamics.featherstone.coriolis import coriolis_product
from robot_dynamics.featherstone.derivatives import rnea_differential
from robot_dynamics.featherstone.mechanism import Mechanism, Vector
from robot_dynamics.featherstone.rnea import rnea
from robot_dynamics.featherstone.vectors import Vec3
from robot_dynamics.model.model import Model, tree_of


def _mass_product(mechanism: Mechanism, q: Vector, a: Vector) -> list[Scalar]:
    return rnea(replace(mechanism, gravity=Vec3()), q, [0] * mechanism.nv, a)


def _regressor_product(
    mechanism: Mechanism, q: Vector, v: Vector, a: Vector, v_ref: Vector, inertias: Vector
) -> list[Scalar]:
    rest = [0] * mechanism.nv
    loaded = mechanism.with_parameters([*inertias, *mechanism.gravity, *rest])
    terms = zip(rnea(loaded, q, rest, a), coriolis_product(loaded, q, v, v_ref), strict=True)
    return [x + y for x, y in terms]


@dataclass(frozen=True)
class ByColumns:
    """The operations that can pass the budget, each for one state."""

    model: Model
    kernels: Kernels
    bound: tuple[Array, ...]

    def _matrix(self, product: Callable[..., Any], columns: int, *state: Array) -> Array:
        inputs = {f"x{k}": len(x) for k, x in enumerate(state)} | {"direction": columns}
        kernel = self.kernels.of(product, inputs)
        return np.ascontiguousarray(kernel(*state, np.eye(columns, dtype=bool), *self.bound).T)

    def mass_matrix(self, q: Array) -> Array:
        """Return M(q)."""
        M = self._matrix(_mass_product, self.model.nv, q)
        return np.asarray((M + M.T) / 2)

    def _solve(self, q: Array, right: Array) -> Array:
        try:
            return np.asarray(np.linalg.solve(self.mass_matrix(q), right), dtype=np.float64)
        except np.linalg.LinAlgError:
            return np.full_like(right, np.nan)

    def inverse_mass_matrix(self, q: Array) -> Array:
        """Return M(q)⁻¹."""
        return self._solve(q, np.eye(self.model.nv))

    def forward_dynamics(self, q: Array, v: Array, tau: Array) -> Array:
        """Return M⁻¹ (tau - C v - g)."""
        bias = self.kernels.operation("inverse_dynamics")(q, v, np.zeros_like(v), *self.bound)
        return self._solve(q, tau - bias)

    def coriolis_matrix(self, q: Array, v: Array) -> Array:
        """Return C(q, v)."""
        return self._matrix(coriolis_product, self.model.nv, q, v)

    def inverse_dynamics_derivatives(self, q: Array, v: Array, a: Array) -> tuple[Array, ...]:
        """Return dtau/dq, dtau/dv and dtau/da."""
        n = self.model.nv
        both = self._matrix(rnea_differential, 2 * n, q, v, a)
        return both[:, :n].copy(), both[:, n:].copy(), self.mass_matrix(q)

    def regressor(self, q: Array, v: Array, a: Array, v_ref: Array) -> Array:
        """Return Y(q, v, a, v_ref)."""
        return self._matrix(
            _regressor_product, 10 * len(tree_of(self.model).bodies), q, v, a, v_ref
        )
