"""Encoders and effort sensors: noise, then quantisation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.model.model import Model
from robot_dynamics.simulation.hardware.imperfections import Imperfections, joint_amounts


class Reading(NamedTuple):
    """What the sensors say at one instant, for each of the model's `joint_names`."""

    time: float
    position: Array
    velocity: Array
    effort: Array
    """What the motor or the brake gave over the last step."""


class Sensors:
    """A measured position is never outside the joint's limits, as planners refuse such a start."""

    def __init__(self, model: Model, flaws: Imperfections, rng: np.random.Generator) -> None:
        names = ("position_noise", "velocity_noise", "effort_noise")
        self._noise = np.array([joint_amounts(flaws, name, model) for name in names])
        count = joint_amounts(flaws, "position_resolution", model)
        self._is_exact = not (self._noise.any() or count.any())
        self._count = np.maximum(count, 1e-15)
        self._lower, self._upper, self._rng = model.lower_limits, model.upper_limits, rng

    def measure(self, time: float, position: Array, velocity: Array, effort: Array) -> Reading:
        """Return a reading of these true values."""
        if self._is_exact:
            return Reading(time, position, velocity, effort)
        noise = self._noise * self._rng.standard_normal(self._noise.shape)
        counted = np.rint((position + noise[0]) / self._count) * self._count
        inside = np.minimum(np.maximum(counted, self._lower), self._upper)
        return Reading(time, inside, velocity + noise[1], effort + noise[2])
