"""Derivatives of samples at any times, from a least-squares quintic spline.

The samples are cut into runs of one length, and knots lie between runs. Gaps in time then leave no
piece undetermined, and the work on the samples is products of small matrices of one shape.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robot_dynamics.arrays import Array
from robot_dynamics.trajectory.smoothers import DEGREE, Orders, Results

_TERMS = DEGREE + 1
_SAMPLES_AT_ONCE = 2**15


def _basis(edges: Array) -> Array:
    """Return each piece's B-splines as polynomials on [0, 1], indexed by piece, spline and power.

    This is the Cox-de Boor recursion, on coefficients in place of values.
    """
    widths = np.diff(edges)
    padded = np.concatenate([edges[:1].repeat(DEGREE), edges, edges[-1:].repeat(DEGREE)])
    knots = (sliding_window_view(padded, len(widths)) - edges[:-1]) / widths
    splines = np.ones((1, 1, len(widths)))
    for count in range(1, _TERMS):
        low, high = knots[_TERMS - count : _TERMS, None], knots[_TERMS : _TERMS + count, None]
        share = splines / (high - low)
        splines = np.zeros((count + 1, count + 1, len(widths)))
        splines[:-1, :-1] = high * share
        splines[:-1, 1:] -= share
        splines[1:, :-1] -= low * share
        splines[1:, 1:] += share
    return np.ascontiguousarray(splines.transpose(2, 0, 1))


class _Runs:
    """Times in runs of `length`, and the spline's piece that each run lies in."""

    def __init__(self, t: Array, length: int) -> None:
        self.t, self.length, self.count = t, length, -(-len(t) // length)
        # The end pieces take two runs or more, since they have data on one side only.
        pieces = max(1, min(len(t) // length - 2, len(t) // 2 - DEGREE))
        self.edges = np.concatenate([t[:1], t[2 * length :: length][: pieces - 1], t[-1:]])
        self.piece = np.clip(np.arange(self.count) - 1, 0, pieces - 1)
        self.width = np.diff(self.edges)[self.piece]

    def blocks(self) -> Iterator[tuple[slice, slice]]:
        """Yield some runs of one length, few enough for the processor's cache, and their samples."""
        whole, step = len(self.t) // self.length, _SAMPLES_AT_ONCE // self.length + 1
        firsts = sorted({*range(0, whole, step), whole, self.count})
        for first, end in pairwise(firsts):
            yield slice(first, end), slice(first * self.length, end * self.length)

    def powers(self, runs: slice, samples: slice, out: Array) -> None:
        """Write 1, u, u², ... by power, run and sample, where u goes from 0 to 1 over a piece."""
        starts = self.edges[self.piece[runs], None]
        out[0] = 1.0
        out[1] = (self.t[samples].reshape(len(starts), -1) - starts) / self.width[runs, None]
        for power in range(2, _TERMS):
            np.multiply(out[power - 1], out[1], out=out[power])


def _solve_normal_equations(sums: Array, basis: Array) -> Array:
    """Return the B-splines' weights, from each piece's sums of powers times powers and signals."""
    from scipy.linalg import solveh_banded

    pieces, products = len(basis), basis @ sums
    gram = products[:, :, :_TERMS] @ basis.transpose(0, 2, 1)
    bands = np.zeros((_TERMS, pieces + DEGREE))
    right = np.zeros((pieces + DEGREE, sums.shape[2] - _TERMS))
    for k in range(_TERMS):
        bands[: _TERMS - k, k : k + pieces] += gram[:, k, k:].T
        right[k : k + pieces] += products[:, k, _TERMS:]
    bands[0] *= 1 + 1e-14
    return np.asarray(solveh_banded(bands, right, lower=True, check_finite=False))


def _fit(runs: _Runs, signals: Sequence[Array]) -> Array:
    """Return the nearest spline to each signal less its first value, by run, signal and power."""
    sums = np.empty((runs.count, _TERMS, _TERMS + len(signals)))
    for some, samples in runs.blocks():
        rows = np.empty((sums.shape[2], len(runs.t[samples])))
        for row, y in zip(rows[_TERMS:], signals, strict=True):
            np.subtract(y[samples], y[0], out=row)
        rows = rows.reshape(len(rows), some.stop - some.start, -1)
        runs.powers(some, samples, rows)
        np.matmul(rows[:_TERMS].transpose(1, 0, 2), rows.transpose(1, 2, 0), out=sums[some])
    basis = _basis(runs.edges)
    sums[1:2] += sums[0]
    by_piece = sums[1 : len(basis) + 1]
    by_piece[-1] += sums[len(basis) + 1 :].sum(axis=0)
    weights = _solve_normal_equations(by_piece, basis)
    return np.asarray((sliding_window_view(weights, _TERMS, axis=0) @ basis)[runs.piece])


def uneven_derivatives(
    t: Array, signals: Sequence[Array], half: int, orders: Orders, out: Results
) -> None:
    """Write each signal's derivatives, about as smooth as the even filter's of that half width."""
    runs = _Runs(t, round(2 * half / 3))
    polynomials = _fit(runs, signals)
    for some, samples in runs.blocks():
        count, widths = some.stop - some.start, runs.width[some, None, None]
        powers = np.empty((_TERMS, count, len(t[samples]) // count))
        runs.powers(some, samples, powers)
        values = np.empty((len(signals), *powers.shape[1:]))
        for k, order in enumerate(orders):
            factors = [math.perm(power, order) for power in range(order, _TERMS)]
            derived = polynomials[some, :, order:] * (factors / widths**order)
            np.matmul(
                derived, powers[: _TERMS - order].transpose(1, 0, 2), out=values.transpose(1, 0, 2)
            )
            for y, rows, found in zip(signals, out, values, strict=True):
                np.add(found.ravel(), 0.0 if order else y[0], out=rows[k][samples])
