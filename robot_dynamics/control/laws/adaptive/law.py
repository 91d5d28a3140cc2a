"""Adaptive control: stiffen until the arm follows, and learn its model meanwhile.

    tau = Y(q, v_ref, a_ref) π̂ + Ĵ a_ref + F̂c sign(v_ref) + F̂v v_ref + u

`estimator.py` does the learning, between ticks. u is the feedback of `servo.py`, on those inertias
that are certain by now: an estimate that no motion has tested can be many times too high. A geared
wrist's rotor may outweigh its link a hundredfold, and gains made for the link cannot move it, so
there would be nothing to learn from. Hence each joint has a virtual rotor, which grows in the tick.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import clip, flag, largest, maximum, minimum, where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.gains import cautious_bandwidth
from robot_dynamics.control.core.robot import ControlledRobot, Now, Snapshot
from robot_dynamics.control.laws.adaptive.estimator import PERIOD, Estimate, Estimator
from robot_dynamics.control.laws.adaptive.unknowns import Unknowns
from robot_dynamics.control.laws.friction import CREEP, friction, joint_friction
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.laws.servo import NOTICEABLE_ERROR, Feedback, Servo, ServoMemory, lagged
from robot_dynamics.control.laws.tracking import ahead

_RIGIDITY = 0.6
_FIRST_SHARE, _SPRING_SHARE = 0.5, 0.4
_STALL_SCALE = 0.01
# The learned effort is at most this many times what was needed, and this acceleration of the link.
_TRUST, _HARMLESS = 2.0, 10.0
_FALLING_SPEED, _IDLE_SPEED, _RESTLESS = 0.5, 0.02, 0.4
_SOFTENING_TIME, _FORGIVING_TIME = 4.0, 2.0


class Learned(NamedTuple):
    """What the estimator hands to the tick."""

    nominal: Array
    values: Array
    """The estimate, laid out as `Unknowns` says."""
    bodies: Array
    """What it adds to the bodies' parameters."""
    per_joint: Array
    """Its rows of Coulomb friction, viscous friction and added rotor inertia."""
    carried: Array
    """What the load surely adds to M."""
    least_rotor: Array
    most_rotor: Array
    needed: Array
    """The most effort beyond the rigid model's that each joint has been seen to take."""


class Stiffening(NamedTuple):
    """The virtual rotors."""

    rotor: Array
    rang: Array
    """1 while a joint rings, and fading afterwards. It slows the growth."""
    sliding: Array
    earlier: Array
    """ė + ω e, through a short lag and a longer one."""

    def after(
        self, robot: ControlledRobot, now: Now, fed: Feedback, learned: Learned, share: Scalar
    ) -> Stiffening:
        """Grow where the feedback is losing. Exponential growth needs no scale.

        It is losing while both e and ė + ω e grow. A falling joint thus stops stiffening once
        feedback carries its load, which is before the gains have outgrown its true inertia.
        Only `share` of the rotor is in use, so no more than that of the growth has been tried.
        """
        joints, dt, omega = robot.joints, minimum(now.dt, 2 * robot.period), fed.bandwidth
        least, most = learned.least_rotor, learned.most_rotor
        sliding = lagged(self.sliding, fed.rate + omega * fed.error, dt, 0.1 / omega)
        earlier = lagged(self.earlier, sliding, dt, 0.1 / omega)
        losing = flag(fed.error * fed.rate) * flag(fed.error * (sliding - earlier))
        urge = clip(abs(fed.error) / (NOTICEABLE_ERROR * joints.unit) - 1, 0.0, 1.0)
        falling = clip(-fed.rate * now.velocity / (_FALLING_SPEED * joints.unit) ** 2, 0.0, 1.0)
        own = self.rotor + least + _FIRST_SHARE * now.shared_inertia
        falling = falling * clip(10 * (sliding - earlier) * sliding / (sliding**2 + 1e-9), 0.0, 1.0)
        rang = maximum(flag(fed.calming), self.rang * (1 - dt / _FORGIVING_TIME))
        # Half of each swing looks like losing, and would pump the gains further past stability.
        wary = maximum(rang, minimum(fed.unrest / _RESTLESS, 1.0))
        # So does noise on a joint that is stuck at rest, whose gains no motion puts to the test.
        idle = flag(CREEP - abs(now.reference.v)) * flag(_IDLE_SPEED * joints.unit - abs(fed.rate))
        pace = 2 * omega * urge * (1 + falling) * (1 - 0.85 * maximum(wary, idle))
        pace = pace * (1 - flag(fed.calming))
        rotor = self.rotor * (1 - dt / _SOFTENING_TIME) / (1 + 0.4 * fed.calming)
        rotor = rotor + losing * pace * own * dt * share**4
        strongest = _SPRING_SHARE * joints.effort_limit / (omega * omega * abs(fed.error) + 1e-9)
        rotor = minimum(rotor, minimum(most, strongest))
        return Stiffening(rotor, rang, sliding, earlier)


class Adapting(NamedTuple):
    """The law's memory."""

    learned: Learned
    servo: ServoMemory
    stiffening: Stiffening
    impulse: Array
    """The integral of the motors' effort since the last update."""
    saturated: Scalar = 0.0


class Adaptive(Law[Adapting]):
    """The model's feed-forward, the learned one, and feedback that stiffens."""

    update_period = PERIOD

    def __init__(self, robot: ControlledRobot) -> None:
        robot.require_own_feedback("mode adaptive")
        bandwidth = robot.joints.setting("bandwidth", cautious_bandwidth(robot.settings.rate))
        self._servo = Servo(robot, bandwidth, _RIGIDITY)
        self._unknowns = Unknowns(robot)
        self._estimator = Estimator(robot, self._unknowns, float(self._servo.bandwidth.min()))
        self._lightest = float(robot.mass_matrix(robot.model.neutral()).diagonal().min())
        self._first = self._learned(self._estimator.begin(), robot.model.neutral())

    def begin(self) -> Adapting:
        zero = np.zeros(len(self._first.least_rotor))
        return Adapting(self._first, self._servo.begin(), Stiffening(*[zero] * 4), zero)

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Adapting
    ) -> tuple[Array, Adapting]:
        # A payload that the user now declares must not be carried twice.
        declared = largest(abs(memory.learned.nominal - self._first.nominal))
        learned, joints = where(declared, self._first, memory.learned), robot.joints
        coulomb, viscous, added_rotor = learned.per_joint
        q, v, a = ahead(robot, now, now.reference.v, now.reference.a)
        added = np.concatenate([learned.bodies, list(dyn.mechanism.gravity), np.zeros(len(v))])
        rigid = dyn.checked("inverse_dynamics", q, v, a)
        load = joints.pick(dyn.with_inertias(added).unchecked("inverse_dynamics", q, v, a))
        coulomb = coulomb + joints.load_friction * abs(now.gravity)
        drives = friction(joints.pick(v), coulomb, viscous) + added_rotor * now.reference.a

        links = now.mass_matrix - np.diag(joints.rotor) + learned.carried
        # It may have grown to the limit of a prompt loop, which a stalling one cannot bear.
        stall = maximum(memory.servo.stall, now.dt - 2 * robot.period)
        share = 1 / (1 + stall / _STALL_SCALE)
        # A wrist may be falling meanwhile, so it gets all the gain that its link alone can bear.
        spare = (1 - share) * self._servo.spare_inertia(stall) * now.shared_inertia
        virtual = maximum(memory.stiffening.rotor * share, spare)
        rotor = maximum(learned.least_rotor, virtual)
        real = flag(learned.least_rotor + 0.3 * links.diagonal() - virtual)
        fed, servo = self._servo.step(robot, now, memory.servo, links, rotor, coulomb, real)
        stiffening = memory.stiffening.after(robot, now, fed, learned, share)
        impulse, saturated = memory.impulse + now.effort * now.dt, memory.saturated + now.saturated
        # An error of the estimate that is nothing to the other joints can throw a light one.
        declared = joint_friction(joints, joints.pick(v), now.gravity)
        most = _TRUST * learned.needed + _HARMLESS * joints.unit * now.mass_matrix.diagonal()
        beyond = declared + clip(load + drives - declared, -most, most)
        effort = joints.pick(rigid) + beyond + joints.offset + fed.effort
        return effort, Adapting(learned, servo, stiffening, impulse, saturated)

    def update(self, now: Snapshot, memory: Adapting, notes: dict[str, Any]) -> Adapting:
        if notes.get("identity") != self._unknowns.identity:
            notes.update(identity=self._unknowns.identity, estimate=self._estimator.begin())
        before, held = notes["estimate"], memory.servo.integral
        impulse = None if memory.saturated else memory.impulse
        notes["estimate"], change = self._estimator.step(before, now, impulse, held)
        memory = memory._replace(impulse=np.zeros(len(held)), saturated=0.0)
        if change is None:
            return memory
        # What the model has taken over, the integral must let go.
        held = held - np.minimum(np.maximum(change, np.minimum(held, 0)), np.maximum(held, 0))
        learned = self._learned(notes["estimate"], now.q)
        return memory._replace(learned=learned, servo=memory.servo._replace(integral=held))

    def published(self, memory: Adapting) -> dict[str, Array]:
        unknowns, n = self._unknowns, len(memory.impulse)
        ends = [10 * len(unknowns.payload_links), unknowns.inertial, unknowns.inertial + 2 * n]
        names = ("payload_estimate", "link_estimates", "friction_estimate", "rotor_estimate")
        parts = zip(names, np.split(memory.learned.values, ends), strict=True)
        return {name: part for name, part in parts if part.size}

    def warning(self, memory: Adapting) -> str:
        return self._servo.warning(memory.servo)

    def _learned(self, estimate: Estimate, q: Array) -> Learned:
        unknowns, robot = self._unknowns, self._estimator.robot
        values, errors = estimate.values, np.sqrt(estimate.covariance.diagonal())
        added, at, n = values - unknowns.in_rigid_model, unknowns.inertial, robot.joints.count
        rotor, doubt = values[-n:], errors[-n:]
        least = np.maximum(rotor - 2 * doubt, np.minimum(robot.joints.rotor, rotor + 2 * doubt))
        carried = np.zeros((n, n))
        for k, link in enumerate(unknowns.payload_links):
            mass, moment = added[10 * k], added[10 * k + 1 : 10 * k + 4]
            if (sure := mass - 2 * errors[10 * k]) > 0:
                # A mass in the wrong place would stiffen the wrist's turning about the true one.
                astray = 4 * (errors[10 * k + 1 : 10 * k + 4] ** 2).sum() / mass
                sure /= 1 + astray / (self._lightest + least.min())
                dynamics = robot.dynamics.featherstone
                x, y, z = dynamics.frame_pose(q, link)[:3, :3].dot(moment / mass).tolist()
                to_centre = np.array(
                    [[1, 0, 0, 0, z, -y], [0, 1, 0, -z, 0, x], [0, 0, 1, y, -x, 0]]
                )
                J = robot.joints.pick(to_centre.dot(dynamics.frame_jacobian(q, link)).T)
                carried += J.dot(J.T) * sure
        bodies, per_joint = unknowns.to_bodies.dot(added[:at]), added[at:].reshape(3, n)
        rotors = (least, rotor + 3 * doubt)
        return Learned(
            unknowns.nominal, values, bodies, per_joint, carried, *rotors, estimate.needed
        )
