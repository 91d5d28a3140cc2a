"""Whether each joint's position and velocity can be believed. docs/safety.md has the tests.

Distances are in rad, and count the same in m.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import (
    UNBOUNDED,
    at_largest,
    clip,
    flag,
    maximum,
    minimum,
    sqrt,
    where,
)
from robot_dynamics.control.core.findings import FROZEN, WRONG_VELOCITY, Finding, first, found
from robot_dynamics.control.core.gains import TICKS_OF_DELAY
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.safety.echoes import LONGEST_ECHO, UNSEEN_TRAVEL, Echoes
from robot_dynamics.control.safety.response import own_effort

_COARSEST = 0.002
# A joint is too quick to stop dead above this speed, if it brakes no harder than at this rate or
# on this share of its effort limit.
_BRISK, _HARDEST_STOP, _MOST_FRICTION = 0.15, 25.0, 0.02
_LONGEST_REPEAT, _STILL = 0.05, 0.02
_UNSEEN_SPEED, _AT_STOP = 0.1, 0.005
# Velocities may disagree with positions by a distance, by this much lag, and by a share of the way.
_MISMATCH, _LONGEST_LAG, _SHARE, _FORGETTING = 0.02, 0.03, 0.3, 0.3


class Counts(NamedTuple):
    """What is remembered of each joint's sensor."""

    echoes: Echoes
    q: Array
    resolution: Array
    """The least change of position so far."""
    still_for: Array
    stale_after: Array
    """When a position that stays the same must be a repeat, as the joint was too quick to stop."""
    carried: Array
    """How far the reference has moved since the position last changed."""
    anchor: Array
    """The effort beyond gravity at that time."""
    unseen: Array
    unseen_speed: Array
    """How the effort past breakaway would have moved the joint since."""
    mismatch: Array
    """The recent change of position that the velocities do not explain."""
    travel: Array
    top_speed: Array
    primed: Scalar = 0.0

    @staticmethod
    def blank(count: int) -> Counts:
        """Return the memory with no past."""
        blank = Counts(Echoes.blank(count), *np.zeros((11, count)))
        return blank._replace(
            resolution=np.full(count, _COARSEST), stale_after=np.full(count, UNBOUNDED)
        )

    def unchanged(self, q: Array) -> Array:
        """Return the flag of each position being exactly the last."""
        return np.asarray(where(abs(q - self.q), 0.0 * self.q, self.primed + 0.0 * self.q))

    def stale(self, q: Array, dt: Scalar) -> Array:
        """Return the flag of each position being a repeat."""
        return np.asarray(self.unchanged(q) * flag(self.still_for + dt - self.stale_after))

    def still(self, q: Array) -> Array:
        """Return the flag of each position having been the same for a while."""
        return np.asarray(self.unchanged(q) * flag(self.still_for - _STILL))

    def step(
        self, robot: ControlledRobot, now: Now, q: Array, v: Array, breakaway: Array
    ) -> tuple[Finding, Array, Counts]:
        """Judge the measured q and v. Return the worst, each joint's flag, and the next memory.

        No joint sticks under more than `breakaway` beyond the effort with which it last moved.
        """
        joints, dt, same, zero = robot.joints, now.dt, self.unchanged(q), 0.0 * q
        moved, still_for = self.primed * (q - self.q), same * (self.still_for + dt)
        count = where(abs(moved), minimum(self.resolution, abs(moved)), self.resolution)
        count = where(joints.resolution, minimum(count, joints.resolution), count)
        free = flag(minimum(q - joints.lower, joints.upper - q) - _AT_STOP)

        speed = minimum(abs(moved) / (self.still_for + dt), maximum(abs(v), abs(self.echoes.v)))
        braking = maximum(
            _HARDEST_STOP, _MOST_FRICTION * joints.effort_limit / now.apparent_inertia
        )
        brisk = maximum(maximum(_BRISK, 2 * braking * dt), sqrt(8 * braking * count))
        soon = where(free * flag(speed - brisk), 2.5 * count / maximum(speed, _BRISK), UNBOUNDED)
        stale = self.stale(q, dt)
        repeats = stale * flag(still_for - maximum(_LONGEST_REPEAT, 3 * robot.period))

        dead, echoes = self.echoes.step(robot, now, v, self.primed, still_for, count, self.carried)

        net, error = now.effort - now.gravity, now.reference.q - q
        low, high = minimum(self.anchor, 0.0) - breakaway, maximum(self.anchor, 0.0) + breakaway
        own, known = own_effort(now), where(_COARSEST - count, count, joints.resolution)
        astray = flag(abs(error) - _COARSEST - 2 * known) * flag(own * error)
        excess = robot.feeds_back * free * astray * (own - clip(own, low, high))
        pushed = self.unseen_speed + excess / now.mass_matrix.diagonal() * dt
        unseen_speed = where(same * abs(excess), pushed, zero)
        unseen = same * (self.unseen + unseen_speed * dt)
        # An effort shows only once it has reached the motor, and that has crossed a count.
        late = maximum(robot.lookahead, TICKS_OF_DELAY * robot.period)
        shown = abs(unseen) - abs(unseen_speed) * late
        quick = minimum(abs(unseen_speed) - _UNSEEN_SPEED, shown - 2 * known)
        driven = flag(maximum(shown - UNSEEN_TRAVEL - 4 * count, quick)) * flag(still_for - _STILL)

        # Over a stall, the mean speed may have been anything near the two that were seen.
        kept, gap = 1 / (1 + dt / _FORGETTING), moved - self.primed * (v + self.echoes.v) / 2 * dt
        mismatch = kept * self.mismatch + gap * minimum(2 * robot.period / dt, 1.0)
        agreed = flag(moved * v) * minimum(abs(moved), abs(v) * dt)
        travel, top_speed = kept * self.travel + agreed, maximum(kept * self.top_speed, agreed / dt)
        allowed = _MISMATCH + _LONGEST_LAG * top_speed + _SHARE * minimum(travel, abs(mismatch))
        contradicts = flag(abs(mismatch) - allowed) * flag(1 - stale)

        creeps = flag(abs(echoes.crept) - UNSEEN_TRAVEL - 2 * known) * flag(
            still_for - LONGEST_ECHO
        )
        lags = contradicts * flag(abs(self.carried) - _AT_STOP)
        frozen = flag(repeats + dead + creeps + driven + lags)
        worst, *details = at_largest(frozen * still_for, still_for)
        wrong, *others = at_largest(contradicts * abs(mismatch), abs(mismatch))
        finding = first(found(worst, FROZEN, *details), found(wrong, WRONG_VELOCITY, *others))
        memory = Counts(
            echoes=echoes,
            q=q,
            resolution=count,
            still_for=still_for,
            stale_after=where(same, self.stale_after, soon),
            carried=same * (self.carried + now.reference.v * dt),
            anchor=where(same, self.anchor, net),
            unseen=unseen,
            unseen_speed=unseen_speed,
            mismatch=mismatch,
            travel=travel,
            top_speed=top_speed,
            primed=1.0,
        )
        return finding, flag(frozen + contradicts), memory
