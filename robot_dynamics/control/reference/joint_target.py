"""A streamed target for some or all of the joints."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import linalg as m
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import minimum, select
from robot_dynamics.control.core.robot import ControlledRobot, Snapshot
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.control.reference.stream import (
    POSITION_GAIN,
    SPEED_GAIN,
    Stream,
    Target,
    approach,
    lag,
)
from robot_dynamics.errors import did_you_mean
from robot_dynamics.featherstone.mechanism import Vector

# A policy may ask for a little more than a joint has. Much more means degrees, or another robot.
_OVERREACH = {"rad": 0.2, "m": 0.02}


@cache
def _chase(n: int) -> Callable[..., Any]:
    def rule(q: Vector, v: Vector, goal: Vector, limits: Vector, pace: Vector) -> Vector:
        # All joints keep the pace of the slowest, so that the way is straight.
        way, rate = m.minus(goal, q), POSITION_GAIN * pace[0]
        for x, speed, acceleration in zip(way, limits[2 * n : 3 * n], limits[3 * n :], strict=True):
            own = approach(abs(x), speed, acceleration, pace[0]) / abs(x)
            rate = select(abs(x) - 1e-9, minimum(rate, own), rate)
        return m.scaled(m.minus(m.scaled(way, rate), v), SPEED_GAIN * pace[0])

    return compile_kernel(rule, {"q": n, "v": n, "goal": n, "limits": 4 * n, "pace": 1})


class JointTarget(Target):
    """Positions by name. Commanded joints that are left out keep their goals."""

    def __init__(
        self,
        robot: ControlledRobot,
        names: Sequence[str],
        positions: Sequence[float],
        velocities: Sequence[float] = (),
    ) -> None:
        super().__init__(robot)
        joints = robot.joints
        if len(names) != len(positions) or len(set(names)) < len(names):
            raise Refusal(
                f"a joint target needs one position for each name, and each name once, not "
                f"{len(positions)} positions for: {', '.join(names)}"
            )
        self._positions = np.full(joints.count, np.nan)
        for name, position in zip(names, positions, strict=True):
            if name in joints.names:
                self._take(joints.names.index(name), position)
            elif not any(joint.name == name for joint in robot.model.joints):
                hint = did_you_mean(name, joints.names)
                raise Refusal(f"joint '{name}' is not in robot '{robot.model.name}'. {hint}")
        if np.isnan(self._positions).all():
            raise Refusal(f"a joint target names no commanded joint: {', '.join(joints.names)}")
        if len(velocities):
            if len(velocities) != len(names) or not np.isfinite(velocities).all():
                raise Refusal(f"a joint target needs a velocity for each of: {', '.join(names)}")
            given = dict(zip(names, velocities, strict=True))
            most = joints.velocity_limit
            self.velocity = np.clip([given.get(name, 0.0) for name in joints.names], -most, most)
        self._chase = _chase(joints.count)

    def _take(self, i: int, position: float) -> None:
        joints = self.robot.joints
        unit, lower, upper = joints.units(i)[0], joints.lower[i], joints.upper[i]
        if not lower - _OVERREACH[unit] <= position <= upper + _OVERREACH[unit]:
            limits = "" if joints.continuous[i] else f": its limits are {lower:.4g} to {upper:.4g}"
            raise Refusal(f"joint '{joints.names[i]}' cannot go to {position:.4g} {unit}{limits}")
        self._positions[i] = min(max(position, lower), upper)

    def goals(self, now: Snapshot, before: Stream | None) -> tuple[Array, Array]:
        start, last = (before.goal, before.final) if before else (now.reference.q,) * 2
        final = np.where(np.isnan(self._positions), last, self._positions)
        turns = self.robot.joints.continuous * np.round((last - final) / math.tau)
        return start, final + math.tau * turns

    def lag(self, stream: Stream, rate: Array) -> float:
        return lag(np.abs(rate), stream.limits[-len(rate) :], float(self.pace[0]))

    def acceleration(self, stream: Stream, goal: Array) -> Array:
        wanted: Array = self._chase(
            stream.reference.q, stream.reference.v, goal, stream.limits, self.pace
        )
        return wanted
