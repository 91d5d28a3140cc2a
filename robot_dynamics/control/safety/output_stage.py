"""The one way out: every effort passes its limits and the hardware profile here."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Constants
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import UNBOUNDED, clip, maximum, minimum, where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.featherstone.mechanism import tunable_values


class Output(NamedTuple):
    """An effort after the limits, in N m."""

    sent: Array
    total: Array
    """What the motor gives: `sent` and the firmware's gravity."""
    excess: Array
    """By how much the wanted effort was beyond its limit."""
    lag: Array
    """How many seconds the rate limit has left the effort behind the wanted one."""
    usual_dt: Scalar = UNBOUNDED
    exists: Scalar = 0.0
    """0 until the first command after a start, which no rate limit holds back."""

    @staticmethod
    def none(count: int) -> Output:
        """Return the output of a controller that has sent nothing yet."""
        return Output(*np.zeros((4, count)))


class OutputStage(Constants):
    """command = clip(clip(tau) - firmware) / scale, changing no faster than the rate limit."""

    def __init__(self, robot: ControlledRobot) -> None:
        self.scale = robot.joints.setting("effort_scale")
        self._adds_gravity = float(robot.profile.adds_gravity)
        self._lacks_payload = float(
            bool(robot.model.payload) and not robot.settings.firmware_knows_payload
        )
        self._bare = np.array(tunable_values(replace(robot.model, payload=None)), dtype=float)

    def firmware_effort(
        self, robot: ControlledRobot, dyn: TracedDynamics, q: Array, gravity: Array
    ) -> Array:
        """Return what the firmware adds by itself, where the whole gravity torque is `gravity`."""
        bare = robot.joints.pick(dyn.with_inertias(self._bare).unchecked("gravity_torque", q))
        return np.asarray(
            where(self._adds_gravity, where(self._lacks_payload, bare, gravity), 0 * bare)
        )

    def step(
        self, robot: ControlledRobot, wanted: Array, firmware: Array, last: Output, dt: Scalar
    ) -> Output:
        """Return the output that comes nearest to `wanted`, dt after the last."""
        limit, rate_limit = robot.joints.effort_limit, robot.joints.rate_limit
        within = clip(wanted, -limit, limit)
        due = clip(within - firmware, -limit, limit)
        # One long gap must not let a large step past the rate limit, though a slow rate may.
        most = rate_limit * where(last.exists, minimum(dt, last.usual_dt), UNBOUNDED)
        sent = clip(due, last.sent - most, last.sent + most)
        lag = abs(due - sent) / rate_limit
        usual_dt = maximum(dt, robot.period)
        return Output(sent, sent + firmware, abs(wanted - within), lag, usual_dt, 1.0)
