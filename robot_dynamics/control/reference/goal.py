"""Judging a trajectory while it runs, with the result codes of FollowJointTrajectory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import UNBOUNDED, at_largest, where
from robot_dynamics.control.core import findings
from robot_dynamics.control.core.findings import Finding, first, found
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.spline import Sample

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

    def __init__(self) -> None:
        self.start = 0.0
        """The stamp at which its clock reads zero."""
        self.outcome: Outcome | None = None

    def __repr__(self) -> str:
        return f"<Goal: {self.message}>"

    @property
    def done(self) -> bool:
        """Whether it has succeeded, failed or been refused."""
        return self.outcome is not None

    @property
    def succeeded(self) -> bool:
        """Whether the arm has come to rest at the target."""
        return self.outcome is not None and self.outcome.code == SUCCESSFUL

    @property
    def message(self) -> str:
        """How it ended."""
        return self.outcome.message if self.outcome else "under way"


class Judge(NamedTuple):
    """What the tick needs to judge a goal. The tolerances are of position and of velocity."""

    target: Array
    path: Array
    path_speed: Array
    goal: Array
    goal_speed: Array
    end: Scalar = 0.0
    at_rest: Scalar = 0.0
    """The stamp from which the reference stands still."""
    patience: Scalar = 0.0

    @staticmethod
    def of(robot: ControlledRobot, named: Sequence[str], given: Tolerances, target: Array) -> Judge:
        """Return the judge of the joints that a goal names, still without its stamps."""
        joints = robot.joints
        if not given.make_sense(joints.names):
            given = Tolerances()

        def chosen(own: Mapping[str, tuple[float, float]], k: int, default: Array | float) -> Array:
            values = np.array([own.get(name, (0.0, 0.0))[k] for name in joints.names])
            unjudged = (values == _NO_TOLERANCE) | [name not in named for name in joints.names]
            return np.where(unjudged, UNBOUNDED, np.where(values > 0, values, default))

        return Judge(
            target,
            chosen(given.path, 0, joints.setting("path_tolerance")),
            chosen(given.path, 1, UNBOUNDED),
            chosen(given.goal, 0, joints.setting("goal_tolerance")),
            chosen(given.goal, 1, joints.setting("stopped_velocity_tolerance")),
            patience=given.goal_time or robot.settings.goal_time_tolerance,
        )

    def verdict(self, now: Now, reference: Sample) -> tuple[Finding, Finding]:
        """Return how the goal ends on its way, or else how it ends at its target, if it does."""
        strayed = first(
            _miss(findings.OFF_PATH, reference.q - now.position, self.path),
            _miss(findings.OFF_PATH_SPEED, reference.v - now.velocity, self.path_speed),
        )
        short = first(
            _miss(findings.OFF_GOAL, self.target - now.position, self.goal),
            _miss(findings.OFF_GOAL_SPEED, now.velocity, self.goal_speed),
        )
        waited = where(self.at_rest + self.patience - now.time, Finding(), short)
        arrival = where(short.code, waited, Finding(findings.REACHED))
        on_its_way = self.end - now.time
        return where(on_its_way, strayed, Finding()), where(on_its_way, Finding(), arrival)

    def outcome(self, verdict: Finding, joints: Joints) -> Outcome:
        """Return a verdict as a result code and a sentence."""
        said = verdict.sentence(joints)
        if verdict.code == findings.REACHED:
            return Outcome(SUCCESSFUL, said)
        if verdict.code in (findings.OFF_PATH, findings.OFF_PATH_SPEED):
            return Outcome(PATH_TOLERANCE_VIOLATED, f"off the path: {said}")
        late = f"not at the goal {self.patience:g} s after its end"
        return Outcome(GOAL_TOLERANCE_VIOLATED, f"{late}: {said}")


def _miss(code: float, error: Array, tolerance: Array) -> Finding:
    beyond, *details = at_largest(abs(error) - tolerance, abs(error), tolerance)
    return found(beyond, code, *details)
