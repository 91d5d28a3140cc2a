"""Dual-rate computed torque: the feedback runs on every tick, and the model less often."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.laws.computed_torque import ComputedTorque
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.rig import Rig, Tick


class Terms(NamedTuple):
    """The model as it was last evaluated, for the commanded joints."""

    rig: Rig
    age: float
    mass_matrix: Array
    bias: Array
    """C v + g."""


class DualRate(Law[tuple[Terms, Array]]):
    """tau = M̄ (a_ref + ω² e + 2 ζ ω ė) + h̄ + friction(v_ref) + integral, at `model_rate`."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._fast = ComputedTorque(rig)
        self._period = max(1 / rig.settings.model_rate, rig.period)
        self._mass_matrix = rig.dynamics.checked("mass_matrix", rig.model.neutral())
        self._own = np.ix_(rig.joints.index, rig.joints.index)
        self._rest = np.zeros(rig.model.nv)

    def begin(self, tick: Tick) -> tuple[Terms, Array]:
        return self._terms(tick), self._fast.begin(tick)

    def step(self, tick: Tick, memory: tuple[Terms, Array]) -> tuple[Array, tuple[Terms, Array]]:
        (terms, integral), fast = memory, self._fast
        rig, age, M, bias = terms
        if rig is not self.rig or age + tick.dt > self._period + self.rig.period / 2:
            rig, age, M, bias = self._terms(tick)
        joints, gains, (_, v_ref, acceleration) = rig.joints, rig.gains, tick.reference
        if fast.feeds_back:
            state = (tick.position, tick.velocity, *tick.reference)
            acceleration = fast.acceleration(*state, gains.stiffness, gains.damping)
        effort = fast.with_friction(
            M.dot(acceleration) + bias, v_ref, joints.coulomb, joints.viscous
        )
        if fast.feeds_back:
            effort, integral = fast.with_integral(tick, effort, integral)
        return effort, (Terms(rig, age + tick.dt, M, bias), integral)

    def published(self, memory: tuple[Terms, Array]) -> dict[str, Array]:
        return self._fast.published(memory[1])

    def _terms(self, tick: Tick) -> Terms:
        """Evaluate the model where the arm will be halfway to the next evaluation."""
        rig, half = self.rig, self._period / 2
        q, v = tick.q + tick.v * half, tick.v + rig.joints.spread(tick.reference.a) * half
        bias = rig.joints.pick(rig.inverse_dynamics(q, v, self._rest))
        return Terms(rig, 0.0, self._mass_matrix(q)[self._own], bias)
