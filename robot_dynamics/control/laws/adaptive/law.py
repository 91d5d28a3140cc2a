"""Adaptive control after Slotine and Li (1987). `estimator.py` does the learning."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import largest, where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now, Snapshot
from robot_dynamics.control.laws.adaptive.estimator import PERIOD, Estimator
from robot_dynamics.control.laws.adaptive.unknowns import Unknowns
from robot_dynamics.control.laws.friction import friction
from robot_dynamics.control.laws.law import Law


class Learned(NamedTuple):
    """The law's memory."""

    nominal: Array
    values: Array
    """The estimate, laid out as `Unknowns` says."""
    bodies: Array
    """What it adds to the bodies' parameters."""
    carried: Array
    """What it adds to M̄."""
    per_joint: Array
    """Its rows of Coulomb friction, viscous friction and added rotor inertia."""
    impulse: Array
    """The integral of the motors' effort since the last update."""
    saturated: Scalar = 0.0


class Adaptive(Law[Learned]):
    """tau = Y(q, v, v_r, a_ref) π̂ + M̄ (ω ė + ζ ω s), with v_r = v_ref + ω e and s = v_r - v.

    M̄ is the model's inertia with the learned mass at the tool, so a light wrist stiffens as it
    learns of its load. The other estimates stay out of the feedback: a moment of inertia that no
    motion has revealed yet can be many times too high, and would make that wrist unstable.
    C(q, v) v_r is taken at the mean of the two speeds, which is right but for a term in s².
    """

    update_period = PERIOD

    def __init__(self, robot: ControlledRobot) -> None:
        robot.require_own_feedback("mode adaptive")
        self._unknowns = Unknowns(robot)
        self._estimator = Estimator(robot, self._unknowns)
        self._slope, self._gain = np.sqrt(robot.gains.stiffness), robot.gains.damping / 2
        self._first = self._memory(self._unknowns.nominal, robot.model.neutral())

    def begin(self) -> Learned:
        return self._first

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Learned
    ) -> tuple[Array, Learned]:
        # A payload that the user now declares must not be carried twice.
        memory = where(largest(abs(memory.nominal - self._first.nominal)), self._first, memory)
        joints, (_, v_ref, a_ref), (dry, wet, rotor) = robot.joints, now.reference, memory.per_joint
        q, v, s = self._sliding(robot, now)
        feedback = self._slope * (v_ref - now.velocity) + self._gain * s
        known = dyn.checked("inverse_dynamics", q, v, joints.spread(a_ref + feedback))
        added = np.concatenate([memory.bodies, list(dyn.mechanism.gravity), np.zeros(len(v))])
        learned = dyn.with_inertias(added).unchecked("inverse_dynamics", q, v, joints.spread(a_ref))
        effort = joints.pick(known + learned) + memory.carried @ feedback
        impulse, saturated = memory.impulse + now.effort * now.dt, memory.saturated + now.saturated
        memory = memory._replace(impulse=impulse, saturated=saturated)
        return effort + friction(v_ref, dry, wet) + rotor * a_ref, memory

    def update(self, now: Snapshot, memory: Learned, notes: dict[str, Any]) -> Learned:
        if notes.get("identity") != self._unknowns.identity:
            notes.update(identity=self._unknowns.identity, estimate=self._estimator.begin())
        elif not memory.saturated and (elapsed := now.time - notes["first"].time) > 0:
            robot = self._estimator.robot
            q, v, s = self._sliding(robot, now)
            Y = robot.dynamics.checked("regressor", q, v, robot.joints.spread(now.reference.a), v)
            seen = (notes["first"], now, memory.impulse / elapsed, Y, s)
            notes["estimate"] = self._estimator.step(notes["estimate"], *seen)
        notes["first"] = now
        return self._memory(notes["estimate"].values, now.q)

    def published(self, memory: Learned) -> dict[str, Array]:
        unknowns, n = self._unknowns, len(memory.impulse)
        ends = [10 * len(unknowns.payload_links), unknowns.inertial, unknowns.inertial + 2 * n]
        names = ("payload_estimate", "link_estimates", "friction_estimate", "rotor_estimate")
        parts = zip(names, np.split(memory.values, ends), strict=True)
        return {name: part for name, part in parts if part.size}

    def _sliding(self, robot: ControlledRobot, now: Now | Snapshot) -> tuple[Array, Array, Array]:
        """Return the whole model's q and v at which Y is taken, and s."""
        spread, (q_ref, v_ref, _), v = robot.joints.spread, now.reference, now.velocity
        s = v_ref - v + self._slope * (q_ref - now.position)
        return spread(now.position + v * robot.period / 2, now.q), spread(v + s / 2, now.v), s

    def _memory(self, values: Array, q: Array) -> Learned:
        unknowns, robot = self._unknowns, self._estimator.robot
        added, at, n = values - unknowns.in_rigid_model, unknowns.inertial, robot.joints.count
        carried, per_joint = np.zeros((n, n)), np.zeros((3, n))
        per_joint[: unknowns.kinds] = added[at:].reshape(-1, n)
        for link, mass in zip(unknowns.payload_links, added[::10].tolist(), strict=False):
            J = robot.dynamics.featherstone.frame_jacobian(q, link)[:3, robot.joints.index]
            carried += J.T.dot(J) * max(mass, 0.0)
        bodies = unknowns.to_bodies.dot(added[:at])
        return Learned(unknowns.nominal, values, bodies, carried, per_joint, np.zeros(n))
