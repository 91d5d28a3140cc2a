"""All that the tick remembers, and the events between ticks that change it. See docs/safety.md.

The arm is idle unless `running`, in a fault while running with a `fault`, and else active. Each
event is a pure function over any scalar, as the tick is.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import flag, where
from robot_dynamics.control.core.findings import COLLISION, Finding
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.reference.braking import Braking
from robot_dynamics.control.safety.fade import Fade
from robot_dynamics.control.safety.monitors import Watch
from robot_dynamics.control.safety.output_stage import Output
from robot_dynamics.control.safety.soft_limits import Walls
from robot_dynamics.control.safety.stability import Pace
from robot_dynamics.control.safety.windup import WindUp
from robot_dynamics.trajectory.spline import Sample

IDLE, ACTIVE, FAULT = "idle", "active", "fault"


class Seen(NamedTuple):
    """The last good state. q and v are the whole model's, and the rest the commanded joints'."""

    time: Scalar
    q: Array
    v: Array
    reference: Sample
    gravity: Array
    firmware: Array
    """What the driver adds there by itself."""
    impulse: Array
    """The integral of the whole motor effort up to `time`, in N m s."""
    saturated_for: Scalar = 0.0
    """For how long in all an effort limit has cut it."""
    exists: Scalar = 0.0


class Memory(NamedTuple):
    """Scalars are flags, but for the last."""

    seen: Seen
    output: Output
    aim: Sample
    """What motors with their own loop are told to hold."""
    braking: Braking
    walls: Walls
    watch: Watch
    wind_up: WindUp
    blend: Fade
    added: Array
    """The effort that was last added to the law's, as learning does."""
    leftover: Fade
    pace: Pace = Pace()
    fault: Finding = Finding()
    """It latches, also through a stop, until a reset."""
    doubt: Finding = Finding()
    """Why the arm's state or gravity is not known now."""
    verdict: Finding = Finding()
    """How the last goal ended."""
    running: Scalar = 0.0
    judging: Scalar = 0.0
    brakes: Scalar = 0.0
    """The reference is `braking`, and not the path that is ordered."""
    brake_next: Scalar = 1.0
    """Begin braking anew, from the next state."""
    broken: Scalar = 1.0
    """The next state does not continue the last."""
    changed: Scalar = 0.0
    """The parameters have changed since the last tick, so blend the step in the effort away."""
    switched: Scalar = 0.0
    """The same for the added effort."""
    largest_difference: Scalar = 0.0
    """Between Pinocchio and Featherstone, so far."""

    @staticmethod
    def blank(robot: ControlledRobot) -> Memory:
        """Return the memory of an idle controller that has seen nothing."""
        n, whole = robot.joints.count, np.zeros(robot.model.nv)
        zero, rest = np.zeros(n), Sample.at_rest(np.zeros(n))
        seen = Seen(0.0, whole, whole, rest, zero, zero, zero)
        safety = (Walls.open(n), Watch.blank(n), WindUp())
        return Memory(
            seen,
            Output.none(n),
            rest,
            Braking(*rest),
            *safety,
            Fade(zero),
            zero,
            Fade(zero),
        )

    @property
    def active(self) -> Scalar:
        """The flag of running with no fault."""
        return where(self.fault.code, 0.0, self.running)

    @property
    def compliant(self) -> Scalar:
        """The flag of a fault that gives way instead of holding its position."""
        return self.fault.of_kind(COLLISION)

    def started(self) -> Memory:
        """Take the arm where the next state finds it, unless a fault is latched."""
        fresh = self._afresh()._replace(output=Output.none(len(self.added)), blend=Fade(self.added))
        fresh = fresh._replace(running=1.0, brake_next=1.0, changed=0.0)
        return where(self.running + self.fault.code, self, fresh)

    def refused(self, why: Finding) -> Memory:
        """Latch why an idle arm was not taken, where nobody had asked and could be told."""
        return self._replace(fault=why)

    def stopped(self) -> Memory:
        """Let go of the arm."""
        return self._replace(running=0.0, judging=0.0)

    def tripped(self, fault: Finding) -> Memory:
        """Latch the first fault of an active arm. It brakes, with no blend to delay that."""
        braking = self._replace(brake_next=1.0, changed=0.0, blend=Fade(self.blend.effort))
        return where(self.active * fault.code, braking._replace(fault=fault, judging=0.0), self)

    def interrupted(self, why: Finding, doubt: Scalar) -> Memory:
        """Trip on states that have jumped, or, with `doubt`, that are missing."""
        doubted = where(doubt, why, self.doubt)
        return self.tripped(why)._replace(brake_next=1.0, broken=1.0, doubt=doubted)

    def reset(self) -> Memory:
        """Clear the fault. An arm that is held stays held, and an idle one idle."""
        anew = flag(self.brake_next + self.watch.doubted.sum())
        blended = self._afresh()._replace(changed=1.0, brake_next=anew)
        return where(self.running * self.fault.code, blended, self)._replace(fault=Finding())

    def retuned(self, new_law: Scalar) -> Memory:
        """Go on with other parameters, and perhaps another law, with no step in the effort."""
        walls = where(new_law, Walls.open(len(self.added)), self.walls)
        return self._replace(changed=1.0, walls=walls)

    def steered(self, judging: Scalar) -> Memory:
        """Follow the path that is ordered from now on, and perhaps judge it as a goal."""
        following = self._replace(brakes=0.0, brake_next=0.0, verdict=Finding())
        return where(self.active, following._replace(judging=judging), self)

    def unjudged(self) -> Memory:
        """Give up the goal, and leave the reference as it is."""
        return self._replace(judging=0.0)

    def braked(self) -> Memory:
        """Give up the goal, and brake from the next state."""
        return self._replace(brake_next=1.0, judging=0.0)

    def with_other_effort(self) -> Memory:
        """Pass smoothly to the added effort that is ordered from now on."""
        return self._replace(switched=1.0)

    def _afresh(self) -> Memory:
        n = len(self.added)
        fresh = self._replace(walls=Walls.open(n), watch=Watch.blank(n), wind_up=WindUp())
        return fresh._replace(added=np.zeros(n), leftover=Fade(np.zeros(n)))
