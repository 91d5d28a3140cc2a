"""Velocities and accelerations from samples, smoothed as much as their noise calls for.

Each signal gets its own window. Widening it first removes noise and then removes motion, so the
result changes least from one width to the next where neither matters: that width is taken. This
is the quasi-optimality rule of Tikhonov and Glasko.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.parallel import map_on_cores
from robot_dynamics.trajectory.smoothers import (
    DEGREE,
    Orders,
    even_derivatives,
    short_derivative,
)
from robot_dynamics.trajectory.uneven_smoother import UnevenClock, usual_step

_HALF_WIDTHS = (3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200, 300, 450, 675)
_WIDE = 18
"""The search starts at this half width, and tries the narrower only if none beyond is better."""
_WIDEST = 1.0
"""Seconds. Beyond this, what looks like noise may be motion that was sampled coarsely."""
_EXCERPT = 4096
_EPOCH_JITTER = 2.5e-7
"""The spacing of float64 at today's epoch time, which a logger may have stored its stamps in."""


def even_step(t: Array) -> float | None:
    """Return the step of a steady clock that gives these stamps when rounded, if there is one."""
    step = (t[-1] - t[0]) / (len(t) - 1)
    tolerance = min(_EPOCH_JITTER, step / 100)
    for digit in (1e-6, 1e-5, 1e-4, 1e-3, 1e-2):
        counts = (t[:_EXCERPT] - t[0]) / digit
        if digit < 0.45 * step and np.abs(counts - counts.round()).max() < 1e-3:
            tolerance = 0.55 * digit + _EPOCH_JITTER
    if np.ptp(np.diff(t[:_EXCERPT])) > 4 * tolerance:
        return None
    index, centred = np.arange((1 - len(t)) / 2, len(t) / 2), t - t.mean()
    # A long `@` would wake the BLAS's threads, which then spin on the cores.
    step = np.einsum("i,i", index, centred) / (len(t) * (len(t) ** 2 - 1) / 12)
    centred -= np.multiply(index, step, out=index)
    return float(step) if max(centred.max(), -centred.min()) <= tolerance else None


def _noise(t: Array | None, y: Array) -> float:
    """Return the noise's standard deviation, from the differences that cancel any quintic."""
    count = len(y) - DEGREE - 1
    times = np.arange(DEGREE + 2.0)[:, None] if t is None else sliding_window_view(t, count)
    span, weights = times[-1] - times[0], np.ones(times.shape)
    for k, time in enumerate(times):
        gaps = (times - time) / span
        gaps[k] = 1.0
        weights /= gaps
    changes = sliding_window_view(y, count) - y[:count]
    residuals = (weights * changes).sum(axis=0) / np.linalg.norm(weights, axis=0)
    # An encoder at rest repeats one count, which says nothing of its noise in motion.
    moving = np.abs(residuals[changes.any(axis=0)])
    return float(np.median(moving)) / 0.6745 if len(moving) else 0.0


def _liveliest(t: Array, y: Array) -> slice:
    """Return the excerpt where the speed changes most, which smoothing would harm first."""
    stride = _EXCERPT // 64
    if len(y) <= _EXCERPT + 2 * stride:
        return slice(None)
    steps = np.diff(t[::stride])
    bends = np.diff(np.diff(y[::stride]) / steps) / (steps[1:] + steps[:-1])
    start = int(np.correlate(bends**2, np.hanning(62)).argmax()) * stride
    return slice(start, start + _EXCERPT)


def _smoother(
    t: Array, step: float | None
) -> Callable[[Array, int, Orders, Sequence[Array]], None]:
    return UnevenClock(t).derivatives if step is None else partial(even_derivatives, step)


def _half_width(t: Array, y: Array, step: float | None, order: int) -> int:
    """Return the half width, in samples, that best gives this signal's derivative."""
    part = _liveliest(t, y)
    t, y = t[part], y[part]
    spacing = step or usual_step(t)
    allowed = [h for h in _HALF_WIDTHS if 2 * h * spacing <= _WIDEST and 6 * h < len(y)]
    if not np.ptp(y) or not allowed:
        return _HALF_WIDTHS[0]
    noise, smoother = _noise(t if step is None else None, y), _smoother(t, step)

    def search(widths: list[int]) -> int:
        best, least, change, previous = widths[0], np.inf, 0.0, None
        for k, half in enumerate(widths):
            smooth, derivative = np.empty((2, len(y)))
            smoother(y, half, (0, order), [smooth, derivative])
            if previous is not None:
                change = float(np.std((derivative - previous)[half:-half]))
                if change < least:
                    best, least = widths[k - 1], change
            # What is removed must be noise: a corner in clean data is not.
            if np.std(smooth - y) > 4 * noise or change > 10 * least:
                return best
            previous = derivative
        return widths[-1] if len(widths) > 1 and best == widths[-2] else best

    wide = [half for half in allowed if half >= _WIDE]
    return best if len(wide) > 2 and (best := search(wide)) > _WIDE else search(allowed)


def differentiate(
    t: Array, signals: list[Array], orders: Orders, out: Sequence[Sequence[Array]]
) -> float:
    """Write each signal's derivatives of these orders. Return the widest window, in seconds."""
    if len(t) < DEGREE + 2:
        for y, rows in zip(signals, out, strict=True):
            for order, row in zip(orders, rows, strict=True):
                row[:] = short_derivative(t, y, order)
        return float(t[-1] - t[0])
    step = even_step(t)
    smooth = _smoother(t, step)
    halves = [_half_width(t, y, step, max(orders)) for y in signals]
    map_on_cores(lambda k: smooth(signals[k], halves[k], orders, out[k]), range(len(signals)))
    return 2 * max(halves) * (step or usual_step(t))
