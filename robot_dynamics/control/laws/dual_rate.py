"""Dual-rate computed torque: the feedback is renewed on every tick, and the model less often."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import UNBOUNDED, flag, where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.laws.computed_torque import ComputedTorque, accelerations
from robot_dynamics.control.laws.friction import joint_friction
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.laws.tracking import Integral


class Terms(NamedTuple):
    """The model as it was last taken, for the commanded joints."""

    age: Scalar
    mass_matrix: Array
    bias: Array
    """C v + g."""
    integral: Integral


class DualRate(Law[Terms]):
    """tau = M̄ (a_ref + ω² e + 2 ζ ω ė) + h̄ + friction(v_ref) + integral, at `model_rate`."""

    def __init__(self, robot: ControlledRobot) -> None:
        self._fast, self._count = ComputedTorque(robot), robot.joints.count
        self._period = max(1 / robot.settings.model_rate, robot.period)

    def begin(self) -> Terms:
        n = self._count
        return Terms(UNBOUNDED, np.zeros((n, n)), np.zeros(n), self._fast.begin())

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Terms
    ) -> tuple[Array, Terms]:
        # The model is taken where the arm will be halfway to the next time.
        joints, half = robot.joints, self._period / 2
        q, v = now.q + now.v * half, now.v + joints.spread(now.reference.a) * half
        bias = joints.pick(dyn.checked("inverse_dynamics", q, v, np.zeros(len(v))))
        fresh = Terms(0.0, joints.block(dyn.checked("mass_matrix", q)), bias, memory.integral)
        stale = flag(memory.age + now.dt - self._period - robot.period / 2) + now.changed
        age, M, bias, integral = where(stale, fresh, memory)

        a, spring = accelerations(robot, now)
        effort = M @ a + bias + joint_friction(joints, now.reference.v, now.gravity) + joints.offset
        effort, integral = self._fast.with_integral(now, effort, now.mass_matrix @ spring, integral)
        return effort, Terms(age + now.dt, M, bias, integral)

    def published(self, memory: Terms) -> dict[str, Array]:
        return self._fast.published(memory.integral)
