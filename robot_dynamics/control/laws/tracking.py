"""What the laws that track a joint reference share: feed-forward and integral action."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar, clamp
from robot_dynamics.compiler.vectorize import each_joint
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.laws.friction import friction
from robot_dynamics.control.laws.law import Law, Memory

CREEP = 0.002
"""The reference speed below which its friction fades out."""
_INTEGRAL_SHARE = 0.3


def _half_a_tick_on(q: Scalar, v: Scalar, *, period: Scalar) -> Scalar:
    return q + v * period / 2


def _with_friction(rigid: Scalar, v: Scalar, coulomb: Scalar, viscous: Scalar) -> Scalar:
    return rigid + friction(v, coulomb, viscous, CREEP)


def _integrated(total: Scalar, spring: Scalar, rate: Scalar, most: Scalar, *, dt: Scalar) -> Scalar:
    return clamp(total + rate * spring * dt, -most, most)


class FeedforwardLaw(Law[Memory]):
    """A law that feeds the model's effort forward."""

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        self._period = np.array([robot.period])
        self._half_a_tick_on = each_joint(_half_a_tick_on, robot.model.nv)
        self.with_friction = each_joint(_with_friction, robot.joints.count)

    def feedforward(self, tick: Tick, v: Array, acceleration: Array) -> Array:
        """Return M a + C v + g + friction, for the whole model's v and the commanded joints' a.

        A command lasts a whole tick, so the model is evaluated in the middle of it. Friction is
        that of the reference: cancelling it at the measured speed would be positive feedback.
        """
        joints = self.robot.joints
        q = self._half_a_tick_on(tick.q, v, self._period)
        rigid = joints.pick(self.robot.inverse_dynamics(q, v, joints.spread(acceleration)))
        effort: Array = self.with_friction(rigid, tick.reference.v, joints.coulomb, joints.viscous)
        return effort


class TrackingLaw(FeedforwardLaw[Array]):
    """A law whose memory is the effort that integral action has built up."""

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        joints = robot.joints
        # Motors that close their own loop get the feed-forward alone.
        self.feeds_back = not robot.profile.motor_pd
        self._rate = joints.setting("integral_rate")
        self._most = np.where(self._rate > 0, _INTEGRAL_SHARE * joints.effort_limit, 0.0)
        self.integrates = bool(self._rate.any())
        self.no_effort = np.zeros(joints.count)
        self._integrated = each_joint(_integrated, joints.count)

    def begin(self, tick: Tick) -> Array:
        return self.no_effort

    def published(self, memory: Array) -> dict[str, Array]:
        return {"integral_effort": memory} if self.integrates else {}

    def integrated(self, tick: Tick, total: Array, spring: Array) -> Array:
        """Return the integral effort after it has taken over a little more of `spring`."""
        dt = np.array([0.0 if tick.saturated else tick.dt])
        grown: Array = self._integrated(total, spring, self._rate, self._most, dt)
        return grown
