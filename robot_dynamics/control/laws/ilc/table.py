"""The feed-forward learned for one trajectory, and the pure step from one repeat to the next."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.laws.friction import joint_friction
from robot_dynamics.control.safety.supervisor import Seen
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
        """Return the table with which a path begins."""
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

    def after(self, robot: ControlledRobot, run: Seen, zero: float) -> FeedforwardTable:
        """Return the table after a run on a clock that read zero at that stamp.

        u <- Q (u + γ (d - u)), where d is the effort that the model lacked and Q a low-pass filter.
        """
        width = _SMOOTHING / (self.times[1] - self.times[0])
        half = math.ceil(3 * width)
        weights = np.exp(-0.5 * (np.arange(-half, half + 1) / width) ** 2)

        def smoothed(column: Array) -> Array:
            return np.convolve(np.pad(column, half, "edge"), weights / weights.sum(), "valid")

        middles, lacking, saturated = _lacking(robot, run)
        missing = np.zeros_like(self.efforts)
        if len(middles):
            columns = np.column_stack([lacking, saturated]).T
            *d, cut = (np.interp(zero + self.times, middles, column) for column in columns)
            missing = np.where(cut[:, None] > 0, 0.0, np.column_stack(d) - self.efforts)
        stepped = self.efforts + _GAIN * missing
        error = float(np.abs(run.reference.q - run.q[:, robot.joints.index]).max())
        most = _MOST * robot.joints.effort_limit
        efforts = np.clip(np.column_stack([smoothed(x) for x in stepped.T]), -most, most)
        return replace(self, efforts=efforts, errors=(*self.errors[-999:], error))


def _lacking(robot: ControlledRobot, run: Seen) -> tuple[Array, Array, Array]:
    """Return the stamps between a run's rows, the effort beyond the model's, and the time cut."""
    joints, dt = robot.joints, np.diff(run.time)[:, None]
    rows = (run.time, run.q, run.v, run.reference.v, run.gravity)
    time, q, v, v_ref, gravity = ((x[1:] + x[:-1]) / 2 for x in rows)
    rigid = robot.dynamics.featherstone.inverse_dynamics(q, v, np.diff(run.v, axis=0) / dt)
    known = rigid[:, joints.index] + joint_friction(joints, v_ref, gravity) + joints.offset
    if robot.lookahead and len(time):  # A command is for the motion that comes this much later.
        acts = time + robot.lookahead - robot.period / 2
        known = np.column_stack([np.interp(acts, time, column) for column in known.T])
    return time, np.diff(run.impulse, axis=0) / dt - known, np.diff(run.saturated_for)


def context_of(robot: ControlledRobot) -> tuple[object, ...]:
    """Return what a table depends on besides its path."""
    return robot.settings.mode, robot.model
