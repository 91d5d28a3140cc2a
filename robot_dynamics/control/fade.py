"""A step in the effort, smoothed away."""

from __future__ import annotations

from robot_dynamics.arrays import Array


class Fade:
    """An effort that goes to zero along 3 s² - 2 s³, so with no kink at either end."""

    def __init__(self) -> None:
        self._effort: Array
        self._left = 0.0

    @property
    def over(self) -> bool:
        """Whether nothing is left of it."""
        return self._left <= 0

    def begin(self, effort: Array) -> None:
        """Start anew from this effort."""
        self._effort, self._left = effort, 1.0

    def added_to(self, effort: Array, progress: float) -> Array:
        """Return `effort` plus what is left, and then go on by that share of the whole time."""
        if (s := self._left) <= 0:
            return effort
        self._left -= progress
        return effort + self._effort * (s * s * (3 - 2 * s))
