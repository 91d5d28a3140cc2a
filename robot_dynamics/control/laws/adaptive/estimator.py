"""The learning in adaptive control: a Kalman filter on the effort that the motion really took.

    effort - model(q, v, a) = W(q, v, a) (π - π_model) + noise

Both sides pass through the same two lags. Speeds and accelerations are differences of positions. A
joint that sticks counts for little, as its friction may then be anything up to Coulomb's.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot, Snapshot
from robot_dynamics.control.laws.adaptive.unknowns import Unknowns

PERIOD = 0.02
_SMOOTHING = 0.025
_NOISE_SHARE, _NOISE_ACCELERATION = 0.0015, 2.0
_DRIFT, _SURPRISED_DRIFT = 1e-4, 0.3
"""The share of its first variance by which a parameter may wander in a second."""
_STUCK_SPEED = 0.03


class Interval(NamedTuple):
    """The time up to one update."""

    end: Snapshot
    duration: float
    v: Array
    effort: Array | None
    """Its mean, unless that is not known."""


class Estimate(NamedTuple):
    """What has been learned, laid out as `Unknowns` says."""

    values: Array
    """Physically possible, and in use."""
    mean: Array
    covariance: Array
    observed: Array
    """W, the effort beyond the model's and the share of time stuck: after one lag, and two."""
    needed: Array
    """The most effort beyond the model's that each joint has taken so far."""
    last: Interval | None = None


class Estimator:
    """A pure step from one estimate to the next, taken every `PERIOD`."""

    def __init__(self, robot: ControlledRobot, unknowns: Unknowns, bandwidth: float) -> None:
        self.robot, self._unknowns = robot, unknowns
        joints, q, dynamics = robot.joints, robot.model.neutral(), robot.dynamics
        dynamics.featherstone.regressor(q, q, q, q)  # so that they compile now
        dynamics.featherstone.inverse_dynamics(q, q, q)
        for link in unknowns.payload_links:
            dynamics.featherstone.frame_jacobian(q, link)
            dynamics.featherstone.frame_pose(q, link)
        self._rate = robot.settings.adaptation_rate or bandwidth
        self._zone = joints.setting("adaptation_dead_zone")
        self._each, self._drift = np.tile(np.eye(joints.count), 3), np.diag(unknowns.spread**2)
        self._bodies_drift = _SURPRISED_DRIFT * self._drift
        self._bodies_drift[unknowns.inertial :] = 0.0
        self._noise = _NOISE_SHARE * unknowns.strength
        self._lag = robot.lookahead or robot.period / 2

    def begin(self) -> Estimate:
        """Return the model's own values."""
        nominal = self._unknowns.nominal
        observed = np.zeros((2, self.robot.joints.count, len(nominal) + 2))
        return Estimate(nominal, nominal, self._drift, observed, np.zeros(self.robot.joints.count))

    def step(
        self, estimate: Estimate, now: Snapshot, impulse: Array | None, integral: Array
    ) -> tuple[Estimate, Array | None]:
        """Learn from the `impulse` since the last step, and return how that changes the effort."""
        last, n = estimate.last, self.robot.joints.count
        if not last or not 0 < (dt := now.time - last.end.time) < 10 * PERIOD:
            return estimate._replace(last=Interval(now, PERIOD, now.v, None)), None
        effort = None if impulse is None else impulse / dt
        latest = Interval(now, dt, (now.q - last.end.q) / dt, effort)
        coulomb = slice(self._unknowns.inertial, self._unknowns.inertial + n)
        content = (
            not now.reference.v.any()
            and (np.abs(now.reference.q - now.position) < self._zone).all()
            and (np.abs(integral) < 1.5 * estimate.values[coulomb] + self._noise / 4).all()
        )
        if content or effort is None or last.effort is None:
            return estimate._replace(last=latest), None

        row = self._row(last, latest, last.effort, effort)
        share = dt / (dt + _SMOOTHING)
        once = estimate.observed[0] + (row - estimate.observed[0]) * share
        twice = estimate.observed[1] + (once - estimate.observed[1]) * share
        W, beyond, stuck = twice[:, :-2], twice[:, -2], twice[:, -1]
        mean, P = estimate.mean, estimate.covariance + self._drift * (_DRIFT * dt)
        most = mean + 2 * np.sqrt(P.diagonal())
        # A joint that has shown itself to be light feels much less than a share of its limit.
        felt = _NOISE_ACCELERATION * (now.mass_matrix.diagonal() + most[-n:])
        surprise = beyond - W.dot(mean - self._unknowns.in_rigid_model)
        noise = np.minimum(self._noise, felt) + 1.5 * stuck * most[coulomb]
        # A large surprise may be a bump, and counts for less. One that lasts is a change of load.
        unlikely = min(max((np.abs(surprise) / (noise + 2 * self._noise)).max() - 2, 0.0), 10.0)
        P, noise = P + self._bodies_drift * (unlikely * dt), noise + 0.5 * np.abs(surprise)
        spread = W.dot(P)
        variance = spread.dot(W.T)
        variance.flat[:: n + 1] += noise * noise
        gain = np.linalg.solve(variance, spread)
        mean = mean + surprise.dot(gain)
        P = P - spread.T.dot(gain)
        P = (P + P.T) / 2
        possible, mean = self._unknowns.bounded(mean, P)
        possible = self._unknowns.significant(possible, P.diagonal())
        change = (possible - estimate.values) * min(self._rate * dt, 1.0)
        observed, needed = np.array([once, twice]), np.maximum(estimate.needed, np.abs(beyond))
        learned = Estimate(estimate.values + change, mean, P, observed, needed, latest)
        return learned, row[:, :-2].dot(change)

    def _row(self, last: Interval, latest: Interval, earlier: Array, later: Array) -> Array:
        """Return what `observed` holds, at the state between two intervals."""
        joints, dynamics = self.robot.joints, self.robot.dynamics
        span = (last.duration + latest.duration) / 2
        q, v, a = last.end.q, (last.v + latest.v) / 2, (latest.v - last.v) / span
        effort = earlier + (later - earlier) * (0.5 - self._lag / span)
        speed, slow = joints.pick(v), _STUCK_SPEED * joints.unit
        sign = np.minimum(np.maximum(speed / slow, -1.0), 1.0)
        known = joints.offset + joints.load_friction * np.abs(last.end.gravity) * sign
        beyond = effort - known - joints.pick(dynamics.featherstone.inverse_dynamics(q, v, a))
        regressor = dynamics.checked("regressor", q, v, a, v)
        inertial = joints.pick(regressor).dot(self._unknowns.to_bodies)
        drives = self._each * np.concatenate((sign, speed, joints.pick(a)))
        stuck = joints.pick(last.v * latest.v) < slow * slow
        return np.concatenate([inertial, drives, beyond[:, None], stuck[:, None]], axis=1)
