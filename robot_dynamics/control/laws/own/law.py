"""A law of one's own: tau = function(dyn, now), in N m, for the commanded joints."""

from __future__ import annotations

import copy
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.control.core.checked_dynamics import Disagreement, TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.core.tool import tool_name
from robot_dynamics.control.laws.law import Law, Nothing
from robot_dynamics.control.laws.own.dynamics import CHECKED, CommandedDynamics
from robot_dynamics.control.laws.own.purity import Captured
from robot_dynamics.dynamics.operations import OPERATIONS
from robot_dynamics.errors import InputError


class Moment(NamedTuple):
    """The `now` of a law: a stamp, and the commanded joints' state and reference."""

    time: Scalar
    q: Array
    v: Array
    q_ref: Array
    v_ref: Array
    a_ref: Array


class OwnLaw(Law[Nothing]):
    """Calls the function on every tick. `traced` gives the same law as a part of the tick."""

    def __init__(self, robot: ControlledRobot) -> None:
        self._settings, self._dynamics = robot.settings, robot.dynamics
        self._commanded, self._problem = [robot.joints], [""]
        self._inlined: tuple[Any, ...] = ()
        self._captured = Captured(None)
        self._warm_up(robot)

    def traced(self) -> OwnLaw | None:
        """Return the law to be traced, or None if it is not plainly a pure function."""
        law = copy.copy(self)
        law._captured = captured = Captured(self._settings.mode)
        law._inlined = (self._settings.mode, captured.key)
        return law if captured.pure else None

    def unchanged(self) -> bool:
        """Return whether all that a traced law has read is still as it was."""
        return self._captured.unchanged()

    def begin(self) -> Nothing:
        return Nothing()

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Nothing
    ) -> tuple[Array, Nothing]:
        own = np.array([now.position, now.velocity, *now.reference], dtype=object)
        if not self._inlined:
            if not dyn.trace:
                raise InputError("the law is not a pure function of arithmetic on `dyn` and `now`")
            return dyn.trace.call(
                "_call", (np.array([now.time]), now.q, now.v, own), len(own[0])
            ), memory
        function, commanded = (
            self._inlined[0],
            CommandedDynamics(dyn.checked, robot.joints, now.q, now.v),
        )
        # A law that writes to an array of its own then raises, and is not traced.
        arrays = [array for array, _ in Captured(function).arrays if array.flags.writeable]
        try:
            for array in arrays:
                array.flags.writeable = False
            return _shaped(function(commanded, Moment(now.time, *own)), own[0]), memory
        finally:
            for array in arrays:
                array.flags.writeable = True

    def blame(self, bad_effort: str) -> str:
        problem, self._problem[0] = self._problem[0], ""
        return f"law '{self._settings.mode_name}' {problem or f'failed: {bad_effort}'}"

    def _call(self, time: Array, q: Array, v: Array, own: Array) -> Array:
        """Return the effort, or NaN with the reason kept for `blame`."""
        (joints,), both, rows = self._commanded, self._dynamics, own.reshape(5, -1)
        function: Any = self._settings.mode
        try:
            if np.isfinite(own).all():
                dyn = CommandedDynamics(both.checked, joints, q, v, both.featherstone)
                return _shaped(function(dyn, Moment(float(time[0]), *rows)), rows[0])
        except (Disagreement, InputError) as error:
            self._problem[0] = f"failed: {error}"
        except Exception as error:
            self._problem[0] = f"raised {error!r:.300}"
        return np.full(joints.count, np.nan)

    def _warm_up(self, robot: ControlledRobot) -> None:
        """Compile the methods that the law is likely to call, so that no tick has to."""
        code = getattr(robot.settings.mode, "__code__", None)
        q, likely = robot.model.neutral(), code.co_names if code else list(CHECKED)[:7]
        for name in {"inverse_dynamics", *likely} & set(CHECKED):
            with suppress(InputError):
                frame = [tool_name(robot)] if name.startswith("frame_") else []
                method = getattr(robot.dynamics.featherstone, name)
                method(*[q] * len(OPERATIONS[name].arguments), *frame)


def _shaped(effort: Any, like: Array) -> Array:
    if effort is None or np.shape(effort) != like.shape:
        got = "None" if effort is None else f"shape {np.shape(effort)}"
        raise InputError(f"it returned {got}, and one effort for each joint is {like.shape}")
    if np.iscomplexobj(effort):
        raise InputError("it returned complex numbers")
    return np.array(effort, like.dtype)
