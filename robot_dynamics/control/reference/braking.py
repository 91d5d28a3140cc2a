"""Coming to rest inside the limits, in closed form, so that the tick needs no Python for it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import UNBOUNDED, clip, largest, maximum, smallest, where
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.robot import Now, Snapshot
from robot_dynamics.trajectory.spline import Sample, Spline

_MIN_TIME, _MAX_TIME, _MIN_TIME_AT_LIMIT = 0.15, 1.0, 0.02
"""Seconds to brake: the usual least, the most, and the least before a joint limit."""
_BRAKING_SHARE = 0.5
# Noise on a joint that rests against its stop must not make the others brake hard.
_MOVING = 0.01


def braking_time(joints: Joints, now: Now | Snapshot, v: Array) -> Scalar:
    """Return how long losing the speed v takes on a share of the effort that gravity leaves."""
    spare = _BRAKING_SHARE * joints.spare_effort(now.gravity)
    return clip(largest(1.5 * abs(now.mass_matrix @ v) / spare), _MIN_TIME, _MAX_TIME)


class Braking(NamedTuple):
    """The quintic from q and v, with no acceleration, to `rest`.

    With room enough the speed falls as 1 - 3s² + 2s³, which covers v T / 2 and peaks at 1.5 v / T.
    """

    q: Array
    v: Array
    rest: Array
    start: Scalar = 0.0
    duration: Scalar = _MIN_TIME

    @staticmethod
    def of(joints: Joints, now: Now | Snapshot, q: Array, v: Array) -> Braking:
        """Return the braking that begins now."""
        room, speed = maximum(where(v, joints.upper - q, q - joints.lower), 0.0), abs(v)
        before_limit = where(speed - _MOVING, 2 * room / maximum(speed, _MOVING), UNBOUNDED)
        duration = maximum(
            smallest([braking_time(joints, now, v), *before_limit]), _MIN_TIME_AT_LIMIT
        )
        return Braking(q, v, q + clip(v * duration / 2, -room, room), now.time, duration)

    def sample(self, time: Scalar) -> Sample:
        """Return the reference at a stamp."""
        T, zero = self.duration, np.zeros(len(self.q))
        s, d, u = maximum(time - self.start, 0.0) / T, self.rest - self.q, self.v * T
        powers = np.array([self.q, u, zero, 10 * d - 6 * u, 8 * u - 15 * d, 6 * d - 3 * u])
        q, v, a = Sample.of_quintic(powers, s)
        return where(1 - s, Sample(q, v / T, a / (T * T)), Sample(self.rest, zero, zero))

    def spline(self) -> Spline:
        """Return the same on a clock that begins at 0."""
        zero = np.zeros_like(self.q)
        return Spline([0.0, self.duration], [self.q, self.rest], [self.v, zero], [zero, zero])
