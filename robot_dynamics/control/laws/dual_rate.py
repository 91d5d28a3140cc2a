"""Dual-rate computed torque: the feedback runs on every tick, and the model less often."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.laws.computed_torque import ComputedTorque
from robot_dynamics.control.laws.law import Law


class Terms(NamedTuple):
    """The model as it was last evaluated, for the commanded joints."""

    robot: ControlledRobot
    age: float
    mass_matrix: Array
    bias: Array
    """C v + g."""


class DualRate(Law[tuple[Terms, Array]]):
    """tau = M̄ (a_ref + ω² e + 2 ζ ω ė) + h̄ + friction(v_ref) + integral, at `model_rate`."""

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        self._fast = ComputedTorque(robot)
        self._period = max(1 / robot.settings.model_rate, robot.period)
        self._mass_matrix = robot.dynamics.checked("mass_matrix", robot.model.neutral())
        self._own = np.ix_(robot.joints.index, robot.joints.index)
        self._rest = np.zeros(robot.model.nv)

    def begin(self, tick: Tick) -> tuple[Terms, Array]:
        return self._terms(tick), self._fast.begin(tick)

    def step(self, tick: Tick, memory: tuple[Terms, Array]) -> tuple[Array, tuple[Terms, Array]]:
        (terms, integral), fast = memory, self._fast
        robot, age, M, bias = terms
        if robot is not self.robot or age + tick.dt > self._period + self.robot.period / 2:
            robot, age, M, bias = self._terms(tick)
        joints, gains, (_, v_ref, acceleration) = robot.joints, robot.gains, tick.reference
        if fast.feeds_back:
            state = (tick.position, tick.velocity, *tick.reference)
            acceleration = fast.acceleration(*state, gains.stiffness, gains.damping)
        effort = fast.with_friction(
            M.dot(acceleration) + bias, v_ref, joints.coulomb, joints.viscous
        )
        if fast.feeds_back:
            effort, integral = fast.with_integral(tick, effort, integral)
        return effort, (Terms(robot, age + tick.dt, M, bias), integral)

    def published(self, memory: tuple[Terms, Array]) -> dict[str, Array]:
        return self._fast.published(memory[1])

    def _terms(self, tick: Tick) -> Terms:
        """Evaluate the model where the arm will be halfway to the next evaluation."""
        robot, half = self.robot, self._period / 2
        q, v = tick.q + tick.v * half, tick.v + robot.joints.spread(tick.reference.a) * half
        bias = robot.joints.pick(robot.inverse_dynamics(q, v, self._rest))
        return Terms(robot, 0.0, self._mass_matrix(q)[self._own], bias)
