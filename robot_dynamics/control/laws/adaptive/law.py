"""Adaptive control after Slotine and Li (1987). `estimator.py` does the learning."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import each_joint
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.laws.adaptive.estimator import PERIOD, Estimate, Estimator
from robot_dynamics.control.laws.adaptive.unknowns import Unknowns
from robot_dynamics.control.laws.friction import friction
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.laws.tracking import CREEP


class Learned(NamedTuple):
    """The law's memory."""

    identity: bytes
    estimate: Estimate
    terms: tuple[Array, ...]
    """What the estimate adds to the bodies and to M̄, then each joint's friction and added rotor."""
    first: Tick
    impulse: Array
    """The integral of the motors' effort since `first`."""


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
) -> tuple[Scalar, Scalar, Scalar, Scalar, Scalar]:
    s = v_ref - v + slope * (q_ref - q)
    feedback = slope * (v_ref - v) + gain * s
    return q + v * period / 2, v + s / 2, a_ref + feedback, feedback, s


def _effort(
    known: Scalar,
    learned: Scalar,
    carried: Scalar,
    v: Scalar,
    a: Scalar,
    dry: Scalar,
    wet: Scalar,
    rotor: Scalar,
) -> Scalar:
    return known + learned + carried + friction(v, dry, wet, CREEP) + rotor * a


class Adaptive(Law[Learned]):
    """tau = Y(q, v, v_r, a_ref) π̂ + M̄ (ω ė + ζ ω s), with v_r = v_ref + ω e and s = v_r - v.

    M̄ is the model's inertia with the learned mass at the tool, so a light wrist stiffens as it
    learns of its load. The other estimates stay out of the feedback: a moment of inertia that no
    motion has revealed yet can be many times too high, and would make that wrist unstable.
    C(q, v) v_r is taken at the mean of the two speeds, which is right but for a term in s².
    """

    checks_gravity = True

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        robot.require_own_feedback("mode adaptive")
        self._unknowns = Unknowns(robot)
        self._estimator = Estimator(robot, self._unknowns)
        self._gains = (
            np.sqrt(robot.gains.stiffness),
            robot.gains.damping / 2,
            np.array([robot.period]),
        )
        self._sliding = each_joint(_sliding, robot.joints.count)
        self._effort = each_joint(_effort, robot.joints.count)
        for link in self._unknowns.payload_links:
            self._jacobian = robot.dynamics.checked("frame_jacobian", robot.model.neutral(), link)
        self._nothing = np.zeros(robot.joints.count)

    def begin(self, tick: Tick) -> Learned:
        return self._memory(self._estimator.begin(), tick)

    def step(self, tick: Tick, memory: Learned) -> tuple[Array, Learned]:
        # A payload that the user now declares must not be carried twice.
        if memory.identity != self._unknowns.identity:
            memory = self.begin(tick)
        identity, estimate, terms, first, impulse = memory
        joints = self.robot.joints
        _, v_ref, a_ref = reference = tick.reference
        q, v, a, feedback, s = self._sliding(tick.position, tick.velocity, *reference, *self._gains)
        q, v = joints.spread(q, tick.q), joints.spread(v, tick.v)
        known = joints.pick(self.robot.inverse_dynamics(q, v, joints.spread(a)))
        Y = self._estimator.regressor(q, v, joints.spread(a_ref), v)
        learned, carried = joints.pick(Y.dot(terms[0])), terms[1].dot(feedback)
        effort = self._effort(known, learned, carried, v_ref, a_ref, *terms[2:])

        if tick.saturated or tick.effort is None or (elapsed := tick.time - first.time) <= 0:
            return effort, Learned(identity, estimate, terms, tick, self._nothing)
        impulse = impulse + tick.effort * tick.dt
        if elapsed < PERIOD - 1e-6:
            return effort, Learned(identity, estimate, terms, first, impulse)
        estimate = self._estimator.step(estimate, first, tick, impulse / elapsed, Y, s)
        return effort, self._memory(estimate, tick)

    def published(self, memory: Learned) -> dict[str, Array]:
        unknowns, n = self._unknowns, self.robot.joints.count
        if memory.identity != unknowns.identity:
            return {}
        ends = [10 * len(unknowns.payload_links), unknowns.inertial, unknowns.inertial + 2 * n]
        names = ("payload_estimate", "link_estimates", "friction_estimate", "rotor_estimate")
        parts = zip(names, np.split(memory.estimate.values, ends), strict=True)
        return {name: part for name, part in parts if part.size}

    def _memory(self, estimate: Estimate, tick: Tick) -> Learned:
        unknowns, n = self._unknowns, self.robot.joints.count
        added, at = estimate.values - unknowns.in_rigid_model, unknowns.inertial
        dry, wet, *rotors = added[at:].reshape(-1, n)
        bodies = unknowns.to_bodies.dot(added[:at])
        carried = np.zeros((n, n))
        for link, mass in zip(unknowns.payload_links, added[::10].tolist(), strict=False):
            J = self.robot.joints.pick(self._jacobian(tick.q, link)[:3].T)
            carried += J.dot(J.T) * max(mass, 0.0)
        terms = (bodies, carried, dry, wet, rotors[0] if rotors else self._nothing)
        return Learned(unknowns.identity, estimate, terms, tick, self._nothing)
