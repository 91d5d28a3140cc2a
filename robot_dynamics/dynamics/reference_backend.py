"""Our Featherstone as it is written, on plain floats."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics import manifold
from robot_dynamics.dynamics.operations import OPERATIONS, Arrays, row_by_row
from robot_dynamics.featherstone.frames import frame_of
from robot_dynamics.featherstone.mechanism import mechanism_of
from robot_dynamics.model.model import Model


class ReferenceBackend:
    """Needs no compiler, and traces nothing."""

    def __init__(self, model: Model) -> None:
        self._model, self._mechanism = model, mechanism_of(model)

    def with_model(self, model: Model) -> ReferenceBackend:
        """Return this back end for another model."""
        return ReferenceBackend(model)

    def evaluate(self, name: str, frame: str | None, arrays: Arrays, rows: int | None) -> Any:
        """Return the result for checked arrays: one state, or a batch of `rows`."""
        source = OPERATIONS[name].source
        if source is None:
            return manifold.difference(self._model, *arrays)
        constants = [] if frame is None else [frame_of(self._model, frame)]

        def single(*vectors: Array) -> Any:
            try:
                values = source(self._mechanism, *(x.tolist() for x in vectors), *constants)
            except ZeroDivisionError:  # a singular state, where machine code gives NaN too
                unknown = ([math.nan] * len(x) for x in vectors)
                values = np.full_like(source(self._mechanism, *unknown, *constants), np.nan, float)
            if name.endswith("_derivatives"):
                return tuple(np.array(part, dtype=np.float64) for part in values)
            return float(values) if np.ndim(values) == 0 else np.array(values, dtype=np.float64)

        return row_by_row(single, arrays, rows)

    def shortcut(
        self, name: str, frame: str | None, otherwise: Callable[..., Any]
    ) -> Callable[..., Any]:
        """Return `otherwise`: this back end has no quicker way in."""
        return otherwise
