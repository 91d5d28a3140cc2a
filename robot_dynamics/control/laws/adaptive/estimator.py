"""The learning in adaptive control: Slotine and Li's composite law (1989).

    dπ̂/dt = ρ Γ (Wᵀ M⁻¹ ε + share · Yᵀ k s)

W is the regressor of the motion that the arm really made, and ε the effort that it took beyond W π̂.
Γ is the inverse of the recent mean of Wᵀ M⁻¹ W, so whatever the motion reveals is learned at the
rate ρ, on a robot of any size.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot, Snapshot
from robot_dynamics.control.laws.adaptive.unknowns import Unknowns
from robot_dynamics.control.laws.friction import friction
from robot_dynamics.dynamics.sampling import random_states

PERIOD = 0.02
_WINDOW, _SMOOTHING = 3.0, 0.03
# The present counts this much beside the window, so nothing is learned faster than ρ over it.
_PRESENT = 0.2
_TRACKING_SHARE = 0.25
_RESTING = 0.02
_ROWS = 8
# So does any motion at all. Without it, a guess that the present motion cannot refute could put a
# large torque on a light wrist as soon as the arm turns.
_ANY_MOTION, _SAMPLES, _BRISK = 0.03, 24, 3.0
# A parameter whose plausible error gives less than this many rad/s² is left alone.
_NOTICEABLE = 0.1


class Estimate(NamedTuple):
    """What has been learned, laid out as `Unknowns` says."""

    values: Array
    """Physically possible, and in use."""
    learning: Array
    gain: Array
    """Γ, without the present."""
    updates: int
    observed: Array
    """W, with one more column for the effort beyond the model's rigid bodies; both smoothed."""


def _informed(gain: Array, rows: Array) -> Array:
    """Return (gain⁻¹ + rowsᵀ rows)⁻¹ by Woodbury's identity. A whole inverse outlasts a tick."""
    spread = rows.dot(gain)
    inner = spread.dot(rows.T)
    inner.flat[:: len(rows) + 1] += 1.0
    informed: Array = gain - spread.T.dot(np.linalg.inv(inner).dot(spread))
    return informed


class Estimator:
    """A pure step from one estimate to the next, taken every `PERIOD`."""

    def __init__(self, robot: ControlledRobot, unknowns: Unknowns) -> None:
        self.robot, self._unknowns = robot, unknowns
        joints, q = robot.joints, robot.model.neutral()
        robot.dynamics.featherstone.inverse_dynamics(q, q, q)
        omega = np.sqrt(robot.gains.stiffness)
        zone = omega * joints.setting("adaptation_dead_zone")
        self._gains = (_TRACKING_SHARE * robot.gains.damping / 2, zone)
        self._rate = robot.settings.adaptation_rate or float(omega.min()) / 4
        self._each = np.tile(np.eye(joints.count), unknowns.kinds)
        prior = _ANY_MOTION * self._usual_information()
        inertial = range(unknowns.inertial)
        inertia = np.trace(robot.mass_matrix(q))
        prior[inertial, inertial] += inertia * (_NOTICEABLE / unknowns.spread) ** 2
        self._first_gain: Array = np.asarray(np.linalg.inv(prior), dtype=float)
        # What forgetting takes from the prior is given back a few of its rows at a time.
        parts = np.array_split(np.linalg.cholesky(prior).T, math.ceil(len(prior) / _ROWS))
        self._prior_parts = [part * math.sqrt(len(parts)) for part in parts]

    def _usual_information(self) -> Array:
        """Return the mean of Wᵀ M⁻¹ W over brisk motions all over the workspace."""
        robot, pick, terms = self.robot, self.robot.joints.pick, []
        random = np.random.default_rng(0)
        for q in random_states(robot.model, _SAMPLES)[0]:
            v, a = (
                robot.joints.spread(random.normal(0, x, robot.joints.count)) for x in (1, _BRISK)
            )
            regressor = robot.dynamics.featherstone.regressor(q, v, a, v)
            W = self._columns(regressor, np.sign(pick(v)), pick(v), pick(a))
            terms.append(W.T.dot(np.linalg.pinv(robot.mass_matrix(q)).dot(W)))
        return np.asarray(np.mean(terms, axis=0))

    def _columns(self, regressor: Array, sign: Array, v: Array, a: Array, *more: Array) -> Array:
        """Return the regressor of the unknowns, from that of the bodies."""
        per_joint = self._each * np.concatenate((sign, v, a)[: self._unknowns.kinds])
        inertial = self.robot.joints.pick(regressor).dot(self._unknowns.to_bodies)
        return np.concatenate([inertial, per_joint, *more], axis=1)

    def begin(self) -> Estimate:
        """Return the model's own values."""
        nominal = self._unknowns.nominal
        observed = np.zeros((self.robot.joints.count, len(nominal) + 1))
        return Estimate(nominal, nominal, self._first_gain, 0, observed)

    def step(
        self, estimate: Estimate, first: Snapshot, now: Snapshot, effort: Array, Y: Array, s: Array
    ) -> Estimate:
        """Learn from the mean `effort` between two ticks, and from the law's Y and s."""
        joints, unknowns = self.robot.joints, self._unknowns
        v_ref, dt = (first.reference.v + now.reference.v) * 0.5, now.time - first.time
        (share, zone), resting = self._gains, np.abs(v_ref).max() < _RESTING
        evidence, sign = share * (s - resting * np.clip(s, -zone, zone)), friction(v_ref, 1.0, 0.0)
        if not any(evidence.tolist()):
            return estimate

        q, v, a = (first.q + now.q) * 0.5, (first.v + now.v) * 0.5, (now.v - first.v) / dt
        beyond = effort - joints.pick(self.robot.dynamics.checked("inverse_dynamics", q, v, a))
        latest = self._columns(
            self.robot.dynamics.checked("regressor", q, v, a, v),
            sign,
            joints.pick(v),
            joints.pick(a),
            beyond[:, None],
        )
        observed = estimate.observed + (latest - estimate.observed) * (dt / (dt + _SMOOTHING))
        W, Y = observed[:, :-1], self._columns(Y, sign, v_ref, now.reference.a)
        error = observed[:, -1] - W.dot(estimate.learning - unknowns.in_rigid_model)
        root = np.linalg.inv(np.linalg.cholesky(now.mass_matrix))
        W, error, share = root.dot(W), root.dot(error), PERIOD / _WINDOW
        prior = self._prior_parts[estimate.updates % len(self._prior_parts)]
        recent = _informed(estimate.gain, np.concatenate([W, prior]) * math.sqrt(share))
        recent = (recent + recent.T) * (0.5 + share / 2)
        present = np.concatenate([W, root.dot(Y) * math.sqrt(_TRACKING_SHARE)])
        gain = _informed(recent, present * math.sqrt(_PRESENT))
        step = gain.dot(error.dot(W) + evidence.dot(Y)) * min(self._rate * dt, _PRESENT)
        bounded = unknowns.bounded(estimate.learning + step, gain)
        return Estimate(*bounded, recent, estimate.updates + 1, observed)
