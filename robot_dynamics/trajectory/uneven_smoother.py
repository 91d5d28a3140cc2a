"""Derivatives of samples at any times, from a least-squares quintic spline.

The samples are cut into runs of one length, and knots lie between runs. Gaps in time then leave no
piece undetermined, and the work on the samples is products of small matrices of one shape.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import mul
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import Kernel
from robot_dynamics.trajectory.smoothers import DEGREE, Orders, Results, least_squares_spline

_TERMS = DEGREE + 1
_SAMPLES_AT_ONCE = 2**15
_FAINT = 1e-3
"""Sums of powers lose the digits of a B-spline whose squares sum to less than this, a sample."""
_LEAST_GAP = 20
"""Usual steps. A longer one that is also longer than the window is not fitted across."""


def _piece_equations(knots: list[Any], moments: list[Any]) -> tuple[list[Any], list[Any]]:
    """Return a piece's B-splines as polynomials in u, and the sums of their products.

    `knots` are the twelve around the piece, over which u goes from 0 to 1. `moments` are the sums
    of 1, u, u², ... over its samples. Row k of the products has B[k] B[k], B[k] B[k + 1], ...
    """
    local = [(knot - knots[DEGREE]) / (knots[_TERMS] - knots[DEGREE]) for knot in knots]
    splines: list[list[Any]] = [[1.0]]
    for count in range(1, _TERMS):  # The Cox-de Boor recursion, on coefficients.
        raised: list[list[Any]] = [[0.0] * (count + 1) for _ in range(count + 1)]
        for k, spline in enumerate(splines):
            low, high = local[_TERMS - count + k], local[_TERMS + k]
            for power, coefficient in enumerate(spline):
                share = coefficient / (high - low)
                raised[k][power] += high * share
                raised[k][power + 1] -= share
                raised[k + 1][power] -= low * share
                raised[k + 1][power + 1] += share
        splines = raised
    weighed = [[sum(map(mul, b, moments[power:])) for power in range(_TERMS)] for b in splines]
    products = [
        [sum(map(mul, a, b)) for b in weighed[k:]] + [0.0] * k for k, a in enumerate(splines)
    ]
    return splines, products


_PIECE_EQUATIONS = Kernel(_piece_equations, {"knots": 2 * _TERMS, "moments": 2 * DEGREE + 1})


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


def _polynomials(edges: Array, sums: Array) -> Array | None:
    """Return the spline by piece, signal and power, from sums of powers times powers and signals."""
    from scipy.linalg import solveh_banded

    knots = np.concatenate([edges[:1].repeat(DEGREE), edges, edges[-1:].repeat(DEGREE)])
    moments = np.concatenate([sums[:, 0, :DEGREE], sums[:, DEGREE, :_TERMS]], axis=1)
    splines, products = _PIECE_EQUATIONS(sliding_window_view(knots, 2 * _TERMS), moments)
    pieces, projections = len(splines), splines @ sums[:, :, _TERMS:]
    bands = np.zeros((pieces + DEGREE, _TERMS))
    right = np.zeros((pieces + DEGREE, projections.shape[2]))
    for k in range(_TERMS):
        bands[k : k + pieces] += products[:, k]
        right[k : k + pieces] += projections[:, k]
    if bands[:, 0].min() < _FAINT * moments[:, 0].min():
        return None
    bands[:, 0] *= 1 + 1e-14
    weights = solveh_banded(bands.T, right, lower=True, check_finite=False)
    return np.asarray(sliding_window_view(weights, _TERMS, axis=0) @ splines)


def _fit(runs: _Runs, signals: Sequence[Array]) -> Array | None:
    """Return the nearest spline to each signal less its first value, by run, signal and power.

    It is None where the times are too uneven for this quick way to be accurate.
    """
    sums = np.empty((runs.count, _TERMS, _TERMS + len(signals)))
    for some, samples in runs.blocks():
        rows = np.empty((sums.shape[2], len(runs.t[samples])))
        for row, y in zip(rows[_TERMS:], signals, strict=True):
            np.subtract(y[samples], y[0], out=row)
        rows = rows.reshape(len(rows), some.stop - some.start, -1)
        runs.powers(some, samples, rows)
        np.matmul(rows[:_TERMS].transpose(1, 0, 2), rows.transpose(1, 2, 0), out=sums[some])
    pieces = len(runs.edges) - 1
    sums[1] += sums[0]
    sums[pieces] += sums[pieces + 1 :].sum(axis=0)
    polynomials = _polynomials(runs.edges, sums[1 : pieces + 1])
    return None if polynomials is None else polynomials[runs.piece]


def _smooth_stretch(runs: _Runs, signals: Sequence[Array], orders: Orders, out: Results) -> None:
    t, polynomials = runs.t, _fit(runs, signals)
    if polynomials is None:
        spline = least_squares_spline(t, np.column_stack(signals), runs.edges, DEGREE)
        for k, order in enumerate(orders):
            for rows, found in zip(out, spline(t, order).T, strict=True):
                rows[k][:] = found
        return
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


def _stretches(t: Array, window: int) -> list[slice]:
    """Return the parts between gaps. A gap counts only with a window of samples on each side."""
    stride = max(1, len(t) // 64)  # Over many samples, since some loggers stamp them in bursts.
    usual = np.median(np.diff(t[::stride])) / stride
    gaps = np.flatnonzero(np.diff(t) > max(_LEAST_GAP, window) * usual) + 1
    roomy = np.diff([0, *gaps, len(t)]) >= window
    return [slice(*ends) for ends in pairwise([0, *gaps[roomy[:-1] & roomy[1:]], len(t)])]


def uneven_derivatives(
    t: Array, signals: Sequence[Array], half: int, orders: Orders, out: Results
) -> None:
    """Write each signal's derivatives, about as smooth as the even filter's of that half width."""
    for part in _stretches(t, 2 * half + 1):
        runs, rows = _Runs(t[part], round(2 * half / 3)), [[x[part] for x in own] for own in out]
        _smooth_stretch(runs, [y[part] for y in signals], orders, rows)
