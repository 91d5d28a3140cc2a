"""Joint PD with feed-forward: a wrong model costs accuracy, but the feedback stays passive."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar, minimum, select, sqrt
from robot_dynamics.compiler.vectorize import each_joint
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.laws.tracking import TrackingLaw

# Gains that suit the arm's lightest mode leave its heavy ones, which swing the whole arm, almost
# undamped. So this share of the default damping acts through M(q), on every mode alike.
_SHARE_THROUGH_M = 0.2


def _spring_and_damper(
    q: Scalar,
    v: Scalar,
    q_ref: Scalar,
    v_ref: Scalar,
    apparent: Scalar,
    shared: Scalar,
    stiffness: Scalar,
    ratio: Scalar,
    given_kp: Scalar,
    given_kd: Scalar,
    weight: Scalar,
) -> tuple[Scalar, Scalar, Scalar]:
    # It is damping that a held command destabilises, so stiffness may exceed the joint's share.
    kp = select(given_kp, given_kp, stiffness * minimum(apparent, 2 * shared))
    damping = 2 * ratio * sqrt(select(given_kp, given_kp / shared, stiffness))
    kd = select(given_kd, given_kd, (damping - weight * weight) * shared)
    return kp * (q_ref - q), kd * (v_ref - v), weight * (v_ref - v)


def _total(effort: Scalar, spring: Scalar, damper: Scalar, weight: Scalar, rest: Scalar) -> Scalar:
    return effort + spring + damper + weight * rest


class PdFeedforward(TrackingLaw):
    """tau = M(q) a_ref + C(q, v_ref) v_ref + g(q) + friction(v_ref) + Kp e + Kd ė + integral.

    The model sees the measured q, so gravity stays cancelled however soft the gains are. Kp is
    diagonal, and so is Kd where `kp` or `kd` is given.
    """

    checks_gravity = True

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        ratio, kp, kd = (robot.joints.setting(name) for name in ("damping_ratio", "kp", "kd"))
        self._weight = np.sqrt(_SHARE_THROUGH_M * robot.gains.damping * (kp + kd == 0))
        self._gains = (robot.gains.stiffness, ratio, kp, kd, self._weight)
        self._spring_and_damper = each_joint(_spring_and_damper, robot.joints.count)
        self._total = each_joint(_total, robot.joints.count)

    def with_feedback(self, tick: Tick, effort: Array) -> tuple[Array, Array]:
        """Return effort + Kp e + Kd ė, and Kp e alone."""
        if not self.feeds_back:
            return effort, self.no_effort
        joints, (q_ref, v_ref, _) = self.robot.joints, tick.reference
        inertias = (tick.apparent_inertia, tick.shared_inertia)
        spring, damper, weighted = self._spring_and_damper(
            tick.position, tick.velocity, q_ref, v_ref, *inertias, *self._gains
        )
        through_m = joints.pick(tick.mass_matrix.dot(joints.spread(weighted)))
        return self._total(effort, spring, damper, self._weight, through_m), spring

    def step(self, tick: Tick, memory: Array) -> tuple[Array, Array]:
        v = self.robot.joints.spread(tick.reference.v, tick.v)
        effort, spring = self.with_feedback(tick, self.feedforward(tick, v, tick.reference.a))
        if not self.integrates:
            return effort, self.no_effort
        memory = self.integrated(tick, memory, spring)
        return effort + memory, memory
