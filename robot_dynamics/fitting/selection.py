"""Which optional terms a log supports, by cross-validation.

Each quarter of the log is predicted from the other three. With e_j the weighted squared error of
joint j over all four, a term stays only if leaving it out raises sum_j log(e_j) clearly.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.fitting.least_squares import reweighted
from robot_dynamics.fitting.regression import Regression
from robot_dynamics.fitting.unknowns import Unknown, slices

_STRETCHES = 12
_MAX_ITERATIONS = 4
_MIN_IMPROVEMENT = 0.06
"""About 3% of one joint's RMS error."""
_OFFSET_BESIDE_PAYLOAD = 5
_CHANCE_IMPROVEMENT = 30
"""Over the number of spans, this is more than noise alone gains in a short log."""
_MIN_RELATIVE_ERROR = 1e-3
"""The share of a joint's effort below which an error is not worth another term."""


def quarters(count: int) -> NDArray[np.intp]:
    """Return 0 to 3 for each span, in whole stretches: a neighbour is no independent test."""
    return np.arange(count) * _STRETCHES // count % 4


def _solution(G: Array, used: NDArray[np.intp]) -> Array:
    """Return the [z, -1] that minimises [z, -1] G [z, -1] + |z|², where only `used` are not 0."""
    z = np.append(np.zeros(len(G) - 1), -1.0)
    z[used] = np.linalg.solve(G[np.ix_(used, used)] + np.eye(len(used)), G[used, -1])
    return z


def _bounds(G: Array, places: Mapping[Unknown, slice], used: NDArray[np.intp]) -> Array:
    """Return a term to add to G, which holds at 0 whatever would be physically impossible.

    Else a negative inertia would stand in for a spring. This is far quicker than the exact minimum.
    """
    penalty, stiffness = np.zeros(G.shape), 100 * np.diag(G).max()
    for _ in range(_MAX_ITERATIONS):
        z, cuts = _solution(G + penalty, used), []
        for unknown, at in places.items():
            sizes, axes = np.linalg.eigh(unknown.base + unknown.basis.T @ z[at])
            for axis in axes.T[sizes < -1e-3]:
                cuts.append(cut := np.zeros(len(G)))
                cut[at], cut[-1] = unknown.basis @ axis @ axis, -axis @ unknown.base @ axis
        if not cuts:
            break
        penalty += stiffness * np.transpose(cuts) @ cuts
    return penalty


def supported(
    equations: Regression, unknowns: Sequence[Unknown], optional: Sequence[Unknown]
) -> list[Unknown]:
    """Return the unknowns without those of the `optional` ones that predict nothing unseen."""
    about, weights = reweighted(equations, unknowns)
    floor = ((_MIN_RELATIVE_ERROR * weights) ** 2).sum(axis=0) * (about.measured**2).mean(
        axis=0
    ) + 1e-12
    # The last column is the right-hand side, so that [z, -1] G [z, -1] is a squared error.
    rows = np.dstack([about.A, about.measured - about.described]) * weights[:, :, None]
    parts = [rows[quarters(len(rows)) == k].swapaxes(0, 1) for k in range(4)]
    tested = [part.swapaxes(1, 2) @ part for part in parts]
    trained = [(sum(tested) - own).sum(axis=0) for own in tested]
    places = dict(zip(unknowns, slices(unknowns), strict=True))

    def error(kept: Sequence[Unknown]) -> float:
        used = np.r_[tuple(places[unknown] for unknown in kept)]
        bounds = _bounds(np.sum(trained, axis=0) / 3, {u: places[u] for u in kept}, used)
        solutions = (_solution(train + bounds, used) for train in trained)
        errors = sum(test @ z @ z for test, z in zip(tested, solutions, strict=True))
        return float(np.log(floor + errors).sum())

    least = dict.fromkeys(optional, max(_MIN_IMPROVEMENT, _CHANCE_IMPROVEMENT / len(rows)))
    if any(unknown.kind == "payload" for unknown in unknowns):
        # Over a short travel an offset looks much like a weight, and would spoil the weighing.
        least |= {u: _OFFSET_BESIDE_PAYLOAD * least[u] for u in optional if u.kind == "offset"}
    kept = list(unknowns)
    while candidates := [unknown for unknown in kept if unknown in optional]:
        whole = error(kept)
        losses = {u: error([other for other in kept if other is not u]) - whole for u in candidates}
        weak = sorted((u for u in candidates if losses[u] <= least[u]), key=losses.__getitem__)
        if not weak:
            break
        # Two terms may each stand in for the other, so each is tried again as its turn comes.
        for unknown in weak:
            without = [other for other in kept if other is not unknown]
            if (less := error(without)) <= whole + least[unknown]:
                kept, whole = without, less
    return kept
