"""The commanded joints: where they are in the model, and their limits."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Constants
from robot_dynamics.compiler.vectorize import UNBOUNDED, maximum
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import units_of

PRISMATIC_UNIT = 0.2
"""In m."""


class Joints(Constants):
    """Every array here is in command order. A limit that nobody gave is `UNBOUNDED`."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.names = tuple(settings.joints or model.joint_names)
        if not self.names:
            raise InputError(f"robot '{model.name}' has no joint to control")
        self.count = len(self.names)
        self.index = np.array([model.v_index(name) for name in self.names])
        if len(set(self.names)) < self.count:
            raise InputError(f"'joints' lists a joint twice: {', '.join(self.names)}")
        self._settings, self._nv = settings, model.nv
        self._all = self.index.tolist() == list(range(model.nv))
        kinds = np.array([model.joint(name).kind for name in self.names])
        self.continuous, self.prismatic = kinds == "continuous", kinds == "prismatic"
        self.lower = self._bounded(model.lower_limits)
        self.upper = self._bounded(model.upper_limits)
        self.velocity_limit = self.setting("velocity_limits", self._bounded(model.velocity_limits))
        self.effort_limit = self.setting("effort_limits", self._bounded(model.effort_limits))
        usual = min(PROFILES[settings.hardware].rate_limit, UNBOUNDED)
        self.rate_limit = self.setting("torque_rate_limit", usual)
        self.rate_limited = bool(self.rate_limit.min() < UNBOUNDED)
        self.coulomb, self.viscous = self.pick(model.friction), self.pick(model.damping)
        self.rotor = np.array([model.joint(name).rotor_inertia for name in self.names], dtype=float)
        self.load_friction = self.setting("load_friction")
        self.offset = self.setting("effort_offset")
        self.resolution = self.setting("encoder_resolution")
        self.unit = np.where(self.prismatic, PRISMATIC_UNIT, 1.0)
        """What stands for one radian in thresholds of position and speed."""

    def pick(self, whole: Array) -> Array:
        """Return the commanded joints' entries of a vector of the whole model."""
        return whole if self._all else whole[self.index]

    def spread(self, own: Array, others: Array | None = None) -> Array:
        """Return a vector of the whole model, with `others`, or zero, for the other joints."""
        if self._all:
            return own
        whole = np.array(np.zeros(self._nv) if others is None else others, own.dtype)
        whole[self.index] = own
        return whole

    def block(self, whole: Array) -> Array:
        """Return the commanded joints' rows and columns of a matrix of the whole model."""
        return np.asarray(whole[self.index][:, self.index])

    def setting(self, name: str, unset: Array | float = 0.0) -> Array:
        """Return a per-joint setting with one entry for each joint."""
        value = getattr(self._settings, name)
        if np.ndim(value) and np.shape(value) != (self.count,):
            raise InputError(
                f"'{name}' has {len(value)} values for {self.count} joints. Give one number for "
                f"all, or one each for: {', '.join(self.names)}"
            )
        return np.full(self.count, unset if value is None else value, dtype=float)

    def spare_effort(self, gravity: Array) -> Array:
        """Return the effort that holding the arm up leaves, but at least a tenth of the limit."""
        spare: Array = maximum(self.effort_limit - abs(gravity), 0.1 * self.effort_limit)
        return spare

    def units(self, joint: int) -> tuple[str, str]:
        """Return a joint's units of position and of effort."""
        return units_of("prismatic" if self.prismatic[joint] else "revolute")[:2]

    def _bounded(self, limits: Array) -> Array:
        return self.pick(np.clip(limits, -UNBOUNDED, UNBOUNDED))
