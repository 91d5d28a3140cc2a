"""Conditions that trip a fault: bad sensors, a bad response, saturation, overspeed, collision."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Constants
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import (
    UNBOUNDED,
    at_largest,
    decay,
    flag,
    largest,
    maximum,
    minimum,
    where,
)
from robot_dynamics.control.core import findings
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.findings import Finding, first, found
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.estimation.momentum_observer import BANDWIDTH, Momentum, friction
from robot_dynamics.control.safety.lightness import Lightness
from robot_dynamics.control.safety.output_stage import Output
from robot_dynamics.control.safety.response import Response
from robot_dynamics.control.safety.sensors import Counts
from robot_dynamics.errors import InputError
from robot_dynamics.featherstone.momentum import momentum
from robot_dynamics.model.lint import has_placeholder_inertia

# As shares of the speed limit: what may last for a moment, and what trips before it can reach 3.
_OVERSPEED, _RUSH = 1.5, 2.8
_OVERSPEED_TIME, _DRAIN = 0.1, 0.25
_STIFF_MODES = ("computed_torque", "pd_feedforward", "adaptive")
# As shares of the effort limit: the most friction of an arm that was not tuned, the most that a
# load which it was not told of needs, and the least swing that is ringing, or is so in a hold.
_FRICTION, _LOAD, _SWING, _SWING_IN_HOLD = 0.2, 0.5, 0.25, 0.05
# In rad or m. Gains that were chosen by hand may be meant to give way further.
_FARTHEST = 1.0
# A tuned or adaptive law backs off by itself, and is given time to.
_SWINGS, _SWINGS_IF_TUNED = 6.0, 20.0
# A joint that is too light is held by this many times the gains that its real inertia would get.
_LIGHT_GAIN = 2.0


class Watch(NamedTuple):
    """What the monitors remember."""

    observer: Momentum
    counts: Counts
    response: Response
    lightness: Lightness
    doubted: Array
    """The flag of each joint whose sensor or sign is in doubt, and that gets no more feedback."""
    frozen: Scalar = 0.0
    """The flag of a position having frozen. Others that stand still may have, too."""
    saturated_for: Scalar = 0.0
    too_fast_for: Scalar = 0.0

    @staticmethod
    def blank(count: int) -> Watch:
        """Return the memory with no past."""
        parts = (Momentum.blank(count), Counts.blank(count), Response.blank(count))
        return Watch(*parts, Lightness.blank(count), np.zeros(count))

    def unless(self, broken: Scalar) -> Watch:
        """Return this, or, where the states do not continue, the same with no last position."""
        return self._replace(
            counts=self.counts._replace(primed=where(broken, 0.0, self.counts.primed))
        )

    def unheeded(self, q: Array) -> Array:
        """Return the flag of each joint whose state, at the positions q, does not count."""
        return np.asarray(flag(self.doubted + self.frozen * self.counts.still(q)))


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
        joints, s, limit = robot.joints, robot.settings, robot.joints.effort_limit
        self._suspect = has_placeholder_inertia(robot.model) * (1.0 - joints.prismatic)
        stiff = s.mode in _STIFF_MODES and s.bandwidth is None and not joints.setting("kp").any()
        self._farthest = np.full(joints.count, _FARTHEST if stiff else UNBOUNDED)
        if s.tracking_bandwidth is not None and s.mode in _STIFF_MODES:
            # A tuned joint is stiff, and its friction is known.
            self._breakaway = 1.8 * joints.coulomb + 0.015 * limit
            self._large = np.maximum(self._breakaway, 0.1 * limit)
            self._swings = _SWINGS_IF_TUNED
            return
        self._swings = _SWINGS_IF_TUNED if s.mode == "adaptive" else _SWINGS
        # Feedback that grows until a joint moves finds all the friction that there is.
        share = _FRICTION * (1 + (s.mode == "adaptive") + (joints.setting("integral_rate") > 0))
        # A limit that was lowered for safety says nothing of the friction.
        rated = np.maximum(limit, np.nan_to_num(joints.pick(robot.model.effort_limits), posinf=0))
        self._breakaway = np.maximum(share * rated, 2.5 * joints.coulomb)
        self._large = np.maximum(self._breakaway, _LOAD * limit)

    def step(
        self,
        robot: ControlledRobot,
        dyn: TracedDynamics,
        now: Now,
        measured: tuple[Array, Array],
        last: Output,
        watch: Watch,
        fault: Finding | None,
    ) -> tuple[Finding, Watch]:
        """Return what is wrong now, given the output that led here, and the next memory.

        In a hold, `fault` is the one that is latched.
        """
        joints, dt, timeout = robot.joints, now.dt, self._saturation_timeout

        breakaway = self._breakaway + 0.1 * abs(now.gravity)
        sensor, unsound, counts = watch.counts.step(robot, now, *measured, breakaway)
        large, holds = self._large, fault is not None
        if fault is not None:
            # A hold is soft, and a load that it lets sag must not pass for a reversed motor.
            soft = maximum(large, _LOAD * joints.effort_limit)
            large = where(fault.of_kind(findings.RUNS_AWAY), minimum(large, breakaway), soft)
        swing = (_SWING_IN_HOLD if holds else _SWING) * joints.effort_limit
        moved = watch.counts.primed * (measured[0] - watch.counts.q)
        lightness = watch.lightness.step(robot, now, moved, measured[1], watch.counts.echoes.v)
        light, response = lightness.light, watch.response
        if fault is not None:
            # With a delay, gains that are far too high look just like a reversed motor.
            unstable = fault.of_kind(findings.LIGHTER)
            response = response._replace(ground=(1 - unstable) * response.ground)
            large = where(unstable, UNBOUNDED, large)
        answer, runs, response = response.step(
            robot, now, large, self._farthest, (swing, self._swings), holds
        )
        if holds:
            gain = minimum(response.gain, _LIGHT_GAIN * lightness.share)
            response = response._replace(gain=where(unstable * light, gain, response.gain))
        frozen = maximum(watch.frozen, sensor.of_kind(findings.FROZEN))
        doubts = (flag(watch.doubted + unsound + runs), frozen)

        # Each timer drains rather than restarts, so that what swings to and fro counts.
        saturated_for = maximum(0.0, watch.saturated_for + where(now.saturated, dt, -dt))
        excess, i, limit = at_largest(last.excess, joints.effort_limit)
        saturation = found(saturated_for - timeout, findings.SATURATED, i, limit + excess, timeout)

        speed, top = abs(now.velocity), joints.velocity_limit
        excess, *details = at_largest(speed - _OVERSPEED * top, speed, top)
        too_fast_for = maximum(0.0, watch.too_fast_for + where(excess, dt, -_DRAIN * dt))
        # A velocity alone may be a glitch, so the positions must bear it out.
        borne_out = minimum(speed, abs(moved) / dt)
        rush = largest(borne_out - _RUSH * top)
        overspeed = found(
            maximum(too_fast_for - _OVERSPEED_TIME, rush), findings.TOO_FAST, *details
        )

        p, drift = (joints.pick(np.array(x)) for x in momentum(dyn.mechanism, [*now.q], [*now.v]))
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

        # Where the URDF is in doubt already, one jolt is enough.
        explains = flag(answer.code + overspeed.code) * lightness.shaken
        times, *details = at_largest(light * flag(explains + self._suspect) / lightness.share)
        lighter = found(times, findings.LIGHTER, *details, times)

        finding = first(sensor, lighter, answer, saturation, overspeed, collision)
        timers = (saturated_for, too_fast_for)
        return finding, Watch(observer, counts, response, lightness, *doubts, *timers)
