"""Soft joint limits and the speed limit, which act beside every law."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar, clamp, maximum, minimum
from robot_dynamics.compiler.vectorize import UNBOUNDED, each_joint
from robot_dynamics.control.core.robot import ControlledRobot, Tick

Walls = tuple[Array, Array]
"""Where each joint is pushed back, below and above."""


def _limited(
    effort: Scalar,
    q: Scalar,
    v: Scalar,
    q_ref: Scalar,
    v_ref: Scalar,
    inertia: Scalar,
    low: Scalar,
    high: Scalar,
    soft_low: Scalar,
    soft_high: Scalar,
    slack: Scalar,
    top_speed: Scalar,
    kp: Scalar,
    kd: Scalar,
    *,
    follows: Scalar,
) -> tuple[Scalar, Scalar, Scalar]:
    # A joint found beyond a wall is not thrown back: the wall follows it home.
    low, high = minimum(soft_low, maximum(low, q)), maximum(soft_high, minimum(high, q))
    # Looking ahead by kd / kp makes the wall a damped spring that sets in with no step.
    ahead, planned = q + v * kd / kp, q_ref + v_ref * kd / kp
    # A checked trajectory may go right up to a limit, so the walls make way for the reference.
    way = slack - (1 - follows) * UNBOUNDED
    beyond = ahead - clamp(ahead, minimum(low, planned - way), maximum(high, planned + way))
    allowed = maximum(top_speed, follows * abs(v_ref))
    too_fast = v - clamp(v, -allowed, allowed)
    return effort - inertia * (kp * beyond + kd * too_fast), low, high


class SoftLimits:
    """A damped spring near each joint limit, and a damper above each speed limit."""

    def __init__(self, robot: ControlledRobot) -> None:
        joints, gains = robot.joints, robot.gains
        span = joints.upper - joints.lower
        margin = joints.setting("soft_limit_margin", np.minimum(0.02 * span, 0.1))
        margin = np.minimum(margin, span / 2)
        soft = (joints.lower + margin, joints.upper - margin, margin / 2)
        self._constants = (*soft, joints.velocity_limit, gains.stiffness, gains.damping)
        self._limited = each_joint(_limited, joints.count)
        self._flags = (np.zeros(1), np.ones(1))
        self.open = (np.full(joints.count, -UNBOUNDED), np.full(joints.count, UNBOUNDED))
        """The walls to begin with, which close in on the arm at its next tick."""

    def step(self, tick: Tick, effort: Array, walls: Walls, follows: bool) -> tuple[Array, Walls]:
        """Return the effort with the limits' own added, and the next walls."""
        q_ref, v_ref, _ = tick.reference
        state = (tick.position, tick.velocity, q_ref, v_ref, tick.apparent_inertia)
        effort, low, high = self._limited(
            effort, *state, *walls, *self._constants, self._flags[follows]
        )
        return effort, (low, high)
