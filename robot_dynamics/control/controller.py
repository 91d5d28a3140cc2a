"""`Controller`: states in, commands out, with no ROS and no clock of its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.control.core.configuration import changed, configure
from robot_dynamics.control.core.hardware import Command
from robot_dynamics.control.core.parameter_file import File
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.reference import requests
from robot_dynamics.control.reference.goal import INVALID_GOAL, Goal, Outcome, Refusal, Tolerances
from robot_dynamics.control.reference.plan import Plan
from robot_dynamics.control.reference.wrench import checked_wrench
from robot_dynamics.control.tuning.plan import TuningPlan
from robot_dynamics.control.tuning.routine import Setups
from robot_dynamics.control.tuning.run import Tuning, plan_for
from robot_dynamics.errors import InputError
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model
from robot_dynamics.model.tool import tool_frame
from robot_dynamics.trajectory.sampled import SampledTrajectory


class Controller:
    """The node's controller, for a loop of your own. It is for one thread at a time.

    `robot` is a `Model` or what `load_model` takes. The parameters are the node's, and outrank
    `params_file`, which is one file or several. `mode` may also be a function `law(dyn, now)`.
    """

    def __init__(
        self,
        robot: Model | File | None = None,
        params_file: File | Sequence[File] | None = None,
        **parameters: Any,
    ) -> None:
        model, settings, self._given = configure(robot, params_file, parameters)
        self._loop = loop = ControlLoop(model, settings)
        index, runner = loop.setup.robot.joints.index, loop.runner
        self._count, self._q, self._v = len(index), runner.q, runner.v
        # An arm's joints usually lie together, and a slice is quicker than an index.
        together = (np.diff(index) == 1).all()
        self._own = slice(int(index[0]), int(index[-1]) + 1) if together else index
        self._waiting: list[Callable[[], None]] = []

    def __repr__(self) -> str:
        name, mode = self._loop.setup.robot.model.name, self._loop.settings.mode_name
        return f"<Controller of '{name}': {mode}, {self.state}>"

    @property
    def joints(self) -> list[str]:
        """The commanded joints, in the order of every vector here."""
        return list(self._loop.joints)

    @property
    def state(self) -> str:
        """'idle', 'active' or 'fault'."""
        return self._loop.state

    @property
    def cause(self) -> str:
        """What tripped the latched fault; empty if there is none."""
        return self._loop.cause

    def start(self) -> None:
        """Take the arm where the next state finds it."""
        if self._loop.time is None:
            self._loop.starting = True
        else:
            self._loop.start()

    def stop(self) -> list[Command]:
        """Let go. Return the last commands to send, a period apart, which end at gravity's."""
        commands = self._loop.stop()
        self._resume()
        return commands

    def reset(self) -> None:
        """Clear a fault and keep holding."""
        self._loop.reset()

    def step(self, time: float, q: ArrayLike, v: ArrayLike) -> Command | None:
        """Return the command for a state at a stamp in s; None while idle.

        q and v are of `joints`, and the model's other joints stay as they were last given, or
        neutral. To give those too, pass vectors of the whole model, in its order.
        """
        try:
            size = len(q)  # type: ignore[arg-type]
            if size != len(v) or (size != self._count and size != len(self._q)):  # type: ignore[arg-type]
                raise ValueError
            own = self._own if size == self._count else ...
            self._q[own], self._v[own] = q, v
            time = float(time)
        except (TypeError, ValueError):
            raise InputError(
                f"step takes a time, and q and v with one number for each of: "
                f"{', '.join(self.joints)}. It was given {time!r:.40}, {q!r:.100} and {v!r:.100}"
            ) from None
        command = self._loop.advance(time)
        if self._waiting and not self._loop.starting:
            self._resume()
        return command

    def move_to(self, q: ArrayLike | Mapping[str, float], seconds: float | None = None) -> Goal:
        """Go to joint positions, and stop there. With no `seconds`, go at a gentle pace."""
        loop, joints = self._loop, self._loop.setup.robot.joints
        return self._goal(lambda: requests.move(loop.plan, joints, loop.reference, q, seconds))

    def follow(self, trajectory: SampledTrajectory | File) -> Goal:
        """Follow a trajectory or its file, which starts where the arm is and ends at rest."""
        waypoints = requests.waypoints_of(self._loop.setup.robot, trajectory)
        return self._goal(lambda: self._loop.plan(waypoints))

    def set_target(
        self,
        joints: ArrayLike | Mapping[str, float] | None = None,
        pose: ArrayLike | None = None,
        wrench: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
    ) -> None:
        """Stream joint positions, perhaps with their `velocities`, or the tool's 4 by 4 pose.

        In the Cartesian modes the tool also exerts `wrench`, a force and a moment, along the axes
        where that is not 0, until another is given.
        """
        loop, robot, requested = self._loop, self._loop.setup.robot, []
        if wrench is not None:
            requested.append(partial(loop.press, checked_wrench(robot, wrench)))
        if wrench is None or joints is not None or pose is not None:
            requested.append(partial(loop.aim, requests.target(robot, joints, pose, velocities)))
        for request in requested:
            if loop.starting:
                self._waiting.append(partial(self._if_active, request))
            else:
                request()

    def set(self, **parameters: Any) -> None:
        """Change parameters on the running arm, with no step in the effort. A new mode compiles."""
        loop = self._loop
        loop.adopt(loop.setup.changed(settings=changed(loop.settings, **parameters)))
        self._given |= parameters

    def set_payload(self, inertia: Inertia | float | None, frame: str | None = None) -> None:
        """Declare what a link, by default the tool, carries: an inertia, a mass in kg or None."""
        loop, model = self._loop, self._loop.setup.robot.model
        if inertia is None:
            model = replace(model, payload=None)
        else:
            frame = frame or loop.settings.tool_frame or tool_frame(model, "`frame`")
            load = inertia if isinstance(inertia, Inertia) else Inertia(inertia)
            model = model.with_payload(load, frame)
        loop.adopt(loop.setup.changed(model=model))

    def tuning_plan(
        self, reach: ArrayLike | None = None, joints: Sequence[str] | None = None
    ) -> TuningPlan:
        """Return how far `tune` would move each joint from where it is. Print it to read it."""
        return plan_for(self._loop, reach, joints)

    def tune(self, reach: ArrayLike | None = None, joints: Sequence[str] | None = None) -> Tuning:
        """Find the drives, the load, the delay and the gains, and go on with them. It compiles.

        It goes on through `step` for about 35 s, and moves the `joints`, by default all, within
        `reach` of where they are: 0.25 rad or 0.05 m unless given, for all or for each.
        """
        loop, run = self._loop, Tuning(self._given)

        def begin() -> None:
            try:
                if not run.done:
                    loop.require_free()
                    run.begin(loop, Setups(loop.setup), reach, joints, self._given.update)
            except InputError as error:
                run.cancel(str(error))

        if loop.starting:
            with suppress(InputError):
                Setups(loop.setup)  # so that it compiles now, and not in the first step
            self._waiting.append(begin)
        else:
            begin()
        return run

    def _goal(self, plan: Callable[[], Plan]) -> Goal:
        loop, goal = self._loop, Goal()

        def begin() -> None:
            try:
                loop.follow(plan(), Tolerances(), goal)
            except InputError as error:
                code = error.code if isinstance(error, Refusal) else INVALID_GOAL
                goal.outcome = Outcome(code, str(error))

        if loop.starting:
            self._waiting.append(begin)
        else:
            begin()
        return goal

    def _if_active(self, request: Callable[[], None]) -> None:
        if self.state == "active":
            request()

    def _resume(self) -> None:
        """Do what was asked for before the first state."""
        waiting, self._waiting = self._waiting, []
        for request in waiting:
            request()


def loop_of(controller: Controller) -> ControlLoop:
    """Return what a controller wraps, for the package's own use."""
    return controller._loop
