"""The feed-forward learned for one trajectory, and the pure step from one repeat to the next."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.trajectory.spline import Spline

_SPACING = 0.005
# The share of what was missing that one repeat learns, and the width in s of the zero-phase
# filter. Without the filter, what the loop's delay turns round would grow from repeat to repeat.
_GAIN, _SMOOTHING = 0.7, 0.012
_MOST = 0.3
_SAME_POSITION, _SAME_SPEED, _SAME_TIME = 1e-3, 1e-2, 1e-4


@dataclass(frozen=True, eq=False)
class FeedforwardTable:
    """An effort for each of `times`, on the clock of `path`."""

    path: Spline
    context: tuple[object, ...]
    """What else must be the same for the efforts to apply."""
    times: Array
    efforts: Array
    errors: tuple[float, ...] = ()
    """The largest tracking error of each repeat so far."""

    @staticmethod
    def blank(robot: ControlledRobot, path: Spline) -> FeedforwardTable:
        """Return the lesson with which a path begins."""
        count = max(math.ceil((path.end - path.start) / max(_SPACING, robot.period)), 1) + 1
        times = np.linspace(path.start, path.end, count)
        return FeedforwardTable(
            path, context_of(robot), times, np.zeros((count, robot.joints.count))
        )

    def is_for(self, robot: ControlledRobot, path: Spline) -> bool:
        """Return whether this is the same trajectory, with the same load."""
        own = self.path
        if own.times.shape != path.times.shape or self.context != context_of(robot):
            return False
        if np.abs(own.times - path.times).max() > _SAME_TIME:
            return False
        if np.abs(own.positions - path.positions).max() > _SAME_POSITION:
            return False
        # Two points inside each segment, with their speeds, fix its polynomial.
        segments, lengths = np.tile(np.arange(len(own.times) - 1), 2), np.diff(own.times)
        elapsed = np.concatenate([lengths / 4, 3 * lengths / 4])
        ours, theirs = (each.sample_segments(segments, elapsed)[:2] for each in (own, path))
        gaps = np.subtract(ours, theirs)
        return bool((np.abs(gaps).max(axis=(1, 2)) <= (_SAME_POSITION, _SAME_SPEED)).all())

    def after(
        self, robot: ControlledRobot, lacking: Array, counts: Array, error: float
    ) -> FeedforwardTable:
        """Return the lesson after a repeat: u <- Q (u + γ (d - u)).

        `lacking` sums, at each of `times`, `counts` samples of d, the effort that the model lacked.
        """
        width = _SMOOTHING / (self.times[1] - self.times[0])
        half = math.ceil(3 * width)
        weights = np.exp(-0.5 * (np.arange(-half, half + 1) / width) ** 2)

        def smoothed(column: Array) -> Array:
            return np.convolve(np.pad(column, half, "edge"), weights / weights.sum(), "valid")

        missing = (lacking - counts[:, None] * self.efforts) / np.maximum(counts, 1.0)[:, None]
        stepped = self.efforts + _GAIN * missing
        most = _MOST * robot.joints.effort_limit
        efforts = np.clip(np.column_stack([smoothed(x) for x in stepped.T]), -most, most)
        return replace(self, efforts=efforts, errors=(*self.errors[-999:], error))


def context_of(robot: ControlledRobot) -> tuple[object, ...]:
    """Return what a lesson depends on besides its path."""
    return robot.settings.mode, robot.model
