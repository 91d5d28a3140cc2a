"""The fastest speed along a path under linear bounds, by toppra's reachability analysis."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import toppra
from toppra.constraint.linear_constraint import LinearConstraint, canlinear_colloc_to_interpolate

from robot_dynamics.arrays import Array


@dataclass(frozen=True, eq=False)
class PathBounds:
    """|a s̈ + b ṡ² + c| ≤ 1 for each column, and ṡ² ≤ top, at each point of a grid."""

    a: Array
    b: Array
    c: Array
    top: Array


class _Constraint(LinearConstraint):
    def __init__(self, bounds: PathBounds) -> None:
        super().__init__()
        self.bounds, self.dof, self.identical = bounds, 1, True

    def compute_constraint_params(self, path: Any, gridpoints: Array) -> Any:
        a, b, c, top = self.bounds.a, self.bounds.b, self.bounds.c, self.bounds.top
        both_sides = np.vstack([np.eye(a.shape[1]), -np.eye(a.shape[1])])
        # Bounds hold at both ends of each interval, not only at its start.
        held = canlinear_colloc_to_interpolate(
            a, b, c, both_sides, np.ones(len(both_sides)), None, None, gridpoints, identical=True
        )
        return (*held[:5], None, np.column_stack([np.zeros(len(top)), top]))


def squared_speeds(grid: Array, bounds: PathBounds) -> Array | None:
    """Return ṡ² at each point, from rest to rest, or None if no timing keeps to the bounds."""
    # The bounds already describe the path. toppra needs one only for its interval.
    interval = toppra.SplineInterpolator(grid[[0, -1]], [[0.0], [1.0]])
    # Its tolerances are absolute, so time is scaled to bring ṡ² near 1. Should rounding still
    # defeat it, another scale rounds differently.
    pulls = np.maximum(np.abs(bounds.b), np.abs(bounds.a) / grid[-1]).max(axis=1)
    typical = 1 / np.median(np.maximum(pulls, 1 / bounds.top))
    for scale in typical * np.array([1, 7, 50, 0.13]):
        top = np.minimum(bounds.top, 1e4 * typical) / scale
        scaled = _Constraint(PathBounds(bounds.a * scale, bounds.b * scale, bounds.c, top))
        solver = toppra.algorithm.TOPPRA([scaled], interval, grid, "seidel")
        _, speeds, _ = solver.compute_parameterization(0, 0)
        if speeds is not None and np.isfinite(speeds).all() and (speeds[1:] + speeds[:-1]).all():
            return np.asarray(speeds**2 * scale)
    return None
