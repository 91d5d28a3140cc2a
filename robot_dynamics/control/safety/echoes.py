"""Whether a velocity shows that a position which stays the same is frozen, and not just stuck.

A joint that sticks repeats its position too, and its velocity may rest at 0, a few counts off it,
or at what rounding has left in a filter. So each sensor is judged by what it has shown of itself.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import UNBOUNDED, flag, maximum, minimum, where
from robot_dynamics.control.core.robot import ControlledRobot, Now

LONGEST_ECHO, UNSEEN_TRAVEL = 0.1, 0.01
# A velocity is fine above this many of its least steps.
_FINE = 20.0
# Only a simulator's exact sensors have such a step of position, or such a speed at rest.
_EXACT, _ROUNDING = 1e-9, 1e-14
# In rad/s: what a decay leaves, what a filter in single precision may, and the most bias.
_DUST, _RESIDUE, _BIAS = 1e-30, 0.002, 0.02
# The scores above which a velocity is lively or noisy, and the highest of each.
_LIVELY, _MOST_GROWTH, _NOISY, _MOST_ZIGZAGS = 5.0, 12.0, 12.0, 20.0
# It takes this many zigzags to make up for each tick of an echo.
_PER_REPEAT = 100.0
# The least step of noise, and how soon after the position a velocity of 0 is suspect, in s.
_LEAST_NOISE, _SUDDEN = 1e-6, 0.02
# How far the reference has gone at once, and when a joint has been asked to move.
_PROMPT, _ASKED = 1e-6, 0.001


class Echoes(NamedTuple):
    """What is remembered of each velocity. In an echo, it and the position both repeat exactly."""

    v: Array
    change: Array
    resolution: Array
    """The least change so far."""
    lasted: Array
    """How long the present echo has."""
    growth: Array
    """A score of its size having grown of late; far below 0 once any echo has ended."""
    zigzags: Array
    """A score of its having turned round, when the joint was last at rest."""
    crept: Array
    """How far it says that the joint has gone since the position last changed."""

    @staticmethod
    def blank(count: int) -> Echoes:
        """Return the memory with no past."""
        return Echoes(*np.zeros((7, count)))._replace(resolution=np.full(count, UNBOUNDED))

    def step(
        self,
        robot: ControlledRobot,
        now: Now,
        v: Array,
        primed: Scalar,
        still_for: Array,
        count: Array,
        carried: Array,
    ) -> tuple[Array, Echoes]:
        """Return the flag of each echo that no sound sensor gives, and the next memory.

        The last three are of the position: for how long it has been the same, its least step, and
        how far the reference has moved meanwhile.
        """
        change, same, dt = primed * (v - self.v), flag(still_for), now.dt
        size, speed = abs(change), abs(v)
        resolution = where(size, minimum(self.resolution, size), self.resolution)
        lasted = where(size, 0.0 * v, same * (self.lasted + dt))
        # An echo that ends the moment the reference moves was rest, and says nothing of the sensor.
        prompt = flag(abs(now.reference.a)) * flag(_PROMPT - abs(carried))
        prompt = prompt * flag(_ROUNDING - abs(self.v))
        ended = where(lasted + prompt, 0.0 * v, self.lasted)

        # A filter that settles shrinks and falls quiet. Noise grows or turns round on most ticks.
        gained = where(speed - abs(self.v), 2.0, -flag(size) * flag(self.growth))
        growth = where(ended, -UNBOUNDED, minimum(self.growth + gained, _MOST_GROWTH))
        noise = flag(-change * self.change) * flag(size - _LEAST_NOISE)
        turned = where(noise, 1.0, -flag(size) * flag(self.zigzags))
        resting = flag(still_for - 2.5 * robot.period) * flag(_BIAS - speed)
        zigzags = self.zigzags + resting * turned
        zigzags = minimum(zigzags - _PER_REPEAT / robot.period * ended, _MOST_ZIGZAGS)

        lively = flag(growth - _LIVELY) + flag(growth + 1) * flag(_ROUNDING - speed)
        exact = flag(_EXACT - count)
        coarse = maximum(_FINE * resolution, where(exact, _DUST, _RESIDUE))
        fine = flag(speed - where(lively, _DUST, coarse))
        # The joint would have crossed a count by now, or has been asked to move.
        claimed = speed * lasted - 2 * count
        owed = maximum(claimed - 1e-5, abs(carried) - _ASKED)
        # Any other driver may hold the speed that it timed between its last two counts.
        owed = where(lively + exact, owed, claimed - UNSEEN_TRAVEL)
        # A driver may also give 0 once the position has stood still for a while.
        stopped = flag(zigzags - _NOISY) * flag(speed + flag(lasted + _SUDDEN - still_for))
        dead = flag(stopped + fine * flag(owed)) * flag(lasted - LONGEST_ECHO)
        crept = same * fine * flag(speed - _BIAS) * (self.crept + v * minimum(dt, 2 * robot.period))
        return dead, Echoes(v, change, resolution, lasted, growth, zigzags, crept)
