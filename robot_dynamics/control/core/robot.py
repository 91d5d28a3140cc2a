"""Everything that stays fixed from one tick to the next, and what one tick knows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.checked_dynamics import CheckedDynamics
from robot_dynamics.control.core.gains import Gains, joint_inertias
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.errors import InputError, ModelError
from robot_dynamics.model.model import Model, link_frame
from robot_dynamics.trajectory.spline import Sample

if TYPE_CHECKING:
    from robot_dynamics.control.core.settings import Settings

_LEAST_INERTIA = 1e-12


@dataclass(slots=True)
class Tick:
    """The robot at one stamp. Arrays are in command order, unless they are of the whole model."""

    time: float
    dt: float
    """The time since the last tick; one period if the stamps did not continue."""
    q: Array
    """Positions of the whole model."""
    v: Array
    """Velocities of the whole model."""
    position: Array
    velocity: Array
    gravity: Array
    """The gravity torque, cross-checked before any command rests on it."""
    mass_matrix: Array
    """Of the whole model, from Featherstone alone: good for gains, not for feed-forward."""
    apparent_inertia: Array
    shared_inertia: Array
    """What to scale gains by, for one joint alone and for all at once: see `joint_inertias`."""
    saturated: bool
    """Whether the last command was cut by an effort limit."""
    motion: Any
    reference: Sample
    """The sample of `motion` at `time`."""
    effort: Array | None = None
    """The whole motor effort since the last tick, if there was a command."""


class ControlledRobot:
    """A model and settings, with all that follows from them. It never changes."""

    def __init__(self, model: Model, settings: Settings, dynamics: CheckedDynamics) -> None:
        self.model, self.settings, self.dynamics = model, settings, dynamics
        self.joints = Joints(model, settings)
        if settings.tool_frame:
            link_frame(model, settings.tool_frame)
        self.profile = PROFILES[settings.hardware]
        self.gains = Gains.of(self.joints, settings.rate)
        self.period = 1 / settings.rate
        q, rest = model.neutral(), np.zeros(model.nv)
        self.inverse_dynamics = dynamics.checked("inverse_dynamics", q, rest, rest)
        self.gravity_torque = dynamics.checked("gravity_torque", q)
        self.unchecked_gravity = dynamics.featherstone.gravity_torque
        self._refuse_massless(dynamics.featherstone.mass_matrix(q))
        self.mass_matrix = dynamics.featherstone.mass_matrix
        self.inertias = joint_inertias(model.nv, tuple(self.joints.index.tolist()))

    def require_own_feedback(self, what: str) -> None:
        """Refuse `what` on motors that close their own loop."""
        if self.profile.motor_pd:
            raise InputError(
                f"{what} needs the whole motor effort, and with hardware 'motor_pd' the motors add "
                "feedback of their own. Set their gains to 0 and use hardware 'effort'"
            )

    def _refuse_massless(self, mass_matrix: Array) -> None:
        own = self.joints.pick(np.diag(mass_matrix))
        if own.min() < _LEAST_INERTIA:
            raise ModelError(
                f"joint '{self.joints.names[own.argmin()]}' of robot '{self.model.name}' moves no "
                "inertia, so no gain can be chosen for it. Give its links an <inertial>, set "
                "'rotor_inertia', or leave it out of 'joints'"
            )
