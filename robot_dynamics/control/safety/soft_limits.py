"""Soft joint limits and the speed limit, which act beside every law."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Constants
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import UNBOUNDED, clip, maximum, minimum, where
from robot_dynamics.control.core.robot import ControlledRobot, Now


class Walls(NamedTuple):
    """Where something is pushed back, below and above."""

    low: Array
    high: Array

    @staticmethod
    def open(count: int) -> Walls:
        """Return the walls to begin with, which close in at the next tick."""
        return Walls(np.full(count, -UNBOUNDED), np.full(count, UNBOUNDED))

    def closing_on(self, x: Array, home: Walls) -> Walls:
        """Return the walls nearer to `home`. What is beyond one is followed, not thrown back."""
        low, high = maximum(self.low, x), minimum(self.high, x)
        return Walls(minimum(home.low, low), maximum(home.high, high))


class SoftLimits(Constants):
    """tau = -m (ω² · depth in a wall + 2 ζ ω · speed above the limit), for a joint's inertia m."""

    def __init__(self, robot: ControlledRobot) -> None:
        joints = robot.joints
        span = joints.upper - joints.lower
        margin = joints.setting("soft_limit_margin", np.minimum(0.02 * span, 0.1))
        margin = np.minimum(margin, span / 2)
        self._home, self._slack = Walls(joints.lower + margin, joints.upper - margin), margin / 2

    def step(
        self, robot: ControlledRobot, now: Now, walls: Walls, follows: Scalar
    ) -> tuple[Array, Walls]:
        """Return the effort to add, and the next walls. `follows`: the reference counts."""
        (kp, kd), (q_ref, v_ref, _), v = robot.gains, now.reference, now.velocity
        walls = walls.closing_on(now.position, self._home)
        # Looking ahead by kd / kp makes the wall a damped spring that sets in with no step.
        ahead, planned = now.position + v * kd / kp, q_ref + v_ref * kd / kp
        # A checked trajectory may go right up to a limit, so the walls make way for the reference.
        way = where(follows, self._slack, -UNBOUNDED)
        low, high = minimum(walls.low, planned - way), maximum(walls.high, planned + way)
        allowed = maximum(robot.joints.velocity_limit, follows * abs(v_ref))
        beyond, too_fast = ahead - clip(ahead, low, high), v - clip(v, -allowed, allowed)
        return -now.apparent_inertia * (kp * beyond + kd * too_fast), walls
