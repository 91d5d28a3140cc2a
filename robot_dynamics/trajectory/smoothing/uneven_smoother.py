"""Derivatives of samples at any times, from a least-squares quintic spline.

The samples are cut into runs of one length, and knots lie between runs. Gaps in time then leave no
piece undetermined, and a kernel can step through many runs side by side.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robot_dynamics.arrays import Array
from robot_dynamics.trajectory.smoothing import spline_pieces
from robot_dynamics.trajectory.smoothing.smoothers import DEGREE, Orders, least_squares_spline
from robot_dynamics.trajectory.smoothing.spline_pieces import KNOTS, SUMS, TERMS

_FAINT = 1e-3
"""Sums of powers lose the digits of a B-spline whose squares sum to less than this, a sample."""
_AT_ONCE = 4
"""Samples that a kernel takes in one step, where runs are long enough to be multiples of it."""
_LONGEST_END = 512
_LEAST_GAP = 20
"""Usual steps. A longer one that is also longer than the window is not fitted across."""


def _end_runs(t: Array, length: int, usual: float) -> int:
    """Return how many runs from t[0] on make an end piece, which has data on one side only.

    That is two, or more where so few instants would not settle a quintic, as in a burst of stamps.
    """
    instants = np.flatnonzero(np.abs(np.diff(t[:_LONGEST_END])) > usual / 10)[:TERMS]
    return max(2, int(instants[-1]) // length + 1) if len(instants) else 2


class _Runs:
    """Times in runs of `length`. Each run is a piece of the spline, but for those at the ends."""

    def __init__(self, t: Array, length: int, usual: float) -> None:
        self.t, self._length = t, length
        self.lead = _end_runs(t, length, usual) - 1
        """The runs before the last one of the first piece."""
        inner = len(t) // length - self.lead - _end_runs(t[::-1], length, usual) + 1
        self.pieces = max(1, min(inner, len(t) // 2 - DEGREE))
        knots = t[(self.lead + 1) * length :: length][: self.pieces - 1]
        self.edges = np.concatenate([t[:1], knots, t[-1:]])
        self.piece = (np.arange(-(-len(t) // length)) - self.lead).clip(0, self.pieces - 1)
        self.spans = np.array([self.edges[:-1], 1 / np.diff(self.edges)])[:, self.piece].T

    def cut(self, *signals: Array) -> Iterator[tuple[slice, list[Array]]]:
        """Yield the whole runs and then the rest, with each signal by run, step and sample."""
        whole, rest = divmod(len(self.t), self._length)
        for first, count, length in ((0, whole, self._length), (whole, 1, rest)):
            if count * length:
                own = [x[first * self._length :][: count * length] for x in signals]
                at_once = 1 if length % _AT_ONCE else _AT_ONCE
                yield slice(first, first + count), [x.reshape(count, -1, at_once) for x in own]


def _fit(runs: _Runs, y: Array) -> Array | None:
    """Return each piece's polynomial of the spline that is nearest to y less its first value.

    It is None where the times are too uneven for this quick way to be accurate.
    """
    from scipy.linalg import solveh_banded

    sums, pieces = np.empty((SUMS, len(runs.piece))).T, runs.pieces
    for some, (t, values) in runs.cut(runs.t, y):
        given = [np.zeros(SUMS), runs.spans[some], y[:1], t, values]
        spline_pieces.adding(t.shape[2]).run_into([sums[some]], given, t.shape[1])
    by_piece = sums[runs.lead : runs.lead + pieces]
    by_piece[0] += sums[: runs.lead].sum(axis=0)
    by_piece[-1] += sums[runs.lead + pieces :].sum(axis=0)

    edges, shares = runs.edges, np.empty((TERMS, TERMS + 1, pieces))
    padded = np.concatenate([edges[:1].repeat(DEGREE), edges, edges[-1:].repeat(DEGREE)])
    knots = sliding_window_view(padded, KNOTS)
    spline_pieces.equations().run_into([shares.reshape(-1, pieces).T], [knots, by_piece])
    system = np.zeros((TERMS + 1, pieces + DEGREE))
    for k, share in enumerate(shares):
        system[:, k : k + pieces] += share
    if system[0].min() < _FAINT * by_piece[0, 0]:  # The first sum is a count of samples.
        return None
    system[0] *= 1 + 1e-14
    weights = solveh_banded(system[:-1], system[-1], lower=True, check_finite=False)
    return np.asarray(spline_pieces.polynomial()(knots, sliding_window_view(weights, TERMS)))


def _smooth(runs: _Runs, y: Array, orders: Orders, out: Sequence[Array]) -> None:
    polynomials = _fit(runs, y)
    if polynomials is None:
        spline = least_squares_spline(runs.t, y, runs.edges, DEGREE)
        for order, row in zip(orders, out, strict=True):
            row[:] = spline(runs.t, order)
        return
    for some, (t, *rows) in runs.cut(runs.t, *out):
        given = [polynomials.take(runs.piece[some], axis=0), runs.spans[some], y[:1], t]
        spline_pieces.derivatives(t.shape[2], orders).run_into(rows, given, t.shape[1])


class UnevenSmoother:
    """Stamps that no steady clock gives, `usual` apart as a rule, and the gaps in them."""

    def __init__(self, t: Array, usual: float) -> None:
        self._t, self._usual = t, usual
        self._gaps = np.flatnonzero(np.diff(t) > _LEAST_GAP * usual) + 1
        self._gap_steps = (t[self._gaps] - t[self._gaps - 1]) / usual

    def _stretches(self, window: int) -> list[slice]:
        """Return the parts between gaps. A gap counts only with a window of samples each side."""
        gaps, count = self._gaps[self._gap_steps > window], len(self._t)
        if not len(gaps):
            return [slice(None)]
        roomy = np.diff([0, *gaps, count]) >= window
        return [slice(*ends) for ends in pairwise([0, *gaps[roomy[:-1] & roomy[1:]], count])]

    def derivatives(self, y: Array, half: int, orders: Orders, out: Sequence[Array]) -> None:
        """Write derivatives about as smooth as the even filter's of that half width."""
        length = round(2 * half / 3)
        if length > 2 * _AT_ONCE:
            length = round(length / _AT_ONCE) * _AT_ONCE
        for part in self._stretches(2 * half + 1):
            runs = _Runs(self._t[part], length, self._usual)
            _smooth(runs, y[part], orders, [row[part] for row in out])
