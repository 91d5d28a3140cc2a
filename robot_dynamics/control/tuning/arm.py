"""The controller as the experiments use it. Nothing here has to happen within a tick.

Each motion, with its added efforts and the error at which the tick itself ends it, is handed over
before it starts.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import UNBOUNDED
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.reference.goal import Judge
from robot_dynamics.control.reference.motion import Splines
from robot_dynamics.control.safety.supervisor import Memory
from robot_dynamics.control.setup import Setup
from robot_dynamics.control.tuning.log import Log
from robot_dynamics.control.tuning.plan import TuningPlan
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.trajectory.spline import Spline

T = TypeVar("T")
Steps = Generator[None, None, T]
"""Work between ticks, which yields to let one pass."""

_NOTICE = 0.03
"""How long before its start a motion is handed over, in s."""
_BLENDING = 0.3


class TuningStopped(RobotDynamicsError):
    """Tuning cannot go on, for the reason given."""


class CannotHold(TuningStopped):
    """Nor can the controller hold the arm, so this is a fault."""


def _result_of(steps: Steps[T]) -> T:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: T = end.value
            return result


class Arm:
    """With `threaded`, slow work runs beside the ticks. Else between them, and so repeatably."""

    def __init__(self, loop: ControlLoop, plan: TuningPlan, threaded: bool) -> None:
        self.loop, self.plan, self._threaded = loop, plan, threaded
        self.joints, self.period = loop.setup.robot.joints, loop.setup.robot.period
        self._runaway: type[TuningStopped] = TuningStopped
        self._leash, self._why = plan.reach, ""

    @property
    def time(self) -> float:
        """The last state's stamp."""
        return float(self.loop.runner.read("seen.time"))

    @property
    def q(self) -> Array:
        """The last state's positions, of the whole model."""
        return np.array(self.loop.runner.read("seen.q"))

    def limit_errors(
        self, leash: Array, why: str, runaway: type[TuningStopped] = TuningStopped
    ) -> None:
        """From the next motion on, stop at a joint that is further than this from its reference.

        With no `why`, that ends only the motion.
        """
        self._leash, self._why, self._runaway = leash, why, runaway

    def check(self) -> None:
        """Raise if a joint has strayed from its reference, or left its reach."""
        runner, plan = self.loop.runner, self.plan
        if self._why and runner.read("verdict.code"):
            said = runner.finding("verdict").sentence(self.joints)
            raise self._runaway(f"{said}. {self._why}")
        beyond = np.abs(self.joints.pick(runner.read("seen.q")) - plan.start) - plan.reach
        if beyond[i := int(beyond.argmax())] > 0:
            raise self._runaway(
                f"joint '{self.joints.names[i]}' has left its reach of {plan.reach[i]:g} "
                f"{self.joints.units(i)[0]}. {self._why}".strip()
            )

    def aside(self, job: Callable[..., T], *arguments: Any) -> Steps[T]:
        """Return the result of a slow function, which does not touch the loop."""
        if not self._threaded:
            yield
            return job(*arguments)
        pool = ThreadPoolExecutor(1)
        future = pool.submit(job, *arguments)
        pool.shutdown(wait=False)
        while not future.done():
            yield
        return future.result()

    def aside_steps(self, steps: Steps[T]) -> Steps[T]:
        """Return the result of slow steps, which do not touch the loop."""
        return (yield from self.aside(_result_of, steps) if self._threaded else steps)

    def use(self, setup: Setup, at: Array) -> None:
        """Go on with another setup, whose law begins anew and holds `at`."""
        self.loop.take_up(setup, anew=True)
        self._follow(Splines((self.time, Spline([0.0], [at]))))

    def hand_back(self, setup: Setup) -> None:
        """Leave the arm where it is held, with this setup."""
        self.loop.runner.apply(Memory.unjudged)
        self.loop.take_up(setup)

    def settle(self) -> Steps[None]:
        """Wait until the last change of setup has been blended in."""
        until = self.time + _BLENDING
        while self.time < until:
            yield

    def play(self, path: Spline, efforts: Array | None = None) -> Steps[Log]:
        """Follow a path from rest to rest, adding a row of `efforts` each period, and log it.

        The log's times count from the path's start.
        """
        notice = _NOTICE + self.loop.runner.delay
        zero = self.time + self.period * math.ceil(notice / self.period)
        self._follow(Splines((zero, path)))
        if efforts is not None:
            corners = np.abs(np.diff(efforts, 2, axis=0)).any(axis=1)
            knots = np.flatnonzero(np.concatenate([[True], corners, [True]]))
            self.loop.add_effort(Splines((zero, Spline(knots * self.period, efforts[knots]))))
        log = self.loop.runner.log()
        while log.take() < zero + path.end:
            yield
        seen = yield from self.aside(log.read)
        effort, kept = np.diff(seen.impulse, axis=0), np.flatnonzero(np.diff(seen.time) > 0)
        effort = effort[kept] / np.diff(seen.time)[kept, None]
        reference = seen.reference.q[kept], seen.reference.v[kept]
        return Log(seen.time[kept] - zero, seen.q[kept], seen.v[kept], effort, *reference)

    def _follow(self, motion: Splines) -> None:
        free = np.full(self.joints.count, UNBOUNDED)
        self.loop.lead(motion, Judge(self.plan.start, self._leash, free, free, free, UNBOUNDED))
