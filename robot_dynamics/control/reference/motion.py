"""References in time, which reach the tick one polynomial at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import maximum
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.robot import Snapshot
from robot_dynamics.control.reference.braking import braking_time
from robot_dynamics.trajectory.spline import Sample, Spline

_FADE_ACCELERATION = 10.0


class Segment(NamedTuple):
    """Σ cₖ sᵏ, with s = stamp - zero - begins, or 0 before that. The c have shape (6, joints)."""

    zero: Scalar
    begins: Scalar
    coefficients: Array

    @staticmethod
    def nothing(count: int) -> Segment:
        """Return the segment that is always 0."""
        return Segment(0.0, 0.0, np.zeros((6, count)))

    def sample(self, time: Scalar) -> Sample:
        """Return its value and two derivatives at a stamp."""
        return Sample.of_quintic(self.coefficients, maximum(time - self.zero - self.begins, 0.0))


class Motion(Protocol):
    """A curve for the commanded joints, in the time of the robot's stamps."""

    end: float
    """From then on it is at rest."""

    def segment(self, time: float) -> tuple[Segment, float]:
        """Return the segment that gives it at a stamp, and the stamp until which that holds."""


class Splines:
    """Splines one after another, each with the stamp at which its own clock reads zero."""

    def __init__(self, *pieces: tuple[float, Spline]) -> None:
        self._pieces: Sequence[tuple[float, Spline]] = pieces
        self.end = pieces[-1][0] + pieces[-1][1].end

    def segment(self, time: float) -> tuple[Segment, float]:
        """Return the segment at a stamp, and the stamp until which it holds."""
        until = math.inf
        for zero, spline in reversed(self._pieces):
            if time >= zero + spline.start:
                break
            until = zero + spline.start
        begins, ends, coefficients = spline.piece(time - zero)
        return Segment(zero, begins, coefficients), min(until, zero + ends)

    def sample(self, time: float) -> Sample:
        """Return the curve at a stamp."""
        return self.segment(time)[0].sample(time)

    def samples(self, times: Array) -> Sample:
        """Return a row for each of many stamps."""
        rows = np.array(self._pieces[0][1].sample(times - self._pieces[0][0]))
        for zero, spline in self._pieces[1:]:
            rows = np.where(
                (times >= zero + spline.start)[:, None], spline.sample(times - zero), rows
            )
        return Sample(*rows)


def fading_spline(joints: Joints, now: Snapshot, gap: Sample) -> Spline:
    """Return a gentle quintic from `gap` to zero."""
    distance = np.abs(gap.q)
    # A rest-to-rest quintic peaks at 1.875 d / T and at 5.77 d / T².
    duration = max(
        braking_time(joints, now, gap.v),
        (1.875 * distance / joints.velocity_limit).max(),
        np.sqrt(5.77 * distance.max() / _FADE_ACCELERATION),
    )
    zero = np.zeros_like(distance)
    return Spline([0.0, duration], [gap.q, zero], [gap.v, zero], [gap.a, zero])
