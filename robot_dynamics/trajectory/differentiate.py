"""Velocities and accelerations from samples, smoothed as much as their noise calls for.

Each signal gets its own window. Widening it first removes noise and then removes motion, so the
result changes least from one width to the next where neither matters: that width is taken. This
is the quasi-optimality rule of Tikhonov and Glasko.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.parallel import cores
from robot_dynamics.trajectory.smoothers import (
    DEGREE,
    even_derivatives,
    short_derivative,
    uneven_derivatives,
)

_HALF_WIDTHS = (3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200, 300, 450, 675)
_WIDEST = 1.0
"""Seconds. Beyond this, what looks like noise may be motion that was sampled coarsely."""
_EXCERPT = 4096
_EPOCH_JITTER = 2.5e-7
"""The spacing of float64 at today's epoch time, which a logger may have stored its stamps in."""


def even_step(t: Array) -> float | None:
    """Return the step of a steady clock that gives these stamps when rounded, if there is one."""
    index = np.arange(len(t)) - (len(t) - 1) / 2
    centred = t - t.mean()
    step = float(index @ centred / (index @ index))
    tolerance = min(_EPOCH_JITTER, step / 100)
    for digit in (1e-6, 1e-5, 1e-4, 1e-3, 1e-2):
        counts = (t[:_EXCERPT] - t[0]) / digit
        if digit < 0.45 * step and np.abs(counts - counts.round()).max() < 1e-3:
            tolerance = 0.55 * digit + _EPOCH_JITTER
    return step if np.abs(centred - step * index).max() <= tolerance else None


def _noise(t: Array | None, y: Array) -> float:
    """Return the noise's standard deviation, from the differences that cancel any quintic."""
    times = sliding_window_view(t, DEGREE + 2) if t is not None else np.arange(DEGREE + 2.0)[None]
    gaps = (times[:, :, None] - times[:, None, :]) / (times[:, -1] - times[:, 0])[:, None, None]
    weights = 1 / (gaps + np.eye(DEGREE + 2)).prod(axis=2)
    values = sliding_window_view(y, DEGREE + 2)
    residuals = (weights * (values - values[:, :1])).sum(axis=1) / np.linalg.norm(weights, axis=1)
    # An encoder at rest repeats one count, which says nothing of its noise in motion.
    moving = np.abs(residuals[np.ptp(values, axis=1) > 0])
    return float(np.median(moving)) / 0.6745 if len(moving) else 0.0


def _liveliest(y: Array) -> slice:
    """Return the excerpt where the speed changes most, which smoothing would harm first."""
    stride = _EXCERPT // 64
    if len(y) <= _EXCERPT + 2 * stride:
        return slice(None)
    bends = np.correlate(np.diff(y[::stride], 2) ** 2, np.hanning(62))
    start = int(bends.argmax()) * stride
    return slice(start, start + _EXCERPT)


def _half_width(t: Array, y: Array, step: float | None, order: int) -> int:
    """Return the half width, in samples, that best gives this signal's derivative."""
    part = _liveliest(y)
    t, y = t[part], y[part]
    if not np.ptp(y):
        return _HALF_WIDTHS[0]
    spacing = (t[-1] - t[0]) / (len(t) - 1)
    widths = [h for h in _HALF_WIDTHS if 2 * h * spacing <= _WIDEST and 6 * h < len(y)]
    noise = _noise(t if step is None else None, y)
    best, least, change, previous = _HALF_WIDTHS[0], np.inf, 0.0, None
    for k, half in enumerate(widths):
        if step is None:
            smooth, derivative = uneven_derivatives(t, y, half, (0, order))
        else:
            smooth, derivative = even_derivatives(step, y, half, (0, order))
        if previous is not None:
            change = float(np.std((derivative - previous)[half:-half]))
            if change < least:
                best, least = widths[k - 1], change
        # What is removed must be noise: a corner in clean data is not.
        if np.std(smooth - y) > 4 * noise or change > 10 * least:
            return best
        previous = derivative
    return widths[-1] if len(widths) > 1 and best == widths[-2] else best


def differentiate(
    t: Array, signals: list[Array], orders: tuple[int, ...]
) -> tuple[list[list[Array]], float]:
    """Return each signal's derivatives of these orders, and the widest window used, in seconds."""
    if len(t) < DEGREE + 2:
        return [[short_derivative(t, y, n) for n in orders] for y in signals], t[-1] - t[0]
    step = even_step(t)
    halves = [_half_width(t, y, step, max(orders)) for y in signals]

    def smooth(members: list[int]) -> dict[int, list[Array]]:
        first, half = members[0], halves[members[0]]
        if step is not None:
            return {first: even_derivatives(step, signals[first], half, orders)}
        fitted = uneven_derivatives(t, np.column_stack([signals[k] for k in members]), half, orders)
        return {k: [values[:, i] for values in fitted] for i, k in enumerate(members)}

    groups = [[k] for k in range(len(signals))]
    if step is None:  # Signals of one width share the work on their spline.
        groups = [[k for k, own in enumerate(halves) if own == half] for half in set(halves)]
    with ThreadPoolExecutor(cores()) as pool:
        results = {k: found for part in pool.map(smooth, groups) for k, found in part.items()}
    window = 2 * max(halves) * (t[-1] - t[0]) / (len(t) - 1)
    return [results[k] for k in range(len(signals))], float(window)
