"""Derivatives of samples at any times, from a least-squares quintic spline.

The samples are cut into runs of one length, and knots lie between runs. Gaps in time then leave no
piece undetermined.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.trajectory.smoothing.smoothers import DEGREE, Orders, spline_fitter

_MAX_END_SAMPLES = 512
_MIN_GAP_STEPS = 20
"""Usual steps. A longer one that is also longer than the window is not fitted across."""


def _end_runs(t: Array, length: int, usual: float) -> int:
    """Return how many runs from t[0] on make an end piece, which has data on one side only.

    That is two, or more where so few instants would not settle a quintic, as in a burst of stamps.
    """
    instants = np.flatnonzero(np.abs(np.diff(t[:_MAX_END_SAMPLES])) > usual / 10)[: DEGREE + 1]
    return max(2, int(instants[-1]) // length + 1) if len(instants) else 2


def _edges(t: Array, length: int, usual: float) -> Array:
    """Return the spline's edges, which lie a run of `length` samples apart but for the ends."""
    lead = _end_runs(t, length, usual)
    inner = len(t) // length - lead - _end_runs(t[::-1], length, usual) + 2
    pieces = max(1, min(inner, len(t) // 2 - DEGREE))
    return np.concatenate([t[:1], t[lead * length :: length][: pieces - 1], t[-1:]])


class UnevenSmoother:
    """Stamps that no steady clock gives, `usual` apart as a rule, and the gaps in them."""

    def __init__(self, t: Array, usual: float) -> None:
        self._t, self._usual = t, usual
        self._half = 0
        self._fits: list[tuple[slice, Callable[[Array], Any]]] = []
        self._gaps = np.flatnonzero(np.diff(t) > _MIN_GAP_STEPS * usual) + 1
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
        from scipy.interpolate import PPoly

        if half != self._half:  # Signals with like noise share the fit's costly part.
            self._half, self._fits, length = half, [], round(2 * half / 3)
            for part in self._stretches(2 * half + 1):
                edges = _edges(self._t[part], length, self._usual)
                self._fits.append((part, spline_fitter(self._t[part], edges, DEGREE)))
        for part, fit in self._fits:
            pieces = PPoly.from_spline(fit(y[part]))  # Five times as quick to evaluate.
            for order, row in zip(orders, out, strict=True):
                row[part] = pieces(self._t[part], order)
