"""From targets that come at a jittery 10 to 30 Hz to a smooth reference within limits.

The goal glides to each new target over about the time until the next. The reference chases that
goal through three nested lags, of position, speed and acceleration, whose poles are all real. So
it overshoots no goal and no limit. With less smoothing than usual, or with the targets' velocities,
the goal is led by its own speed: the reference then lags less, and may overshoot a goal.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import linalg as m
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import Scalar, clamp, maximum, minimum, select, sqrt
from robot_dynamics.control.core.robot import ControlledRobot, Snapshot
from robot_dynamics.control.reference.motion import Motion, Segment
from robot_dynamics.featherstone.mechanism import Vector
from robot_dynamics.trajectory.spline import Sample

POSITION_GAIN, SPEED_GAIN, _ACCELERATION_GAIN = 8.5, 30.0, 120.0
_LONGEST_STEP, _FINEST_STEP = 0.004, 0.001
_FIRST_INTERVAL, _LONGEST_INTERVAL = 0.05, 0.15
# The glide outlasts the usual interval, so that a late target does not stop the arm.
_GLIDE, _SHORTEST_GLIDE = 1.5, 1.2
_SPEED_SHARE, _EFFORT_SHARE = 0.8, 0.5
_TOP_SPEED, _TOP_ACCELERATION, _METRES_PER_RADIAN = 2.0, 10.0, 0.25
# How long a driver's torque rate limit may take to build up the full acceleration, in s.
_RISE = 0.02


def approach(distance: Scalar, speed: Scalar, acceleration: Scalar, pace: Scalar = 1.0) -> Scalar:
    """Return the speed at which to close a distance, braking at half of `acceleration` at most."""
    gain = POSITION_GAIN * pace
    near, knee = gain * maximum(distance, 0.0), acceleration / (2 * gain)
    return minimum(select(near - knee, sqrt(acceleration * distance - knee * knee), near), speed)


def lag(speed: Array, acceleration: Array, pace: float) -> float:
    """Return how far behind a goal at these speeds `approach` settles, in s."""
    gain = POSITION_GAIN * pace
    knee = acceleration / (2 * gain)
    speed = np.maximum(speed, knee)
    return float(((speed**2 + knee**2) / (acceleration * speed)).max())


def speed_range(q: Vector, limits: Vector) -> list[tuple[Scalar, Scalar]]:
    """Return each joint's lowest and highest speed from which it stops inside its limits."""
    each = (limits[i :: len(q)] for i in range(len(q)))
    return [
        (-approach(x - lower, speed, acceleration), approach(upper - x, speed, acceleration))
        for x, (lower, upper, speed, acceleration) in zip(q, each, strict=True)
    ]


@cache
def advance(n: int) -> Callable[..., Any]:
    """Return the kernel of one step of the reference, given the acceleration that it wants."""

    def rule(*inputs: Vector) -> tuple[Vector, Vector, Vector]:
        q, v, a, wanted, limits, (dt, pace) = inputs
        top, later, share = limits[3 * n :], [], 1.0
        for x, most in zip(wanted, top, strict=True):
            share = minimum(share, most / (abs(x) + m.TINY))
        for i, (slowest, fastest) in enumerate(speed_range(q, limits)):
            x = clamp(
                share * wanted[i], SPEED_GAIN * (slowest - v[i]), SPEED_GAIN * (fastest - v[i])
            )
            later.append(
                a[i]
                + (clamp(x, -top[i], top[i]) - a[i]) * _ACCELERATION_GAIN * maximum(pace, 1.0) * dt
            )
        mean_speed = m.plus(v, m.scaled(a, dt / 2))
        return m.plus(q, m.scaled(mean_speed, dt)), m.plus(v, m.scaled(a, dt)), later

    sizes = dict.fromkeys(("q", "v", "a", "wanted"), n)
    return compile_kernel(rule, {**sizes, "limits": 4 * n, "dt": 2})


def _limits(robot: ControlledRobot, now: Snapshot) -> Array:
    """Return the joints' lower limits, then their upper ones, speeds and accelerations."""
    joints = robot.joints
    unit = np.where(joints.prismatic, _METRES_PER_RADIAN, 1.0)
    usual = np.minimum(_SPEED_SHARE * joints.velocity_limit, _TOP_SPEED * unit)
    speed = np.minimum(joints.setting("stream_speed", usual), joints.velocity_limit)
    spare = joints.spare_effort(now.gravity)
    inertia = np.abs(now.mass_matrix).dot(unit)
    affordable = (np.minimum(_EFFORT_SHARE * spare, _RISE * joints.rate_limit) / inertia).min()
    acceleration = joints.setting("stream_acceleration", min(affordable, _TOP_ACCELERATION) * unit)
    return np.concatenate([joints.lower, joints.upper, speed, acceleration])


class Target(ABC):
    """One checked message of a stream. Making it may compile, so that happens off the loop."""

    def __init__(self, robot: ControlledRobot) -> None:
        self.robot, self.advance = robot, advance(robot.joints.count)
        smoothing = robot.settings.stream_smoothing
        self.pace = np.array([1 / (POSITION_GAIN * smoothing) if smoothing else 1.0])
        """By how much the gains exceed the usual ones."""
        self.velocity: Array | None = None
        """Of the goal, if the target gives it."""

    @abstractmethod
    def goals(self, now: Snapshot, before: Stream | None) -> tuple[Array, Array]:
        """Return where the goal glides from and to. `before` is the stream that it continues."""

    @abstractmethod
    def acceleration(self, stream: Stream, goal: Array) -> Array:
        """Return the acceleration that the stream's reference wants, to reach a goal."""

    @abstractmethod
    def lag(self, stream: Stream, rate: Array) -> float:
        """Return how far behind a goal that moves at this rate the reference settles, in s."""

    def continues(self, other: Target) -> bool:
        """Return whether this and an earlier target are of one stream."""
        return type(other) is type(self)


class Stream:
    """The motion towards a target. If no other follows in time, it brakes and holds."""

    def __init__(self, target: Target, now: Snapshot, current: Motion | None) -> None:
        self.target, self.reference, self.time = target, now.reference, now.time
        self.end, self._rest = math.inf, np.zeros_like(now.position)
        self.limits, self.others = _limits(target.robot, now), now.q
        self._heard, self._expiry = now.time, now.time + target.robot.settings.stream_timeout
        self._interval: float = _FIRST_INTERVAL
        self.posture: Array = now.reference.q
        """Where the stream began."""
        before = None
        live = isinstance(current, Stream) and current.time == now.time <= current._expiry
        if isinstance(current, Stream) and live and target.continues(current.target):
            before, self.posture = current, current.posture
            gap = min(now.time - current._heard, _LONGEST_INTERVAL)
            self._interval = current._interval + 0.2 * (gap - current._interval)
        self._start, self.final = target.goals(now, before)
        self._way = self.final - self._start
        eager = max(1 - 1 / float(target.pace[0]), 0.0)
        self._glide = max((_GLIDE + eager * (_SHORTEST_GLIDE - _GLIDE)) * self._interval, 1e-6)
        self._lead: Array | None = None
        if (rate := target.velocity) is not None:
            self._lead = rate * (target.lag(self, rate) + self._glide)
        elif eager and before:
            rate = self._way / self._glide
            self._lead = eager * rate * min(target.lag(self, rate), 2 * self._glide)

    @property
    def goal(self) -> Array:
        """Where the glide has come to."""
        share = (self.time - self._heard) / self._glide
        return self.final if share >= 1 else self._start + self._way * share

    def _led_goal(self) -> Array:
        if self._lead is None:
            return self.goal
        # With no more targets, the lead goes, and the reference ends at the last one.
        left = min(max(2 - (self.time - self._heard) / self._glide, 0.0), 1.0)
        return self.goal + left * self._lead

    def segment(self, time: float) -> tuple[Segment, float]:
        """Return the reference about a stamp, as a parabola that holds for that tick alone."""
        (q, v, a), rest = self.sample(time), self._rest
        segment = Segment(time, 0.0, np.array((q, v, 0.5 * a, rest, rest, rest)))
        return segment, time if self.end == math.inf else math.inf

    def sample(self, time: float) -> Sample:
        """Return the reference at a time, which is never earlier than the one before."""
        if time <= self.time or self.end < math.inf:
            return self.reference
        target, pace = self.target, float(self.target.pace[0])
        longest = max(_LONGEST_STEP / max(pace, 1.0), _FINEST_STEP)
        steps = math.ceil((time - self.time) / longest - 1e-3) or 1
        dt = (time - self.time) / steps
        step = np.array([dt, pace])
        for _ in range(steps):
            self.time += dt
            if self.time <= self._expiry:
                wanted = target.acceleration(self, self._led_goal())
            else:
                wanted = -SPEED_GAIN * self.reference.v
            self.reference = Sample(*target.advance(*self.reference, wanted, self.limits, step))
        self.time = time
        if time > self._expiry and np.abs(self.reference[1:]).max() < 1e-6:
            self.reference, self.end = Sample.at_rest(self.reference.q), time
        return self.reference
