"""Feedback that outruns the torque rate limit, which then acts as a growing delay."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import at_largest, clip, maximum, where
from robot_dynamics.control.core.findings import WIND_UP, Finding, first, found
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.safety.output_stage import Output

_LAG, _LASTING = 0.01, 0.15
"""It is wind-up when the effort is this far behind for this long, in seconds."""
_SWING_TIME = 0.025


class WindUp(NamedTuple):
    """Notices the oscillation that follows, and ends it."""

    behind_for: Scalar = 0.0
    finding: Finding = Finding()

    def watch(self, joints: Joints, output: Output, dt: Scalar) -> WindUp:
        """Return this after one more output."""
        lag, joint, limit = at_largest(output.lag, joints.rate_limit)
        behind_for = maximum(0.0, self.behind_for + where(lag - _LAG, dt, -dt))
        new = found(behind_for - _LASTING, WIND_UP, joint, lag, limit)
        return WindUp(behind_for, first(self.finding, new))

    def calmed(self, joints: Joints, effort: Array, gravity: Array) -> Array:
        """Once it has happened, keep the effort near enough to gravity to swing back in time."""
        most = joints.rate_limit * _SWING_TIME
        return np.asarray(
            where(self.finding.code, gravity + clip(effort - gravity, -most, most), effort)
        )
