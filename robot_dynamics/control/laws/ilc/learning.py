"""Iterative learning: a repeated trajectory gets the effort that the model lacked last time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.laws.ilc.table import FeedforwardTable, context_of
from robot_dynamics.control.log import Log
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.spline import Spline

_LEARNING_MODES = ("computed_torque", "pd_feedforward", "operational_space")
_MAX_PATHS = 32
_SHORTEST, _LONGEST = 0.1, 120.0


class LearnedPath:
    """A table, and perhaps a run that it has yet to learn from. That waits until it is needed."""

    def __init__(
        self, table: FeedforwardTable, run: tuple[ControlledRobot, Log, float] | None = None
    ) -> None:
        self.before, self._run = table, run

    @cached_property
    def table(self) -> FeedforwardTable:
        """All that has been learned."""
        if not self._run:
            return self.before
        robot, log, zero = self._run
        return self.before.after(robot, log.read(), zero)

    @cached_property
    def efforts(self) -> Spline:
        """The same as a curve. Its last value stays while the arm holds the path's end."""
        return Spline(self.table.times, self.table.efforts)


class Learning:
    """The tables of the trajectories that ran while it was armed. None is learned unasked."""

    def __init__(self) -> None:
        self.armed = False
        self.running: LearnedPath | None = None
        """The path whose effort is being added."""
        self._paths: list[LearnedPath] = []
        self._log: Log | None = None

    @property
    def status(self) -> str:
        """Whether it is armed, and how much it knows."""
        state = "armed" if self.armed else "frozen" if self._paths else "off"
        return f"{state}, trajectories learned: {len(self._paths)}"

    @property
    def last(self) -> LearnedPath | None:
        """The path that was learned last."""
        return self._paths[-1] if self._paths else None

    @property
    def published(self) -> dict[str, Array]:
        """The largest error of each repeat of that trajectory. It may take a while."""
        return {"learning_errors": np.array(last.table.errors)} if (last := self.last) else {}

    def arm(self, robot: ControlledRobot) -> None:
        """Learn from every trajectory that runs to its end from now on."""
        robot.require_own_feedback("learning")
        if robot.settings.mode not in _LEARNING_MODES:
            modes = ", ".join(_LEARNING_MODES)
            raise InputError(f"mode {robot.settings.mode_name} does not learn: use {modes}")
        self.armed = True

    def freeze(self) -> None:
        """Stop learning, and go on applying what was learned."""
        self.armed, self._log = False, None

    def clear(self) -> None:
        """Stop learning, and forget all of it."""
        self.armed, self._paths, self.running = False, [], None
        self._log = None

    def interrupt(self) -> None:
        """Drop the repeat under way."""
        self.running = self._log = None

    def fits(self, robot: ControlledRobot) -> bool:
        """Return whether the repeat under way can go on with another setup."""
        return self.running is not None and self.running.before.context == context_of(robot)

    def learned_for(self, robot: ControlledRobot, path: Spline) -> LearnedPath | None:
        """Return what is known of a path, at first nothing. This only reads, and takes a while."""
        learned = next((each for each in self._paths if each.before.is_for(robot, path)), None)
        if not learned and self._learns(robot) and _SHORTEST <= path.end - path.start <= _LONGEST:
            learned = LearnedPath(FeedforwardTable.blank(robot, path))
        return learned if learned and learned.efforts else None

    def repeat(
        self, robot: ControlledRobot, learned: LearnedPath, log: Log, zero: float
    ) -> Iterator[float]:
        """Begin a run of a path, whose clock reads zero at that stamp. Return its task."""
        self.running, self._log = learned, log if self._learns(robot) else None
        return self._record(robot, learned, log, zero)

    def _learns(self, robot: ControlledRobot) -> bool:
        return self.armed and robot.settings.mode in _LEARNING_MODES

    def _record(
        self, robot: ControlledRobot, learned: LearnedPath, log: Log, zero: float
    ) -> Iterator[float]:
        times = learned.before.times
        spacing, end = float(times[1] - times[0]), zero + float(times[-1]) - 1e-9
        yield zero + float(times[0]) - 1e-9
        while self._log is log and (time := log.take()) < end:
            yield min(time + spacing - robot.period / 2, end)
        if self._log is log:
            others = [each for each in self._paths if each is not learned]
            self._paths = [*others, LearnedPath(learned.table, (robot, log, zero))][-_MAX_PATHS:]
