"""References in time: holding, braking, and following a path from wherever the arm is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.robot import Tick
from robot_dynamics.trajectory.spline import Sample, Spline

_GENTLEST, _SLOWEST, _HARDEST = 0.15, 1.0, 0.02
"""Seconds to brake: the usual least, the most, and the least before a joint limit."""
_BRAKING_SHARE = 0.5
_FADE_ACCELERATION = 10.0


class Motion(Protocol):
    """A reference for the commanded joints, in the time of the robot's stamps."""

    end: float
    """From then on it is at rest."""

    def sample(self, time: float) -> Sample:
        """Return the reference at a time. The arrays are not to be changed."""


class Splines:
    """Splines one after another, each with the time at which its own clock reads zero.

    A `fade` is added on top: it takes the difference from an earlier reference smoothly to zero.
    """

    def __init__(
        self, pieces: Sequence[tuple[float, Spline]], fade: tuple[float, Spline] | None = None
    ) -> None:
        self._pieces, self._fade = pieces[::-1], fade
        zero, last = pieces[-1]
        self._fade_end = fade[0] + fade[1].end if fade else -np.inf
        self.end = max(zero + last.end, self._fade_end)
        self._rest = Sample.at_rest(last.positions[-1])

    def sample(self, time: float) -> Sample:
        """Return the reference at a time."""
        if time > self.end:
            return self._rest
        for zero, spline in self._pieces:
            if time >= zero + spline.start:
                break
        sample = spline.sample(max(time - zero, spline.start))
        if self._fade and time < self._fade_end:
            gap = self._fade[1].sample(max(time - self._fade[0], 0.0))
            return Sample(sample.q + gap.q, sample.v + gap.v, sample.a + gap.a)
        return sample


def holding(q: Array) -> Splines:
    """Return the motion that has always stood at q."""
    return Splines([(-np.inf, Spline([0.0], [q]))])


def braking_spline(joints: Joints, tick: Tick, q: Array, v: Array) -> Spline:
    """Return the way from q and v to rest, inside the limits, starting with no acceleration.

    The speed falls as 1 - 3s² + 2s³, which covers v T / 2 and peaks at 1.5 v / T.
    """
    room = np.maximum(np.where(v > 0, joints.upper - q, q - joints.lower), 0.0)
    # Noise on a joint that rests against its stop must not make the others brake hard.
    moving = np.abs(v) > 0.01
    before_limit = (2 * room[moving] / np.abs(v[moving])).min(initial=np.inf)
    duration = max(min(_braking_time(joints, tick, v), before_limit), _HARDEST)
    rest = q + np.clip(v * duration / 2, -room, room)
    zero = np.zeros_like(q)
    return Spline([0.0, duration], [q, rest], [v, zero], [zero, zero])


def braking(joints: Joints, tick: Tick, q: Array, v: Array) -> Splines:
    """Return the motion that brakes from q and v at this tick, and then holds."""
    return Splines([(tick.time, braking_spline(joints, tick, q, v))]) if v.any() else holding(q)


def fading_spline(joints: Joints, tick: Tick, gap: Sample) -> Spline:
    """Return a gentle quintic from `gap` to zero."""
    distance = np.abs(gap.q)
    # A rest-to-rest quintic peaks at 1.875 d / T and at 5.77 d / T².
    duration = max(
        _braking_time(joints, tick, gap.v),
        (1.875 * distance / joints.velocity_limit).max(),
        np.sqrt(5.77 * distance.max() / _FADE_ACCELERATION),
    )
    zero = np.zeros_like(distance)
    return Spline([0.0, duration], [gap.q, zero], [gap.v, zero], [gap.a, zero])


def _braking_time(joints: Joints, tick: Tick, v: Array) -> float:
    """Return how long losing the speed v takes on a share of the effort that gravity leaves."""
    momentum = np.abs(joints.pick(tick.mass_matrix.dot(joints.spread(v))))
    spare = joints.spare_effort(tick.gravity)
    needed = float((1.5 * momentum / (_BRAKING_SHARE * spare)).max())
    return min(max(_GENTLEST, needed), _SLOWEST)
