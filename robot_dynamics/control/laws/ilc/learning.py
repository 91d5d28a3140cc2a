"""Iterative learning: a repeated trajectory gets the effort that the model lacked last time."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import each_joint
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.fade import Fade
from robot_dynamics.control.laws.friction import friction
from robot_dynamics.control.laws.ilc.table import FeedforwardTable, context_of
from robot_dynamics.control.laws.tracking import CREEP
from robot_dynamics.control.reference.motion import Motion
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.spline import Spline

_LEARNING_MODES = ("computed_torque", "pd_feedforward", "operational_space")
_MOST_LESSONS = 32
_SHORTEST, _LONGEST = 0.1, 120.0
# Seconds in which the effort passes to that of a known trajectory, whose friction may have turned
# round, and to that of any other motion.
_TO_KNOWN, _TO_UNKNOWN = 0.02, 0.25


def _lacking(sent: Scalar, rigid: Scalar, v_ref: Scalar, dry: Scalar, wet: Scalar) -> Scalar:
    return sent - rigid - friction(v_ref, dry, wet, CREEP)


class _Repeat:
    """One run of a lesson's trajectory, and what it has shown so far."""

    def __init__(
        self, lesson: FeedforwardTable, motion: Motion, zero: float, records: bool
    ) -> None:
        self.lesson, self.motion, self.records = lesson, motion, records
        self._first: float = zero + lesson.path.start
        self._spacing: float = float(lesson.times[1] - lesson.times[0])
        self._last = len(lesson.times) - 1
        self.lacking, self.counts = np.zeros_like(lesson.efforts), np.zeros(len(lesson.times))
        self.error = 0.0
        self._slopes = np.diff(lesson.efforts, axis=0, append=lesson.efforts[-1:])

    def place(self, time: float) -> float:
        """Return where a time lies among the lesson's, which may be outside them."""
        return (time - self._first) / self._spacing

    def effort(self, time: float) -> Array:
        """Return the learned effort. Its last value stays while the arm holds the path's end."""
        k, share = divmod(min(max(self.place(time), 0.0), self._last), 1)
        effort: Array = self.lesson.efforts[int(k)] + self._slopes[int(k)] * share
        return effort


class Learning:
    """The lessons of the trajectories that ran while it was armed. None is learned unasked."""

    def __init__(self, joint_count: int) -> None:
        self._lacking = each_joint(_lacking, joint_count)
        self.armed = False
        self.busy = False
        """Whether `effort` has anything to add or to record."""
        self._lessons: list[FeedforwardTable] = []
        self._repeat: _Repeat | None = None
        self._before: Tick | None = None
        self._applied = self._nothing = np.zeros(joint_count)
        self._leftover, self._switched = Fade(), False

    @property
    def status(self) -> str:
        """Whether it is armed, and how much it knows."""
        state = "armed" if self.armed else "frozen" if self._lessons else "off"
        return f"{state}, trajectories learned: {len(self._lessons)}"

    @property
    def published(self) -> dict[str, Array]:
        """The largest error of each repeat of the trajectory that was learned last."""
        return {"learning_errors": np.array(self._lessons[-1].errors)} if self._lessons else {}

    def arm(self, robot: ControlledRobot) -> None:
        """Learn from every trajectory that runs to its end from now on."""
        robot.require_own_feedback("learning")
        if robot.settings.mode not in _LEARNING_MODES:
            raise InputError(
                f"mode {robot.settings.mode} does not learn: use {', '.join(_LEARNING_MODES)}"
            )
        self.armed = True

    def freeze(self) -> None:
        """Stop learning, and go on applying what was learned."""
        self.armed = False
        if self._repeat:
            self._repeat.records = False

    def clear(self) -> None:
        """Stop learning, and forget all of it."""
        self.armed, self._lessons = False, []
        self._switch(None)

    def interrupt(self) -> None:
        """Drop the repeat under way and its effort, when something else smooths the change."""
        self._repeat, self._before, self._applied = None, None, self._nothing
        self.busy, self._leftover = False, Fade()

    def begin(self, robot: ControlledRobot, path: Spline, motion: Motion, zero: float) -> None:
        """Note that `motion` follows a path whose clock reads zero at that stamp."""
        lesson = next((each for each in self._lessons if each.is_for(robot, path)), None)
        records = self.armed and robot.settings.mode in _LEARNING_MODES
        if not lesson and records and _SHORTEST <= path.end - path.start <= _LONGEST:
            lesson = FeedforwardTable.blank(robot, path)
        self._switch(_Repeat(lesson, motion, zero, records) if lesson else None)

    def adopt(self, robot: ControlledRobot) -> None:
        """Note a new setup, whose effort the drive blends in."""
        if not self._repeat or self._repeat.lesson.context != context_of(robot):
            self.interrupt()

    def effort(self, robot: ControlledRobot, tick: Tick) -> Array:
        """Return the effort to add."""
        if self._repeat and tick.motion is not self._repeat.motion:
            self._switch(None)
        repeat = self._repeat
        if repeat and repeat.records:
            self._record(robot, repeat, tick)
        effort = repeat.effort(tick.time + robot.period / 2) if repeat else self._nothing
        if self._switched:
            self._leftover.begin(self._applied - effort)
        duration = _TO_KNOWN if repeat and repeat.lesson.errors else _TO_UNKNOWN
        effort = self._leftover.added_to(effort, tick.dt / duration)
        self._applied, self._before, self._switched = effort, tick, False
        if not repeat and self._leftover.over:
            self.interrupt()
        return effort

    def _switch(self, repeat: _Repeat | None) -> None:
        self._repeat, self._switched = repeat, True
        self.busy = self.busy or repeat is not None

    def _record(self, robot: ControlledRobot, repeat: _Repeat, tick: Tick) -> None:
        """Compare the last tick's effort with what the model says the arm's response took."""
        before, joints, lesson = self._before, robot.joints, repeat.lesson
        k = round(repeat.place(tick.time - tick.dt / 2))
        if before and tick.effort is not None and 0 <= k < len(lesson.times):
            error = max(map(abs, (tick.reference.q - tick.position).tolist()))
            repeat.error = max(repeat.error, error)
            if not tick.saturated:
                change = tick.v - before.v
                halfway = ((tick.q + before.q) * 0.5, before.v + change * 0.5, change / tick.dt)
                rigid = joints.pick(robot.inverse_dynamics(*halfway))
                drag = (before.reference.v, joints.coulomb, joints.viscous)
                repeat.lacking[k] += self._lacking(tick.effort, rigid, *drag)
                repeat.counts[k] += 1
        if repeat.place(tick.time) >= len(lesson.times) - 1 - 1e-6:
            repeat.records = False
            others = [each for each in self._lessons if each is not lesson]
            learned = lesson.after(robot, repeat.lacking, repeat.counts, repeat.error)
            self._lessons = [*others, learned][-_MOST_LESSONS:]
