"""Whether a joint speeds up far more than the recent efforts could make its model do.

    share = (|M⁻¹| · the largest recent efforts) / measured acceleration

That bounds the real inertia over the model's from above, unless something else pushes. So a small
share is not by itself a fault, but explains one, and says which gains the hold can have.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import flag, maximum, minimum, where
from robot_dynamics.control.core.robot import ControlledRobot, Now

_TOO_LIGHT = 0.2
# In rad/s²: well above what noise gives, and a tenth of a rad/s in a tick.
_JOLT = 100.0
_REMEMBERED_TICKS = 20


class Lightness(NamedTuple):
    """What is remembered of each joint."""

    peak: Array
    """Of the recent effort beyond gravity."""
    share: Array
    """The least of late. It returns to 1."""
    forward: Array
    backward: Array
    """1 at a jolt in that direction, and fading afterwards."""

    @property
    def light(self) -> Array:
        """The flag of a share that is beyond any error of a fair model."""
        return np.asarray(flag(_TOO_LIGHT - self.share))

    @property
    def shaken(self) -> Array:
        """The flag of recent jolts both ways, which no push from outside gives."""
        return np.asarray(flag(minimum(self.forward, self.backward) - 0.3))

    @staticmethod
    def blank(count: int) -> Lightness:
        """Return the memory with no past."""
        return Lightness(np.zeros(count), np.ones(count), *np.zeros((2, count)))

    def step(
        self, robot: ControlledRobot, now: Now, moved: Array, v: Array, earlier: Array
    ) -> Lightness:
        """Return the memory after a change of position, and of velocity from `earlier` to v."""
        dt = now.dt
        kept = 1 / (1 + dt / (_REMEMBERED_TICKS * robot.period))
        peak = maximum(kept * self.peak, abs(now.effort - now.gravity))
        # An impact takes speed away, and a glitch of the velocity does not show in the position.
        gained = (abs(v) - maximum(where(v, earlier, -earlier), 0.0)) / dt
        jolt = robot.feeds_back * flag(gained - _JOLT) * flag(moved * v - v * v * dt / 4)
        seen = abs(now.inverse_mass_matrix) @ peak / maximum(gained, _JOLT)
        share = minimum(self.share / kept, where(jolt, minimum(seen, 1.0), 1.0))
        forward = maximum(kept * self.forward, jolt * flag(v))
        backward = maximum(kept * self.backward, jolt * flag(-v))
        return Lightness(peak, maximum(share, 1e-4), forward, backward)
