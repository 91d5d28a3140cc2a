"""What an experiment leaves to be analysed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array


class Log(NamedTuple):
    """One row for each tick."""

    time: Array
    q: Array
    """Of the whole model, as is v. The rest is of the commanded joints."""
    v: Array
    effort: Array
    """The command that answered this state, with the gravity that the firmware adds."""
    q_ref: Array
    v_ref: Array

    def evenly(self) -> tuple[Log, NDArray[np.bool_]]:
        """Return the log at even times, and which of those lie in a stall."""
        gaps = np.diff(self.time)
        period = float(gaps[gaps < 1.5 * np.median(gaps)].mean())
        time = self.time[0] + period * np.arange(round(gaps.sum() / period) + 1)
        last = np.searchsorted(self.time, time + period / 2) - 1
        q, v, q_ref, v_ref = (
            interpolated(time, self.time, x) for x in (self.q, self.v, self.q_ref, self.v_ref)
        )
        stalled = np.append(gaps, 0.0)[last] > 4.5 * period
        return Log(time, q, v, self.effort[last], q_ref, v_ref), stalled


def interpolated(at: Array, times: Array, rows: Array) -> Array:
    """Return the rows at other times, linearly."""
    return np.column_stack([np.interp(at, times, column) for column in rows.T])


def resolution(q: Array) -> Array:
    """Return each column's smallest step, which is an encoder's count; 0 if it never moved."""
    steps = np.abs(np.diff(q, axis=0))
    least: Array = np.where(steps > 1e-12, steps, np.inf).min(axis=0)
    return np.nan_to_num(least, posinf=0.0)
