"""A log through one smooth window, whose derivatives give speeds and accelerations.

Efforts pass through the same window as positions, so the smoothing biases no estimate.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.tuning.arm import Steps
from robot_dynamics.control.tuning.log import Log, interpolated

WINDOW = 0.14
_HOPS = 4


class Smoothed(NamedTuple):
    """A few rows for each window's length, with the columns of the whole model."""

    q: Array
    v: Array
    a: Array
    effort: Array
    q_ref: Array
    v_ref: Array
    reported_v: Array
    slowest: Array
    """The least speed within the window, along v; 0 in a stall."""


def smoothed(log: Log, joints: Joints, lag: float) -> Steps[Smoothed]:
    """Return the log with its commands `lag` later, which is when they acted."""
    yield
    log, stalled = log.evenly()
    period = float(log.time[1] - log.time[0])
    half = max(round(WINDOW / period / 2), 4)
    x, turn = np.linspace(-np.pi, np.pi, 2 * half + 1), np.pi / (half * period)
    kernels = np.array(  # cos⁴(x / 2), and its derivatives mirrored
        [
            3 + 4 * np.cos(x) + np.cos(2 * x),
            turn * (4 * np.sin(x) + 2 * np.sin(2 * x)),
            -(turn**2) * (4 * np.cos(x) + 4 * np.cos(2 * x)),
        ]
    ) / (6 * half)

    def windows(values: Any) -> Any:
        return sliding_window_view(values, len(x), axis=0)[:: 2 * half // _HOPS]

    yield
    q, v, a = np.moveaxis(windows(log.q) @ kernels.T, 2, 0)
    commands = np.zeros((3, *q.shape))
    for whole, own in zip(commands, (log.effort, log.q_ref, log.v_ref), strict=True):
        yield
        whole[:, joints.index] = windows(interpolated(log.time - lag, log.time, own)) @ kernels[0]
    marks = np.linspace(0, 2 * half, 5).round().astype(int)
    speeds = np.diff(windows(log.q)[:, :, marks]) / (np.diff(marks) * period)
    slowest = (speeds * np.sign(v)[:, :, None]).min(axis=2) * ~windows(stalled).any(axis=1)[:, None]
    return Smoothed(
        q, v, a, commands[0], commands[1], commands[2], windows(log.v) @ kernels[0], slowest
    )
