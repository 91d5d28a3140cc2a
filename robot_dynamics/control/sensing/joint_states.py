"""From joint state messages, as they really come, to complete states of the robot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import Joint

# A jump or an earlier stamp is a glitch, and is dropped, until it has come this often in a row.
_STRIKES = 3
_JUMP = {"prismatic": 0.03, "revolute": 0.1, "continuous": 0.1}
# No joint is this far outside its limits: such a value is in degrees, in counts or garbage.
_FAR_OUTSIDE = 1.0
_FARTHEST = 1e6
_TOP_SPEED = 10.0
_VELOCITY_FILTER_TIME = 0.002
_MOST_LAYOUTS = 64


class RobotState(NamedTuple):
    """The whole robot at one time, in the model's order."""

    time: float
    q: Array
    v: Array
    upset: str = ""
    """Why this state does not continue the one before, if it does not."""


class _Track:
    """What has been heard of one joint."""

    def __init__(self, joint: Joint, index: int, position: float, required: bool) -> None:
        self.name, self.index, self.required = joint.name, index, required
        self.low = max(joint.lower - _FAR_OUTSIDE, -_FARTHEST)
        self.high = min(joint.upper + _FAR_OUTSIDE, _FARTHEST)
        self.wraps = joint.kind == "continuous"
        self.jump = _JUMP[joint.kind]
        self.top_speed = min(joint.velocity_limit, _TOP_SPEED)
        self.position, self.velocity, self.stamp = position, 0.0, -math.inf
        self.turns = 0.0
        self.estimated = self.fresh = self.ordinary = False
        self.strikes = 0
        self.upset = ""

    def hear(self, position: float, velocity: float, stamp: float) -> str:
        """Take a measurement with a new stamp, or return what is wrong with it."""
        if not self.low <= position <= self.high:
            return f"joint '{self.name}' reports the impossible position {position:g}"
        dt, turns = stamp - self.stamp, 0.0
        if self.wraps and dt < math.inf:
            turns = math.tau * round((self.position - position) / math.tau)
        moved = position + turns - self.position
        # An unlikely speed is replaced by the estimate, which confirms it if it was true.
        estimated = not abs(velocity) <= 2 * self.top_speed
        if dt < 0 or abs(moved) > self.jump + dt * (self.top_speed + abs(self.velocity)):
            problem = (
                f"time ran backwards by {-dt:.3g} s in the state of joint '{self.name}'"
                if dt < 0
                else f"the position of joint '{self.name}' jumped by {moved:.3g} in {dt:.3g} s"
            )
            self.strikes, self.ordinary = self.strikes + 1, False
            if self.strikes < _STRIKES:
                return problem
            self.upset, velocity = problem, 0.0 if estimated else velocity
        elif estimated:
            velocity = self.velocity
            if dt < math.inf:
                velocity += (moved - velocity * dt) / (dt + _VELOCITY_FILTER_TIME)
        self.position, self.velocity, self.stamp = position + turns, velocity, stamp
        self.turns, self.estimated, self.strikes = turns, estimated, 0
        self.ordinary = not (turns or estimated)
        return ""


def plausible_states(model: Model, joints: Sequence[str]) -> Array:
    """Return rows of the joints' lowest and highest positions, jumps, speeds and flags to wrap."""
    tracks = [_Track(model.joint(name), 0, 0.0, True) for name in joints]
    return np.array([(x.low, x.high, x.jump, x.top_speed, x.wraps) for x in tracks]).T


class JointStateMerger:
    """Matches joints by name over any number of publishers, and drops what cannot be true.

    A state is complete when each of `joints` has been heard anew. The model's other joints count
    as they were last heard, and as neutral until then. Continuous joints are unwrapped.
    """

    def __init__(self, model: Model, joints: Sequence[str]) -> None:
        names = model.joint_names
        if len(names) != model.nv:
            raise InputError(
                f"robot '{model.name}' has a floating or planar joint, which joint states cannot "
                "report: make that joint fixed"
            )
        self._tracks = [
            _Track(model.joint(name), index, position, name in joints)
            for index, (name, position) in enumerate(
                zip(names, model.neutral().tolist(), strict=True)
            )
        ]
        self._required = [track for track in self._tracks if track.required]
        self._layouts: dict[tuple[str, ...], list[tuple[int, _Track]]] = {}
        self.time = -math.inf
        """The stamp of the last complete state."""
        self.efforts = [math.nan] * len(names)
        """The reported effort of each of the model's joints; NaN where there is none."""
        self.problem = ""
        """Why the last bad measurement was dropped."""
        self.dropped = 0
        self.repeated = False
        """Whether the last message only repeated the last complete state's stamp."""

    @property
    def missing(self) -> list[str]:
        """The joints that the next complete state waits for."""
        return [track.name for track in self._required if not track.fresh]

    @property
    def estimated(self) -> list[str]:
        """The joints whose velocity is estimated from their positions."""
        return [track.name for track in self._tracks if track.estimated]

    @property
    def turns(self) -> Array:
        """The multiple of 2π that unwrapping has added to each reported position."""
        return np.array([track.turns for track in self._tracks])

    def unheard(self, age: float) -> list[str]:
        """Return the joints last heard more than `age` seconds before the last complete state."""
        return [track.name for track in self._tracks if self.time - track.stamp > age]

    def update(
        self,
        names: Sequence[str],
        position: Sequence[float],
        velocity: Sequence[float],
        stamp: float,
        effort: Sequence[float] = (),
    ) -> RobotState | None:
        """Take one message, and return the state that it completes, if any."""
        self.repeated = False
        layout = self._layouts.get(tuple(names))
        if layout is None:
            layout = self._new_layout(names)
        count = len(names)
        if not layout:
            return None
        if len(position) != count:
            self._drop(f"a joint state has {count} names but {len(position)} positions")
            return None
        # A short array is not aligned with the names, so none of it can be used.
        if len(velocity) != count:
            velocity = [math.nan] * count
        if len(effort) != count:
            effort = [math.nan] * count
        problem, efforts = "", self.efforts
        for k, track in layout:
            q, v = position[k], velocity[k]
            # Nearly every measurement is ordinary, and needs none of the care that `hear` takes.
            if (
                track.ordinary
                and stamp > track.stamp
                and track.low <= q <= track.high
                and -track.jump < q - track.position < track.jump
                and -track.top_speed < v < track.top_speed
            ):
                track.position, track.velocity, track.stamp = q, v, stamp
            elif stamp == track.stamp:
                self.repeated |= track.required and stamp == self.time
                continue
            elif wrong := track.hear(q, v, stamp):
                problem = problem or wrong
                continue
            track.fresh, efforts[track.index] = True, effort[k]
        if problem:
            self._drop(problem)
        return self._complete()

    def _complete(self) -> RobotState | None:
        for track in self._required:
            if not track.fresh:
                return None
        time, upset = -math.inf, ""
        for track in self._required:
            track.fresh = False
            if track.stamp > time:
                time = track.stamp
            if track.upset:
                upset, track.upset = upset or track.upset, ""
        self.time, self.repeated = time, False
        q = np.array([track.position for track in self._tracks], float)
        v = np.array([track.velocity for track in self._tracks], float)
        return RobotState(time, q, v, upset)

    def _new_layout(self, names: Sequence[str]) -> list[tuple[int, _Track]]:
        tracks = {track.name: track for track in self._tracks}
        ours = [name for name in names if name in tracks]
        if len(set(ours)) < len(ours):
            twice = next(name for name in ours if ours.count(name) > 1)
            self._drop(f"a joint state names joint '{twice}' twice")
            return []
        if len(self._layouts) >= _MOST_LAYOUTS:
            self._layouts.clear()
        layout = [(k, tracks[name]) for k, name in enumerate(names) if name in tracks]
        self._layouts[tuple(names)] = layout
        return layout

    def _drop(self, problem: str) -> None:
        self.problem = problem
        self.dropped += 1
