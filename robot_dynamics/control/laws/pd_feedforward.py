"""Joint PD with feed-forward: a wrong model costs accuracy, but does not couple the joints."""

from __future__ import annotations

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar, select, sqrt
from robot_dynamics.control.each_joint import each_joint
from robot_dynamics.control.laws.tracking import TrackingLaw
from robot_dynamics.control.rig import Rig, Tick


def _spring_and_damper(
    q: Scalar,
    v: Scalar,
    q_ref: Scalar,
    v_ref: Scalar,
    inertia: Scalar,
    stiffness: Scalar,
    ratio: Scalar,
    given_kp: Scalar,
    given_kd: Scalar,
) -> tuple[Scalar, Scalar]:
    kp = select(given_kp, given_kp, stiffness * inertia)
    kd = select(given_kd, given_kd, 2 * ratio * sqrt(kp * inertia))
    return kp * (q_ref - q), kd * (v_ref - v)


class PdFeedforward(TrackingLaw):
    """tau = M(q) a_ref + C(q, v_ref) v_ref + g(q) + friction(v_ref) + Kp e + Kd ė + integral.

    The model sees the measured q, so gravity stays cancelled however soft the gains are.
    """

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        given = (rig.joints.setting(name) for name in ("damping_ratio", "kp", "kd"))
        self._gains = (rig.gains.stiffness, *given)
        self._spring_and_damper = each_joint(_spring_and_damper, rig.joints.count)

    def feedback(self, tick: Tick) -> tuple[Array, Array]:
        """Return Kp e and Kd ė."""
        if not self.feeds_back:
            return self.no_effort, self.no_effort
        q_ref, v_ref, _ = tick.reference
        spring, damper = self._spring_and_damper(
            tick.position, tick.velocity, q_ref, v_ref, tick.shared_inertia, *self._gains
        )
        return spring, damper

    def step(self, tick: Tick, memory: Array) -> tuple[Array, Array]:
        v = self.rig.joints.spread(tick.reference.v, tick.v)
        spring, damper = self.feedback(tick)
        effort = self.feedforward(tick, v, tick.reference.a) + spring + damper
        if not self.integrates:
            return effort, self.no_effort
        memory = self.integrated(tick, memory, spring)
        return effort + memory, memory
