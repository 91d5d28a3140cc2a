"""Judging a trajectory while it runs, with the result codes of FollowJointTrajectory."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.spline import Spline

SUCCESSFUL = 0
INVALID_GOAL = -1
INVALID_JOINTS = -2
OLD_HEADER_TIMESTAMP = -3
PATH_TOLERANCE_VIOLATED = -4
GOAL_TOLERANCE_VIOLATED = -5

_NO_TOLERANCE = -1.0


class Refusal(InputError):
    """A trajectory will not be followed. The motion under way goes on."""

    def __init__(self, message: str, code: int = INVALID_GOAL) -> None:
        super().__init__(message)
        self.code = code


class Outcome(NamedTuple):
    """How a goal ended."""

    code: int
    message: str


@dataclass(frozen=True)
class Tolerances:
    """A goal's own tolerances of position and velocity, by joint. 0 is the default, -1 none."""

    path: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    goal: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    goal_time: float = 0.0

    def make_sense(self, joints: Sequence[str]) -> bool:
        """Return whether all are usable. If not, every default applies."""
        entries = [*self.path.items(), *self.goal.items()]
        return self.goal_time >= 0 and all(
            name in joints and all(x >= 0 or x == _NO_TOLERANCE for x in pair)
            for name, pair in entries
        )


class Goal:
    """A trajectory that must stay near its path and end near its target."""

    def __init__(
        self,
        robot: ControlledRobot,
        named: Sequence[str],
        path: Spline,
        start: float,
        given: Tolerances,
    ) -> None:
        joints = self._joints = robot.joints
        if not given.make_sense(joints.names):
            given = Tolerances()

        def chosen(own: Mapping[str, tuple[float, float]], k: int, default: Array) -> Array:
            values = np.array([own.get(name, (0.0, 0.0))[k] for name in joints.names])
            unjudged = (values == _NO_TOLERANCE) | [name not in named for name in joints.names]
            return np.where(unjudged, math.inf, np.where(values > 0, values, default))

        self._path = chosen(given.path, 0, joints.setting("path_tolerance"))
        self._path_speed = chosen(given.path, 1, np.full(joints.count, math.inf))
        self._surely_near = 0.0 if np.isfinite(self._path_speed).any() else float(self._path.min())
        self._goal = chosen(given.goal, 0, joints.setting("goal_tolerance"))
        self._goal_speed = chosen(given.goal, 1, joints.setting("stopped_velocity_tolerance"))
        self._patience = given.goal_time or robot.settings.goal_time_tolerance
        self.start, self._end, self._target = start, start + path.end, path.positions[-1]
        self.outcome: Outcome | None = None

    def judge(self, tick: Tick) -> Outcome | None:
        """Return the outcome, if this tick decides it."""
        if tick.time < self._end:
            if math.dist(tick.reference.q.tolist(), tick.position.tolist()) < self._surely_near:
                return None
            miss = self._miss(tick.reference.q - tick.position, self._path, "")
            miss = miss or self._miss(tick.reference.v - tick.velocity, self._path_speed, "/s")
            return Outcome(PATH_TOLERANCE_VIOLATED, f"off the path: {miss}") if miss else None
        miss = self._miss(self._target - tick.position, self._goal, "")
        miss = miss or self._miss(tick.velocity, self._goal_speed, "/s")
        if not miss:
            return Outcome(SUCCESSFUL, "the goal was reached")
        if tick.time < max(self._end, tick.motion.end) + self._patience:
            return None
        late = f"not at the goal {self._patience:g} s after its end"
        return Outcome(GOAL_TOLERANCE_VIOLATED, f"{late}: {miss}")

    def _miss(self, error: Array, tolerance: Array, per: str) -> str:
        beyond = (np.abs(error) - tolerance).tolist()
        if (most := max(beyond)) <= 0:
            return ""
        i = beyond.index(most)
        unit = self._joints.units(i)[0] + per
        return (
            f"joint '{self._joints.names[i]}' is off by {abs(error[i]):.3g} {unit}, "
            f"and its tolerance is {tolerance[i]:g} {unit}"
        )
