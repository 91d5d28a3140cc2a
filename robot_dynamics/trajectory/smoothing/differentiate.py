"""Velocities and accelerations from samples, smoothed as much as their noise calls for.

Each signal gets its own window. Wherever that removes more than noise, as at a short, quick move in
a calm log, it is narrowed until it does not.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.trajectory.smoothing.clock import Clock, even_step
from robot_dynamics.trajectory.smoothing.smoothers import DEGREE, Orders, short_derivative
from robot_dynamics.trajectory.smoothing.windows import (
    HALF_WIDTHS,
    MAX_RESIDUAL_RATIO,
    best_half_width,
    noise_of,
    robust_sigma,
)

_MISFIT_SIGMAS = 4.0
"""Standard deviations. Noise takes two samples in a row past this once in 500 million."""
_PROBE_POSITIONS = np.arange(1000) * 0.6180339887 % 1
"""Places in a signal, from 0 to 1, that fall in step with no vibration."""


def _misfits(residual: Array, noise: float) -> NDArray[np.intp]:
    """Return where two samples in a row lie to one side of the fit: one alone is a glitch."""
    limit = _MISFIT_SIGMAS * noise
    far = np.flatnonzero((residual > limit) | (residual < -limit))
    return far[:-1].compress((np.diff(far) == 1) & (residual[far[:-1]] * residual[far[1:]] > 0))


def _zones(misfits: NDArray[np.intp], reach: int, count: int) -> list[slice]:
    """Return the runs of samples that are within reach of a misfit."""
    groups = np.split(misfits, np.flatnonzero(np.diff(misfits) > 2 * reach) + 1)
    return [slice(max(0, x[0] - reach), min(count, x[-1] + reach + 2)) for x in groups if len(x)]


class _Signal:
    """A signal, and the arrays that its derivatives go to."""

    def __init__(self, clock: Clock, y: Array, orders: Orders, out: Sequence[Array]) -> None:
        self._clock, self._y, self._orders, self._out = clock, y, orders, out

    def estimate(self, half: int, noise: float) -> None:
        """Write the derivatives."""
        if half == HALF_WIDTHS[0]:
            self._clock.smooth(self._y, half, self._orders, self._out)
            return
        smooth = np.empty(len(self._y))
        self._clock.smooth(self._y, half, (0, *self._orders), [smooth, *self._out])
        residual = np.subtract(self._y, smooth, out=smooth)
        # Filtered noise is larger than its differences show.
        usual = robust_sigma(residual[(_PROBE_POSITIONS * len(residual)).astype(int)])
        self._narrow(0, residual, half, float(np.clip(usual, noise, MAX_RESIDUAL_RATIO * noise)))

    def _within(self, zone: slice, half: int, orders: Orders) -> Array:
        around = slice(max(0, zone.start - 4 * half), zone.stop + 4 * half)
        found = np.empty((len(orders), len(self._y[around])))
        self._clock[around].smooth(self._y[around], half, orders, list(found))
        return found[:, zone.start - around.start : zone.stop - around.start]

    def _narrow(self, first: int, residual: Array, half: int, noise: float) -> None:
        """Estimate again where this width lost motion. Its `residual` starts at sample `first`."""
        # The first width to lose nothing visible still flattens a peak, so the next one is used.
        rank = HALF_WIDTHS.index(half)
        tried, used = HALF_WIDTHS[rank - 1], HALF_WIDTHS[max(0, rank - 2)]
        for own in _zones(_misfits(residual, noise), 2 * half, len(residual)):
            zone = slice(first + own.start, first + own.stop)
            # Jitter in the stamps makes a fast joint noisier than a slow one.
            if not len(_misfits(residual[own], noise_of(self._clock[zone], self._y[zone]))):
                continue
            for row, values in zip(self._out, self._within(zone, used, self._orders), strict=True):
                row[zone] = values
            if used > HALF_WIDTHS[0]:
                (smooth,) = self._within(zone, tried, (0,))
                self._narrow(zone.start, self._y[zone] - smooth, tried, noise)


def differentiate(
    t: Array, signals: list[Array], orders: Orders, out: Sequence[Sequence[Array]]
) -> float:
    """Write each signal's derivatives of these orders. Return the widest window, in seconds."""
    if len(t) < DEGREE + 2:
        for y, rows in zip(signals, out, strict=True):
            for order, row in zip(orders, rows, strict=True):
                row[:] = short_derivative(t, y, order)
        return float(t[-1] - t[0])
    clock = Clock(t, even_step(t))
    chosen = [best_half_width(clock, y, max(orders)) for y in signals]
    for k in sorted(range(len(signals)), key=chosen.__getitem__):
        _Signal(clock, signals[k], orders, out[k]).estimate(*chosen[k])
    return 2 * max(half for half, _ in chosen) * clock.usual_step
