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


def between_samples(motion: SampledTrajectory) -> SampledTrajectory | None:
    """Return the spline through the samples, finely, wherever they are too few to show a peak."""
    steps = np.diff(motion.time)
    coarse = np.flatnonzero(
        ((steps > _MAX_STEP_S) & ~gaps_in(motion.time)) | (len(steps) < _MIN_STEPS)
    )
    if not len(coarse):
        return None
    rows = np.union1d(coarse, coarse + 1)
    states = (x[rows] for x in (motion.position, motion.velocity, motion.acceleration))
    each = int(np.clip(_MAX_SAMPLES // len(coarse), 4, 200))
    elapsed = (steps[coarse, None] * (np.arange(each) + 0.5) / each).ravel()
    time, kept = np.unique(motion.time[coarse].repeat(each) + elapsed, return_index=True)
    segments = np.searchsorted(rows, coarse).repeat(each)
    fine = Spline(motion.time[rows], *states).sample_segments(segments[kept], elapsed[kept])
    return SampledTrajectory(
        motion.joint_names, time, *fine, source=motion.source, payloads=motion.payloads
    )
