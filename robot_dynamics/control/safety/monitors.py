"""Conditions that trip a fault: lasting saturation, lasting overspeed and collision."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.compiler.records import Constants
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import UNBOUNDED, at_largest, decay, maximum, where
from robot_dynamics.control.core import findings
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.findings import Finding, first, found
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.estimation.momentum_observer import BANDWIDTH, Momentum, friction
from robot_dynamics.control.safety.output_stage import Output
from robot_dynamics.errors import InputError
from robot_dynamics.featherstone.momentum import momentum

_OVERSPEED = 1.5
_OVERSPEED_TIME = 0.1


class Watch(NamedTuple):
    """What the monitors remember."""

    observer: Momentum
    saturated_for: Scalar = 0.0
    too_fast_for: Scalar = 0.0

    @staticmethod
    def blank(count: int) -> Watch:
        """Return the memory with no past."""
        return Watch(Momentum.blank(count))


class Monitors(Constants):
    """Watches an active arm, tick by tick."""

    def __init__(self, robot: ControlledRobot) -> None:
        threshold = robot.joints.setting("collision_threshold")
        if threshold.any() and robot.profile.motor_pd:
            raise InputError(
                "'collision_threshold' needs the whole motor effort, which with hardware "
                "'motor_pd' only the motors know"
            )
        self._threshold = np.where(threshold > 0, threshold, UNBOUNDED)
        self._saturation_timeout = float(robot.settings.saturation_timeout)

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, last: Output, watch: Watch
    ) -> tuple[Finding, Watch]:
        """Return what is wrong now, given the output that led here, and the next memory."""
        joints, dt, timeout = robot.joints, now.dt, self._saturation_timeout

        # It drains rather than restarts, so that an effort that bangs between its limits counts.
        saturated_for = maximum(0.0, watch.saturated_for + where(now.saturated, dt, -dt))
        excess, i, limit = at_largest(last.excess, joints.effort_limit)
        saturation = found(saturated_for - timeout, findings.SATURATED, i, limit + excess, timeout)

        speed, top = abs(now.velocity), joints.velocity_limit
        excess, *details = at_largest(speed - _OVERSPEED * top, speed, top)
        too_fast_for = where(excess, watch.too_fast_for + dt, 0.0)
        overspeed = found(too_fast_for - _OVERSPEED_TIME, findings.TOO_FAST, *details)

        p, drift = (joints.pick(np.array(x)) for x in momentum(dyn.mechanism, now.q, now.v))
        coulomb = joints.coulomb + joints.load_friction * abs(now.gravity)
        drift = (
            drift - now.gravity - joints.offset - friction(now.velocity, coulomb, joints.viscous)
        )
        # Across a change of model, the change of momentum would pass for an impact.
        observer = watch.observer._replace(primed=watch.observer.primed * (1 - now.changed))
        observer = observer.after(p, drift, last.total, dt, 1 - decay(BANDWIDTH * dt))
        external = observer.external
        share, *details = at_largest(abs(external) / self._threshold, external, self._threshold)
        collision = found(share - 1, findings.COLLISION, *details)

        return first(saturation, overspeed, collision), Watch(observer, saturated_for, too_fast_for)
