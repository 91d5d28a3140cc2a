"""Conditions that trip a fault: lasting saturation, lasting overspeed and collision."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from robot_dynamics.compiler.scalar import Scalar, maximum
from robot_dynamics.compiler.vectorize import UNBOUNDED, each_joint
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.estimation.momentum_observer import MomentumObserver
from robot_dynamics.control.safety.output_stage import Output
from robot_dynamics.errors import InputError

_OVERSPEED = 1.5
_OVERSPEED_TIME = 0.1


class Alarm(NamedTuple):
    """A reason to fault."""

    cause: str
    compliant: bool = False


def _overspeed(v: Scalar, limit: Scalar) -> Scalar:
    return maximum(abs(v) - _OVERSPEED * limit, 0.0)


class Monitors:
    """Watches an active arm, tick by tick."""

    def __init__(self, robot: ControlledRobot) -> None:
        self._robot, joints = robot, robot.joints
        self._overspeed = each_joint(_overspeed, joints.count)
        threshold = joints.setting("collision_threshold")
        self._threshold = np.where(threshold > 0, threshold, UNBOUNDED)
        if threshold.any() and robot.profile.motor_pd:
            raise InputError(
                "'collision_threshold' needs the whole motor effort, which with hardware "
                "'motor_pd' only the motors know"
            )
        self._observer = MomentumObserver(robot.dynamics.featherstone) if threshold.any() else None
        self._saturated_for = self._too_fast_for = 0.0

    def reset(self) -> None:
        """Forget the past."""
        self._saturated_for = self._too_fast_for = 0.0
        if self._observer:
            self._observer.reset()

    def continue_from(self, before: Monitors) -> None:
        """Take over what was seen so far, or a stream of changes would put off every fault."""
        self._saturated_for, self._too_fast_for = before._saturated_for, before._too_fast_for
        if self._observer and before._observer:
            before._observer.dynamics = self._observer.dynamics
            self._observer = before._observer

    def check(self, tick: Tick, last: Output) -> Alarm | None:
        """Return what is wrong now, given the output that led here."""
        joints, timeout = self._robot.joints, self._robot.settings.saturation_timeout
        # It drains rather than restarts, so that an effort that bangs between its limits counts.
        change = tick.dt if tick.saturated else -tick.dt
        self._saturated_for = max(0.0, self._saturated_for + change)
        if self._saturated_for > timeout:
            i = int(last.excess.argmax())
            limit, unit = joints.effort_limit[i], joints.units(i)[1]
            return Alarm(
                f"joint '{joints.names[i]}' has been saturated for {timeout:g} s: it needs "
                f"{limit + last.excess[i]:.4g} {unit} and its limit is {limit:g} {unit}"
            )
        excess = self._overspeed(tick.velocity, joints.velocity_limit)
        self._too_fast_for = self._too_fast_for + tick.dt if any(excess.tolist()) else 0.0
        if self._too_fast_for > _OVERSPEED_TIME:
            i = int(excess.argmax())
            unit = joints.units(i)[0]
            return Alarm(
                f"joint '{joints.names[i]}' moves at {abs(tick.velocity[i]):.3g} {unit}/s, and "
                f"its speed limit is {joints.velocity_limit[i]:g} {unit}/s"
            )
        return self._collision(self._observer, tick, last) if self._observer else None

    def _collision(self, observer: MomentumObserver, tick: Tick, last: Output) -> Alarm | None:
        joints = self._robot.joints
        external = joints.pick(observer.update(tick.q, tick.v, joints.spread(last.total), tick.dt))
        shares = np.abs(external) / self._threshold
        i = int(shares.argmax())
        if not 1 < shares[i] < math.inf:
            return None
        unit = joints.units(i)[1]
        return Alarm(
            f"collision: joint '{joints.names[i]}' feels {external[i]:.3g} {unit} from outside, "
            f"and its threshold is {self._threshold[i]:g} {unit}",
            compliant=True,
        )
