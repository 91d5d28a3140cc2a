"""Feedback that outruns the torque rate limit, which then acts as a growing delay."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.safety.output_stage import Output

_LAG, _LASTING = 0.01, 0.15
"""It is wind-up when the effort is this far behind for this long, in seconds."""
_SWING_TIME = 0.025


class WindUp:
    """Notices the oscillation that follows, and ends it."""

    def __init__(self) -> None:
        self.cause = ""
        """Set once it has happened."""
        self._behind_for = 0.0

    def watch(self, joints: Joints, output: Output, dt: float) -> None:
        """Note how far behind an output is."""
        behind = max(output.lag.tolist()) > _LAG
        self._behind_for = max(0.0, self._behind_for + (dt if behind else -dt))
        if self._behind_for > _LASTING and not self.cause:
            i = int(output.lag.argmax())
            self.cause = (
                f"the effort of joint '{joints.names[i]}' cannot keep up under its rate limit of "
                f"{joints.rate_limit[i]:g} {joints.units(i)[1]}/s: lower 'bandwidth'"
            )

    def calmed(self, joints: Joints, effort: Array, gravity: Array) -> Array:
        """Return the effort, so near to gravity that it can swing back before the loop minds."""
        most = joints.rate_limit * _SWING_TIME
        return np.asarray(gravity + np.clip(effort - gravity, -most, most))
