"""What stays fixed from one tick to the next, and what is known at one tick."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Constants
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.control.core.checked_dynamics import CheckedDynamics
from robot_dynamics.control.core.gains import Gains
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.errors import InputError, ModelError
from robot_dynamics.featherstone.mechanism import tunable_values
from robot_dynamics.model.model import Model, link_frame
from robot_dynamics.trajectory.spline import Sample

_LEAST_INERTIA = 1e-12


class Snapshot(NamedTuple):
    """The arm at one stamp. Vectors are in command order, unless they are of the whole model."""

    time: float
    q: Array
    """Positions of the whole model."""
    v: Array
    """Velocities of the whole model."""
    position: Array
    velocity: Array
    gravity: Array
    mass_matrix: Array
    """Of the commanded joints, from Featherstone alone: good for gains, not for feed-forward."""
    reference: Sample


@dataclass
class Now:
    """What a law knows, inside the tick: a `Snapshot`'s fields, and more."""

    time: Scalar
    q: Array
    v: Array
    position: Array
    velocity: Array
    gravity: Array
    mass_matrix: Array
    reference: Sample
    inverse_mass_matrix: Array
    apparent_inertia: Array
    shared_inertia: Array
    """What to scale gains by, for one joint alone and for all at once: see `joint_inertias`."""
    dt: Scalar
    """The time since the last tick; one period if the stamps did not continue."""
    effort: Array
    """The whole motor effort since the last tick; 0 before the first command."""
    saturated: Scalar
    """The flag of an effort limit having cut it."""
    changed: Scalar
    """The flag of being the first tick with other parameters."""
    wrench: Array
    """What the tool is to exert, along the axes where this is not 0."""


class ControlledRobot(Constants):
    """A model and settings, with all that follows from them. It never changes.

    Inside the tick it has only its numbers: no `model`, `settings`, `profile` or `dynamics`.
    """

    def __init__(self, model: Model, settings: Settings, dynamics: CheckedDynamics) -> None:
        self.model, self.settings, self.dynamics = model, settings, dynamics
        self.joints = Joints(model, settings)
        if settings.tool_frame:
            link_frame(model, settings.tool_frame)
        self.profile = PROFILES[settings.hardware]
        self.gains = Gains.of(self.joints, settings.rate)
        self.period = 1 / settings.rate
        self.lookahead = float(settings.command_lag or 0.0)
        """How far ahead of a state the reference is taken for its command."""
        self.inertias = np.array(tunable_values(model), dtype=float)
        self.uses_featherstone = float(settings.backend == "featherstone")
        self.feeds_back = float(not self.profile.motor_pd)
        """0 where the motors close their own loop, and so get the feed-forward alone."""
        own = self.mass_matrix(model.neutral()).diagonal()
        if own.min() < _LEAST_INERTIA:
            raise ModelError(
                f"joint '{self.joints.names[own.argmin()]}' of robot '{model.name}' moves no "
                "inertia, so no gain can be chosen for it. Give its links an <inertial>, set "
                "'rotor_inertia', or leave it out of 'joints'"
            )
        self.gravity_torque(model.neutral())  # so that it compiles now

    def mass_matrix(self, q: Array) -> Array:
        """Return the commanded joints' M at the whole model's q, by Featherstone alone."""
        return self.joints.block(self.dynamics.featherstone.mass_matrix(q))

    def gravity_torque(self, q: Array) -> Array:
        """Return the commanded joints' g at the whole model's q, by Featherstone alone."""
        return self.joints.pick(self.dynamics.featherstone.gravity_torque(q))

    def require_own_feedback(self, what: str) -> None:
        """Refuse `what` on motors that close their own loop."""
        if self.profile.motor_pd:
            raise InputError(
                f"{what} needs the whole motor effort, and with hardware 'motor_pd' the motors add "
                "feedback of their own. Set their gains to 0 and use hardware 'effort'"
            )
