"""Joint PD with feed-forward: a wrong model costs accuracy, but the feedback stays passive."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Constants
from robot_dynamics.compiler.vectorize import minimum, sqrt, where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.laws.tracking import Integral, TrackingLaw, feedforward

# Gains that suit the arm's lightest mode leave its heavy ones, which swing the whole arm, almost
# undamped. So this share of the default damping acts through M(q), on every mode alike.
_SHARE_THROUGH_M = 0.2


class JointPd(Constants):
    """Kp e + Kd ė. Kp is diagonal, and so is Kd where `kp` or `kd` is given."""

    def __init__(self, robot: ControlledRobot) -> None:
        setting = robot.joints.setting
        self._ratio, self._kp, self._kd = setting("damping_ratio"), setting("kp"), setting("kd")
        self._weight = np.sqrt(_SHARE_THROUGH_M * robot.gains.damping * (self._kp + self._kd == 0))

    def efforts(self, robot: ControlledRobot, now: Now) -> tuple[Array, Array]:
        """Return the spring's and the damper's, in N m."""
        stiffness, shared, weight = robot.gains.stiffness, now.shared_inertia, self._weight
        # It is damping that a held command destabilises, so stiffness may exceed the joint's share.
        kp = where(self._kp, self._kp, stiffness * minimum(now.apparent_inertia, 2 * shared))
        damping = 2 * self._ratio * sqrt(where(self._kp, self._kp / shared, stiffness))
        kd = where(self._kd, self._kd, (damping - weight * weight) * shared)
        error, rate = now.reference.q - now.position, now.reference.v - now.velocity
        damper = kd * rate + weight * (now.mass_matrix @ (weight * rate))
        return robot.feeds_back * kp * error, robot.feeds_back * damper


class PdFeedforward(TrackingLaw):
    """tau = M(q) a_ref + C(q, v_ref) v_ref + g(q) + friction(v_ref) + Kp e + Kd ė + integral.

    The model sees the measured q, so gravity stays cancelled however soft the gains are.
    """

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        self._pd = JointPd(robot)

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Integral
    ) -> tuple[Array, Integral]:
        spring, damper = self._pd.efforts(robot, now)
        effort = feedforward(robot, dyn, now, now.reference.v, now.reference.a) + spring + damper
        return self.with_integral(now, effort, spring, memory)
