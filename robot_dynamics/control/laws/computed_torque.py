"""Computed torque: the model turns the arm into independent double integrators."""

from __future__ import annotations

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.laws.tracking import Integral, TrackingLaw, feedforward


def accelerations(robot: ControlledRobot, now: Now) -> tuple[Array, Array]:
    """Return a_ref + ω² e + 2 ζ ω ė, and ω² e alone, in rad/s²."""
    (q_ref, v_ref, a_ref), (kp, kd) = now.reference, robot.gains
    spring = kp * (q_ref - now.position)
    return a_ref + robot.feeds_back * (spring + kd * (v_ref - now.velocity)), spring


class ComputedTorque(TrackingLaw):
    """tau = M(q) (a_ref + ω² e + 2 ζ ω ė) + C(q, v) v + g(q) + friction(v_ref) + integral."""

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Integral
    ) -> tuple[Array, Integral]:
        a, spring = accelerations(robot, now)
        effort = feedforward(robot, dyn, now, now.velocity, a)
        return self.with_integral(now, effort, now.mass_matrix @ spring, memory)
