"""The stamps of a log, steady or not, and the smoother that suits them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.trajectory.smoothing.smoothers import Orders, even_derivatives
from robot_dynamics.trajectory.smoothing.uneven_smoother import UnevenSmoother

_PROBE_SAMPLES = 4096
_EPOCH_JITTER = 2.5e-7
"""The spacing of float64 at today's epoch time, which a logger may have stored its stamps in."""


def even_step(t: Array) -> float | None:
    """Return the step of a steady clock that gives these stamps when rounded, if there is one."""
    step = (t[-1] - t[0]) / (len(t) - 1)
    tolerance = min(_EPOCH_JITTER, step / 100)
    for digit in (1e-6, 1e-5, 1e-4, 1e-3, 1e-2):
        counts = (t[:_PROBE_SAMPLES] - t[0]) / digit
        if digit < 0.45 * step and np.abs(counts - counts.round()).max() < 1e-3:
            tolerance = 0.55 * digit + _EPOCH_JITTER
    if np.ptp(np.diff(t[:_PROBE_SAMPLES])) > 4 * tolerance:
        return None
    index, centred = np.arange((1 - len(t)) / 2, len(t) / 2), t - t.mean()
    # A long `@` would wake the BLAS's threads, which then spin on the cores.
    step = np.einsum("i,i", index, centred) / (len(t) * (len(t) ** 2 - 1) / 12)
    centred -= np.multiply(index, step, out=index)
    return float(step) if max(centred.max(), -centred.min()) <= tolerance else None


def gaps_in(t: Array) -> NDArray[np.bool_]:
    """Return which steps are holes in a recording. Waypoints have none."""
    steps = np.diff(t)
    if len(steps) <= 20:
        return np.zeros(len(steps), bool)
    return np.asarray(steps > max(0.1, 20 * np.median(steps[:: len(steps) // 999 + 1])))


class Clock:
    """Stamps `t`. `step` is that of a steady clock, or None."""

    def __init__(self, t: Array, step: float | None) -> None:
        self.t, self.step = t, step

    def __getitem__(self, part: slice) -> Clock:
        return Clock(self.t[part], self.step)

    @cached_property
    def usual_step(self) -> float:
        """The time from sample to sample, undisturbed by gaps and by stamps made in bursts."""
        stride = max(1, len(self.t) // 64)
        return self.step or float(np.median(np.diff(self.t[::stride]))) / stride

    @cached_property
    def _uneven(self) -> UnevenSmoother:
        return UnevenSmoother(self.t, self.usual_step)

    def smooth(self, y: Array, half: int, orders: Orders, out: Sequence[Array]) -> None:
        """Write derivatives of these orders, from windows of `half` samples to each side."""
        if self.step is None:
            self._uneven.derivatives(y, half, orders, out)
        else:
            even_derivatives(self.step, y, half, orders, out)
