"""The one way out: every effort passes its limits and the hardware profile here."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar, clamp
from robot_dynamics.compiler.vectorize import UNBOUNDED, each_joint
from robot_dynamics.control.core.robot import ControlledRobot


class Output(NamedTuple):
    """An effort after the limits."""

    command: Array
    """In the driver's units."""
    sent: Array
    """The same in N m."""
    total: Array
    """What the motor gives: `sent` and the firmware's gravity."""
    excess: Array
    """By how much the wanted effort was beyond its limit."""
    lag: Array
    """How many seconds the rate limit has left the effort behind the wanted one."""


def _shaped(
    wanted: Scalar,
    firmware: Scalar,
    before: Scalar,
    limit: Scalar,
    rate_limit: Scalar,
    scale: Scalar,
    *,
    dt: Scalar,
) -> tuple[Scalar, ...]:
    within = clamp(wanted, -limit, limit)
    due = clamp(within - firmware, -limit, limit)
    sent = clamp(due, before - rate_limit * dt, before + rate_limit * dt)
    return sent / scale, sent, sent + firmware, abs(wanted - within), abs(due - sent) / rate_limit


class OutputStage:
    """Limits an effort, takes off the gravity that the firmware adds, and scales it."""

    def __init__(self, robot: ControlledRobot) -> None:
        self._robot, joints, dynamics = robot, robot.joints, robot.dynamics
        self._dt, scale = np.zeros(1), joints.setting("effort_scale")
        self._constants = (joints.effort_limit, joints.rate_limit, scale, self._dt)
        self._shaped = each_joint(_shaped, joints.count)
        self._nothing = np.zeros(joints.count)
        self._bare_gravity = None
        if robot.model.payload and not robot.settings.firmware_knows_payload:
            bare = dynamics.featherstone.with_model(replace(robot.model, payload=None))
            bare.gravity_torque(robot.model.neutral())
            self._bare_gravity = bare.gravity_torque

    def firmware_effort(self, q: Array, gravity: Array) -> Array:
        """Return what the firmware adds by itself, where the whole gravity torque is `gravity`."""
        if not self._robot.profile.adds_gravity:
            return self._nothing
        return self._robot.joints.pick(self._bare_gravity(q)) if self._bare_gravity else gravity

    def step(self, wanted: Array, firmware: Array, before: Output | None, dt: float) -> Output:
        """Return the output that comes nearest to `wanted`, dt after the one before."""
        if before is None:
            sent, dt = self._nothing, UNBOUNDED
        else:
            sent = before.sent
        self._dt[0] = dt
        return Output._make(self._shaped(wanted, firmware, sent, *self._constants))
