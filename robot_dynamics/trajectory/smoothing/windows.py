"""How many samples to smooth a signal over.

Widening a window first removes noise and then removes motion, so the result changes least from one
width to the next where neither matters: that width is taken. This is the quasi-optimality rule of
Tikhonov and Glasko.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robot_dynamics.arrays import Array
from robot_dynamics.trajectory.smoothing.clock import Clock
from robot_dynamics.trajectory.smoothing.smoothers import DEGREE, difference_weights

HALF_WIDTHS = (3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200, 300, 450, 675)
MAX_RESIDUAL_RATIO = 4.0
"""What a window takes from a signal may be this many times its noise, in RMS."""
_FIRST_HALF_WIDTHS = (40, 18)
"""The search begins at these half widths. It tries narrower ones only if none beyond is better."""
_MAX_WINDOW_S = 1.0
"""Seconds. Beyond this, what looks like noise may be motion that was sampled coarsely."""
_EXCERPT_SAMPLES = 4096
_NORMAL_QUARTILE = 0.6745


def robust_sigma(residuals: Array) -> float:
    """Return the standard deviation of normal noise about zero, unmoved by outliers."""
    return float(np.median(np.abs(residuals))) / _NORMAL_QUARTILE


def noise_of(clock: Clock, y: Array) -> float:
    """Return the noise's standard deviation, from the differences that cancel any quintic."""
    count = len(y) - DEGREE - 1
    weights = difference_weights(np.arange(DEGREE + 2.0) if clock.step else clock.t, DEGREE + 1)
    changes = sliding_window_view(y, count) - y[:count]
    residuals = (weights * changes).sum(axis=0)
    # An encoder at rest repeats one count, which says nothing of its noise in motion.
    moving = residuals[changes.any(axis=0)]
    return robust_sigma(moving) if len(moving) else 0.0


def _busiest_excerpt(t: Array, y: Array) -> slice:
    """Return the excerpt where the speed changes most, which smoothing would harm first."""
    stride = _EXCERPT_SAMPLES // 64
    if len(y) <= _EXCERPT_SAMPLES + 2 * stride:
        return slice(None)
    steps = np.diff(t[::stride])
    bends = np.diff(np.diff(y[::stride]) / steps) / (steps[1:] + steps[:-1])
    start = int(np.correlate(bends**2, np.hanning(62)).argmax()) * stride
    return slice(start, start + _EXCERPT_SAMPLES)


def best_half_width(clock: Clock, y: Array, order: int) -> tuple[int, float]:
    """Return the half width, in samples, that best gives a derivative, and the signal's noise."""
    part = _busiest_excerpt(clock.t, y)
    clock, y = clock[part], y[part]
    allowed = [
        h for h in HALF_WIDTHS if 2 * h * clock.usual_step <= _MAX_WINDOW_S and 6 * h < len(y)
    ]
    if not np.ptp(y) or not allowed:
        return HALF_WIDTHS[0], 0.0
    noise = noise_of(clock, y)

    def search(widths: list[int]) -> int:
        best, least, change, previous = widths[0], np.inf, 0.0, None
        for k, half in enumerate(widths):
            smooth, derivative = np.empty((2, len(y)))
            clock.smooth(y, half, (0, order), [smooth, derivative])
            if previous is not None:
                change = float(np.std((derivative - previous)[half:-half]))
                if change < least:
                    best, least = widths[k - 1], change
            # What is removed must be noise: a corner in clean data is not.
            if np.std(smooth - y) > MAX_RESIDUAL_RATIO * noise or change > 10 * least:
                return best
            previous = derivative
        return widths[-1] if len(widths) > 1 and best == widths[-2] else best

    for start in _FIRST_HALF_WIDTHS:
        wide = [half for half in allowed if half >= start]
        if len(wide) > 2 and (best := search(wide)) > start:
            return best, noise
    return search(allowed), noise
