"""Our Featherstone, compiled."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.graph import OverBudget
from robot_dynamics.dynamics import manifold
from robot_dynamics.dynamics.kernels import Kernels
from robot_dynamics.dynamics.large_robots import ByColumns
from robot_dynamics.dynamics.operations import OPERATIONS, Arrays, row_by_row
from robot_dynamics.errors import RobotDynamicsWarning
from robot_dynamics.featherstone.mechanism import Mechanism, Vector, tunable_values
from robot_dynamics.model.model import Model


def _difference(_: Mechanism, q0: Vector, q1: Vector) -> Vector:
    """Return `manifold.difference` where no joint floats."""
    return [end - start for start, end in zip(q0, q1, strict=True)]


class FeatherstoneBackend:
    """Runs each operation as a kernel, or from O(n) kernels where its own would be too large."""

    def __init__(self, model: Model, tunable: bool) -> None:
        self._kernels = Kernels(model, tunable)
        self._too_large: set[str] = set()
        self._adopt(model)

    def _adopt(self, model: Model) -> None:
        self._model = model
        self._bound = (np.array(tunable_values(model)),) if self._kernels.tunable else ()

    def with_model(self, model: Model) -> FeatherstoneBackend:
        """Return this back end for a model with the same kinematics."""
        if not self._kernels.tunable:
            return type(self)(model, False)
        other = copy.copy(self)
        other._adopt(model)
        return other

    def evaluate(self, name: str, frame: str | None, arrays: Arrays, rows: int | None) -> Any:
        """Return the result for checked arrays: one state, or a batch of `rows`."""
        if name == "difference":
            return manifold.difference(self._model, *arrays)
        if name not in self._too_large:
            try:
                return self._kernels.operation(name, frame).evaluate([*arrays, *self._bound], rows)
            except OverBudget:
                self._too_large.add(name)
                # Its parts may still fit, and then NumPy's products lose little. They warn if not.
                if name != "forward_dynamics_derivatives":
                    warnings.warn(
                        f"{name} of robot '{self._model.name}' is too large to compile as one "
                        "kernel, so it is put together from smaller ones: as exact, but slower",
                        RobotDynamicsWarning,
                        stacklevel=4,
                    )
        if name == "forward_dynamics_derivatives":
            return self._forward_dynamics_derivatives(arrays, rows)
        by_columns = ByColumns(self._model, self._kernels, self._bound)
        return row_by_row(getattr(by_columns, name), arrays, rows)

    def _forward_dynamics_derivatives(
        self, arrays: Arrays, rows: int | None
    ) -> tuple[Array, Array, Array]:
        """Return da/dx = -M⁻¹ dtau/dx from three other operations."""
        q, v, _ = arrays
        evaluate = partial(self.evaluate, frame=None, rows=rows)
        a = evaluate("forward_dynamics", arrays=arrays)
        dtau_dq, dtau_dv, _ = evaluate("inverse_dynamics_derivatives", arrays=[q, v, a])
        inverse = evaluate("inverse_mass_matrix", arrays=[q])
        negated = -inverse
        return negated @ dtau_dq, negated @ dtau_dv, inverse

    def shortcut(
        self, name: str, frame: str | None, otherwise: Callable[..., Any]
    ) -> Callable[..., Any]:
        """Return the kernel's own entry point, which leaves unusual calls to `otherwise`."""
        if name == "difference" and self._model.nq == self._model.nv:
            kernel = self._kernels.of(_difference, dict(OPERATIONS[name].inputs(self._model)))
            return kernel.function(otherwise, self._bound)
        if OPERATIONS[name].source is None or name in self._too_large:
            return otherwise
        return self._kernels.operation(name, frame).function(otherwise, self._bound)
