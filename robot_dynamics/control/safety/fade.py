"""A step in the effort, smoothed away."""

from __future__ import annotations

from typing import NamedTuple

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import maximum, where


class Fade(NamedTuple):
    """An effort that goes to zero as 3 s² - 2 s³, where s is the share of its time that is left."""

    effort: Array
    left: Scalar = 0.0

    def step(self, begins: Scalar, jump: Array, share: Scalar) -> tuple[Array, Fade]:
        """Return the effort to add, and the fade a share of its time on. It may begin at `jump`."""
        effort, s = where(begins, Fade(jump, 1.0), self)
        return effort * (s * s * (3 - 2 * s)), Fade(effort, maximum(s - share, 0.0))
