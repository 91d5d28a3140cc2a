"""The motion between waypoints, as a controller's spline makes it."""

from __future__ import annotations

import numpy as np

from robot_dynamics.trajectory.sampled import SampledTrajectory
from robot_dynamics.trajectory.smoothing.clock import gaps_in
from robot_dynamics.trajectory.spline import Spline

_MAX_STEP_S = 0.0501
"""Seconds between samples, beyond which a peak can hide between two of them."""
_MIN_STEPS = 20
_MAX_SAMPLES = 400_000


def with_samples_between(motion: SampledTrajectory) -> SampledTrajectory | None:
    """Return the motion with its spline filled in where a peak could hide; None if none could."""
    steps = np.diff(motion.time)
    coarse = np.flatnonzero(
        ((steps > _MAX_STEP_S) & ~gaps_in(motion.time)) | (len(steps) < _MIN_STEPS)
    )
    if not len(coarse):
        return None
    rows = np.union1d(coarse, coarse + 1)
    states = (motion.position, motion.velocity, motion.acceleration)
    each = int(np.clip(_MAX_SAMPLES // len(coarse), 4, 200))
    elapsed = (steps[coarse, None] * (np.arange(each) + 0.5) / each).ravel()
    stamps = np.append(motion.time, motion.time[coarse].repeat(each) + elapsed)
    time, kept = np.unique(stamps, return_index=True)
    segments = np.searchsorted(rows, coarse).repeat(each)
    added = Spline(motion.time[rows], *(x[rows] for x in states)).sample_segments(segments, elapsed)
    q, v, a = (np.concatenate(both)[kept] for both in zip(states, added, strict=True))
    return SampledTrajectory(
        motion.joint_names, time, q, v, a, source=motion.source, payloads=motion.payloads
    )
