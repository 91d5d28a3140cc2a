"""Adaptive control after Slotine and Li (1987), with a least-squares gain."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.control.each_joint import clamp, each_joint
from robot_dynamics.control.laws.friction import friction
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.laws.tracking import CREEP
from robot_dynamics.control.rig import Rig, Tick
from robot_dynamics.control.unknowns import Unknowns

_UPDATE_PERIOD, _WINDOW = 0.01, 3.0
# The present counts this much beside the window, which bounds the loop gain by its inverse.
_PRESENT = 0.5
# A parameter is learned at full speed where its plausible error gives this many rad/s².
_NOTICEABLE = 0.3
# The same for friction and rotors, as the square of a sign, a speed and an acceleration.
_NOTICEABLE_PER_JOINT = (0.1, 0.3, 3.0)


class Estimate(NamedTuple):
    """The law's memory."""

    identity: bytes
    values: Array
    """Physically possible, and in use."""
    learning: Array
    information: Array
    """The recent mean of Yᵀ M⁻¹ Y."""
    terms: tuple[Array, ...]
    """What `values` adds to the bodies' parameters, then the joints' friction and added rotors."""
    age: float


def _sliding(
    q: Scalar,
    v: Scalar,
    q_ref: Scalar,
    v_ref: Scalar,
    a_ref: Scalar,
    slope: Scalar,
    gain: Scalar,
    *,
    period: Scalar,
) -> tuple[Scalar, Scalar, Scalar, Scalar]:
    s = v_ref - v + slope * (q_ref - q)
    return q + v * period / 2, v + s / 2, a_ref + slope * (v_ref - v) + gain * s, s


def _effort(
    known: Scalar, learned: Scalar, v: Scalar, a: Scalar, dry: Scalar, wet: Scalar, rotor: Scalar
) -> Scalar:
    return known + learned + friction(v, dry, wet, CREEP) + rotor * a


def _evidence(
    s: Scalar, v_ref: Scalar, gain: Scalar, zone: Scalar, *, resting: Scalar
) -> tuple[Scalar, Scalar]:
    return gain * (s - resting * clamp(s, -zone, zone)), friction(v_ref, 1.0, 0.0, CREEP)


class Adaptive(Law[Estimate]):
    """tau = M̂ (a_r + ζ ω s) + Ĉ v_r + ĝ + friction = Y π̂, and dπ̂/dt = Γ Yᵀ s.

    v_r = v_ref + ω e, and s = v_r - v. Γ is the inverse of the recent mean of Yᵀ M⁻¹ Y, so whatever
    the motion reveals is learned at `adaptation_rate`, on a robot of any size. C(q, v) v_r is
    taken at the mean of the two speeds, which is right but for a term in s².
    """

    checks_gravity = True

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        rig.require_own_feedback("mode adaptive")
        joints, q, rest = rig.joints, rig.model.neutral(), np.zeros(rig.model.nv)
        self._unknowns = unknowns = Unknowns(rig)
        self._regressor = rig.dynamics.checked("regressor", q, rest, rest, rest)
        slope = np.sqrt(rig.gains.stiffness)
        self._gains = (slope, rig.gains.damping / 2, np.array([rig.period]))
        self._zone = slope * joints.setting("adaptation_dead_zone")
        self._rate = rig.settings.adaptation_rate or float(self._gains[1].min()) / 4
        self._own = np.ix_(joints.index, joints.index)
        self._each = np.tile(np.eye(joints.count), unknowns.kinds)
        self._sliding, self._effort, self._evidence = (
            each_joint(rule, joints.count) for rule in (_sliding, _effort, _evidence)
        )
        M = rig.mass_matrix(q)
        inertial = np.trace(M[self._own]) * (_NOTICEABLE / unknowns.spread) ** 2
        per_joint = np.kron(_NOTICEABLE_PER_JOINT[: unknowns.kinds], 1 / np.diag(M[self._own]))
        self._prior = np.diag(np.concatenate([inertial, per_joint]))

    def begin(self, tick: Tick) -> Estimate:
        nominal, nothing = self._unknowns.nominal, np.zeros_like(self._prior)
        return Estimate(
            self._unknowns.identity, nominal, nominal, nothing, self._terms(nominal), 0.0
        )

    def step(self, tick: Tick, memory: Estimate) -> tuple[Array, Estimate]:
        # A payload that the user now declares must not be carried twice.
        if memory.identity != self._unknowns.identity:
            memory = self.begin(tick)
        joints, (added, *per_joint) = self.rig.joints, memory.terms
        q, v, a, s = self._sliding(tick.position, tick.velocity, *tick.reference, *self._gains)
        state = (joints.spread(q, tick.q), joints.spread(v, tick.v), joints.spread(a))
        known, Y = self.rig.inverse_dynamics(*state), self._regressor(*state, state[1])
        learned = joints.pick(Y.dot(added))
        effort = self._effort(joints.pick(known), learned, tick.reference.v, a, *per_joint)
        age = 0.0 if tick.saturated else memory.age + tick.dt
        if age < _UPDATE_PERIOD - 1e-6:
            return effort, Estimate(*memory[:-1], age)
        return effort, self._updated(
            tick, memory, joints.pick(Y), a, s, min(age, 2 * _UPDATE_PERIOD)
        )

    def published(self, memory: Estimate) -> dict[str, Array]:
        unknowns, n = self._unknowns, self.rig.joints.count
        if memory.identity != unknowns.identity:
            return {}
        ends = [10 * unknowns.payloads, unknowns.inertial, unknowns.inertial + 2 * n]
        names = ("payload_estimate", "link_estimates", "friction_estimate", "rotor_estimate")
        parts = zip(names, np.split(memory.values, ends), strict=True)
        return {name: part for name, part in parts if part.size}

    def _terms(self, values: Array) -> tuple[Array, ...]:
        unknowns, n = self._unknowns, self.rig.joints.count
        added, at = values - unknowns.nominal, unknowns.inertial
        rotors = added[at + 2 * n :] if unknowns.kinds == 3 else np.zeros(n)
        dry, wet = values[at : at + n], values[at + n : at + 2 * n]
        return unknowns.to_bodies.dot(added[:at]), dry, wet, rotors

    def _updated(
        self, tick: Tick, memory: Estimate, Y: Array, a: Array, s: Array, dt: float
    ) -> Estimate:
        unknowns, v_ref = self._unknowns, tick.reference.v
        resting = np.array([float(max(map(abs, v_ref.tolist())) < CREEP)])
        evidence, sign = self._evidence(s, v_ref, self._gains[1], self._zone, resting)
        if not any(evidence.tolist()):
            return Estimate(*memory[:-1], 0.0)
        per_joint = self._each * np.concatenate((sign, v_ref, a)[: unknowns.kinds])
        Y = np.concatenate([Y.dot(unknowns.to_bodies), per_joint], axis=1)
        present = Y.T.dot(np.linalg.solve(tick.mass_matrix[self._own], Y))
        information = memory.information + (present - memory.information) * (dt / _WINDOW)
        gain = np.linalg.inv(self._prior + information + _PRESENT * present)
        stepped = memory.learning + gain.dot(evidence.dot(Y)) * (self._rate * dt)
        values, learning = unknowns.bounded(stepped, gain)
        return Estimate(memory.identity, values, learning, information, self._terms(values), 0.0)
