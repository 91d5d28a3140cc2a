"""Computed torque: the model turns the arm into independent double integrators."""

from __future__ import annotations

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import each_joint
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.laws.tracking import TrackingLaw


def _acceleration(
    q: Scalar, v: Scalar, q_ref: Scalar, v_ref: Scalar, a_ref: Scalar, kp: Scalar, kd: Scalar
) -> Scalar:
    return a_ref + kp * (q_ref - q) + kd * (v_ref - v)


class ComputedTorque(TrackingLaw):
    """tau = M(q) (a_ref + ω² e + 2 ζ ω ė) + C(q, v) v + g(q) + friction(v_ref) + integral."""

    checks_gravity = True

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        self.acceleration = each_joint(_acceleration, robot.joints.count)

    def step(self, tick: Tick, memory: Array) -> tuple[Array, Array]:
        if not self.feeds_back:
            return self.feedforward(tick, tick.v, tick.reference.a), memory
        gains = self.robot.gains
        acceleration = self.acceleration(
            tick.position, tick.velocity, *tick.reference, gains.stiffness, gains.damping
        )
        effort = self.feedforward(tick, tick.v, acceleration)
        return self.with_integral(tick, effort, memory)

    def with_integral(self, tick: Tick, effort: Array, memory: Array) -> tuple[Array, Array]:
        """Return the effort with integral action, and the next memory."""
        if not self.integrates:
            return effort, self.no_effort
        gains, joints = self.robot.gains, self.robot.joints
        pull = joints.spread(gains.stiffness * (tick.reference.q - tick.position))
        memory = self.integrated(tick, memory, joints.pick(tick.mass_matrix.dot(pull)))
        return effort + memory, memory
