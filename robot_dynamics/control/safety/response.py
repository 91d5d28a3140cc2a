"""Whether each joint answers its effort as it should: it neither runs away from it, nor rings."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import at_largest, flag, maximum, minimum, up_to, where
from robot_dynamics.control.core.findings import RINGS, RUNS_AWAY, Finding, first, found
from robot_dynamics.control.core.robot import ControlledRobot, Now

# A joint runs away once it has gained this much ground against the effort, and is this far off.
_GROUND, _OFF = 0.015, 0.03
# However weak its feedback, it does so once it is very far off and still leaves at this speed.
_LEAVING = 0.1
# A swing takes the effort from one side to the other within this time, or this many ticks.
_QUICK, _QUICK_TICKS = 0.04, 12
_MEAN_TIME = 0.05
_LOWERING, _LOWEST = 0.6, 1e-4
# With an unknown load, joints may act on each other this many times as much as in the model.
_MOST_COUPLING = 1.5


def own_effort(now: Now) -> Array:
    """Return the effort beyond gravity, less what may only bear the other joints' speeding up."""
    net, M, a = now.effort - now.gravity, now.mass_matrix, now.reference.a
    borne = _MOST_COUPLING * (M @ a - M.diagonal() * a)
    return np.asarray(net - up_to(borne, net))


class Response(NamedTuple):
    """What is remembered of each joint's motion."""

    outward: Array
    """Its top speed away from the reference, since it began to leave."""
    ground: Array
    """How far it has gone, without slowing, against a large effort."""
    mean: Array
    """Of the recent effort."""
    side: Array
    """The sign of the effort's last large departure from that."""
    since: Array
    swings: Array
    """How many quick changes of side have come in a row."""
    gain: Array
    """The share of a hold's effort, beyond gravity, that the joint is given."""

    @staticmethod
    def blank(count: int) -> Response:
        """Return the memory with no past."""
        return Response(*np.zeros((7, count)))._replace(gain=np.ones(count))

    def step(
        self,
        robot: ControlledRobot,
        now: Now,
        large: Array,
        farthest: Array,
        ringing: tuple[Array, Scalar],
        holds: bool,
    ) -> tuple[Finding, Array, Response]:
        """Return the worst finding, the flag of each joint that runs away, and the next memory.

        `large` is more effort than any likely load needs, `farthest` the most that a joint may
        be carried off, and `ringing` the least size and number of swings that count as that.
        """
        net, dt = robot.feeds_back * (now.effort - now.gravity), now.dt
        swing, most = ringing
        error, zero = now.position - now.reference.q, 0.0 * now.position

        off = net - self.mean
        side = where(abs(off) - swing, where(off, 1.0, -1.0), self.side)
        turned = flag(-side * self.side)
        quick = flag(maximum(_QUICK, _QUICK_TICKS * robot.period) - self.since - dt)
        # A stalled loop swings too, but that is no fault of the gains.
        swings = quick * flag(4 * robot.period - dt) * (self.swings + turned)
        rings = flag(swings - most + 0.5)
        mean = self.mean + off * dt / (dt + _MEAN_TIME)

        away = where(error, 1.0, -1.0)
        speed, against = away * (now.velocity - now.reference.v), -away * net
        leaves = flag(speed) * flag(against)
        pushes = -away * own_effort(now)
        outward = leaves * maximum(self.outward, speed)
        gains = flag(speed - 0.98 * outward) * flag(pushes - large) * flag(away * now.velocity)
        ground = leaves * (self.ground + gains * speed * minimum(dt, 2 * robot.period))
        runs = flag(ground - _GROUND) * flag(abs(error) - _OFF) * flag(1.5 - swings)

        # A load can do this too, so the joint keeps its feedback.
        far = flag(away * now.velocity - _LEAVING) * (abs(error) - farthest)

        gain = self.gain
        if holds:
            lowered = maximum(gain * _LOWERING, minimum(gain, _LOWEST))
            gain = where(runs, zero, where(turned * flag(swings - 1.5), lowered, gain))
        finding = first(
            found(*_worst(runs * ground, RUNS_AWAY, against)),
            found(*_worst(far, RUNS_AWAY, against)),
            found(*_worst(rings * abs(off) / swing, RINGS, off)),
        )
        since = (1 - turned) * (self.since + dt)
        return finding, runs, Response(outward, ground, mean, side, since, swings, gain)


def _worst(measure: Array, code: float, value: Array) -> tuple[float, float, float, float]:
    most, joint, its = at_largest(measure, value)
    return most, code, joint, its
