"""One run of tuning, from its start to the parameters that the controller goes on with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.control.runner import Task
from robot_dynamics.control.tuning.arm import Arm, CannotHold
from robot_dynamics.control.tuning.plan import TuningPlan, plan_tuning
from robot_dynamics.control.tuning.report import TuningReport
from robot_dynamics.control.tuning.routine import Routine, Setups
from robot_dynamics.errors import InputError, RobotDynamicsError

_MOVING = 0.2


def plan_for(
    loop: ControlLoop, reach: ArrayLike | None, joints: Sequence[str] | None
) -> TuningPlan:
    """Return how tuning would move the arm from where it is."""
    if not (now := loop.snapshot):
        raise InputError(f"tuning starts from where the arm is, which is not known: {loop.unready}")
    robot = loop.setup.robot
    # Motors with their own loop hold the arm by their error, which must not be taken from them.
    start = now.reference.q if robot.profile.motor_pd else now.position
    return plan_tuning(robot.joints, now, start, reach, joints)


class Tuning:
    """It goes on through the controller's ticks. If it fails, the old parameters are back."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.done = self.succeeded = False
        self.message = "waiting for the first state"
        """What it is doing, or how it ended."""
        self.progress = 0.0
        """From 0 to 1."""
        self.parameters = dict(given)
        """All that the controller was given, and once it has succeeded all that was found."""
        self.plan: TuningPlan | None = None
        self.report: TuningReport | None = None
        self._restore: Callable[[], None] = lambda: None

    def __repr__(self) -> str:
        return f"<Tuning: {self.message}>"

    def cancel(self, why: str = "tuning was cancelled") -> None:
        """Brake and hold, with the old parameters."""
        if not self.done:
            self._restore()
            self.message, self.done = why, True

    def begin(
        self,
        loop: ControlLoop,
        setups: Setups,
        reach: ArrayLike | None,
        joints: Sequence[str] | None,
        on_success: Callable[[Mapping[str, Any]], object],
    ) -> None:
        """Take over the arm, or raise why not. `on_success` gets the parameters that were found."""
        loop.require_free()
        if setups.given is not loop.setup:
            raise Refusal("a parameter changed while tuning was being prepared: try again")
        self.plan = plan = plan_for(loop, reach, joints)
        if loop.has_goal or (np.abs(loop.reference.v) > _MOVING * plan.unit).any():
            raise Refusal("the arm is moving: wait until it stands still, and tune then")

        def restore() -> None:
            loop.tuning = None
            loop.take_up(setups.given, anew=True)
            loop.brake_here()

        self._restore, loop.tuning = restore, self.cancel
        routine = Routine(Arm(loop, plan, setups.threaded), setups)
        self.message = routine.stage
        loop.runner.schedule(self._task(routine, on_success))

    def _task(self, routine: Routine, on_success: Callable[[Mapping[str, Any]], object]) -> Task:
        arm, steps = routine.arm, routine.steps()
        try:
            while not self.done:
                arm.check()
                next(steps)
                self.message, self.progress = routine.stage, routine.progress
                yield -np.inf
        except StopIteration as end:
            arm.loop.tuning, self.report = None, end.value
            self.parameters |= end.value.found
            on_success(end.value.found)
            before, after = (
                end.value.largest_errors(x).max() for x in (end.value.before, end.value.after)
            )
            self.message = (
                f"tuned: the largest error of a test move went from {1e3 * before:.1f} to "
                f"{1e3 * after:.1f} {'mrad' if arm.plan.unit.max() == 1 else 'mm'}"
            )
            self.progress, self.succeeded, self.done = 1.0, True, True
        except Exception as error:  # Whatever went wrong with the analysis, the arm is still held.
            why = error if isinstance(error, RobotDynamicsError) else repr(error)
            self.cancel(f"tuning stopped while {routine.stage}: {why}")
            if isinstance(error, CannotHold):
                arm.loop.trip(self.message)
