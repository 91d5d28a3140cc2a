"""What the laws that track a joint reference share: feed-forward and integral action."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import clip, where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.laws.friction import joint_friction
from robot_dynamics.control.laws.law import Law

_INTEGRAL_SHARE = 0.3
_LONGEST_STALL = 0.05


def ahead(robot: ControlledRobot, now: Now, v: Array, a: Array) -> tuple[Array, Array, Array]:
    """From the commanded joints' v and a, return the whole model's state when the command acts.

    That is `command_lag` from now, or else in the middle of this tick. After a stall another is
    likely, and the command will then be held for as long.
    """
    joints, stall = robot.joints, clip(now.dt - robot.period, 0.0, _LONGEST_STALL)
    lag = where(robot.lookahead, robot.lookahead + stall / 2, 0.0)
    v = joints.spread(v + lag * now.reference.a, now.v)
    return now.q + v * where(lag, lag, robot.period / 2), v, joints.spread(a)


def feedforward(robot: ControlledRobot, dyn: TracedDynamics, now: Now, v: Array, a: Array) -> Array:
    """Return M a + C v + g + friction(v_ref) in N m, for the commanded joints' v and a.

    Friction is the reference's: cancelling it at the measured speed would be positive feedback.
    """
    joints = robot.joints
    rigid = dyn.checked("inverse_dynamics", *ahead(robot, now, v, a))
    v_ref = joints.pick(ahead(robot, now, now.reference.v, a)[1])
    return joints.pick(rigid) + joint_friction(joints, v_ref, now.gravity) + joints.offset


class Integral(NamedTuple):
    """The effort that integral action has built up."""

    effort: Array


class TrackingLaw(Law[Integral]):
    """A law with integral action: d(integral)/dt = `integral_rate` · the spring's effort."""

    def __init__(self, robot: ControlledRobot) -> None:
        self._rate = robot.joints.setting("integral_rate")
        most = _INTEGRAL_SHARE * robot.joints.effort_limit * robot.feeds_back
        self._most = np.where(self._rate > 0, most, 0.0)

    def begin(self) -> Integral:
        return Integral(np.zeros(len(self._rate)))

    def published(self, memory: Integral) -> dict[str, Array]:
        return {"integral_effort": memory.effort} if self._rate.any() else {}

    def with_integral(
        self, now: Now, effort: Array, spring: Array, memory: Integral
    ) -> tuple[Array, Integral]:
        """Return the effort with the integral, which takes over a little more of `spring`."""
        dt = where(now.saturated, 0.0, now.dt)
        total = clip(memory.effort + self._rate * spring * dt, -self._most, self._most)
        return effort + total, Integral(total)
