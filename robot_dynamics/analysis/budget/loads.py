"""Figures of a load over time, and the limits that they exceed."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from robot_dynamics.arrays import Array

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Demand:
    """What is needed of one rating. `time` is when, or None for a mean over the cycle."""

    joint: str
    what: str
    unit: str
    needed: float
    limit: float = math.inf
    time: float | None = None
    rpm: float | None = None
    """The motor's speed, where the limit is read from a curve at that speed."""

    @property
    def margin(self) -> float:
        """The share of the limit that is left, negative if it is exceeded; NaN with no limit."""
        if not self.limit:
            return -math.inf if self.needed else 0.0
        return 1 - self.needed / self.limit if self.limit < math.inf else math.nan

    @property
    def exceeded(self) -> bool:
        """Whether more is needed than the limit allows."""
        return self.needed > self.limit * (1 + _ROUNDING)

    def __str__(self) -> str:
        when = "" if self.time is None else f" at {self.time:.4g} s"
        speed = "" if self.rpm is None else f" at {self.rpm:.0f} rpm"
        return (
            f"joint '{self.joint}': {self.what} is {self.needed:.5g} {self.unit}{when}, "
            f"{'over' if self.exceeded else 'against'} its limit of {self.limit:.5g} "
            f"{self.unit}{speed}"
        )


def tightest(demands: Iterable[Demand]) -> list[Demand]:
    """Return the demands that have a limit, from the smallest margin up."""
    return sorted((d for d in demands if d.limit < math.inf), key=lambda demand: demand.margin)


def peak(values: Array, time: Array) -> tuple[float, float]:
    """Return the largest magnitude, and when it occurs."""
    at = max(values.argmax(), values.argmin(), key=lambda index: abs(values[index]))
    return abs(float(values[at])), float(time[at])


def time_shares(time: Array) -> Array:
    """Return each sample's share of the duration, so that uneven sampling does not skew a mean."""
    if len(time) == 1:
        return np.ones(1)
    spans = np.empty(len(time))
    spans[[0, -1]] = time[1] - time[0], time[-1] - time[-2]
    np.subtract(time[2:], time[:-2], out=spans[1:-1])
    spans *= 0.5 / (time[-1] - time[0])
    return spans


def rms(values: Array, shares: Array) -> float:
    """Return √(Σ shareᵢ xᵢ²), the root of the mean square over time."""
    return math.sqrt(np.einsum("i,i,i", values, values, shares))
