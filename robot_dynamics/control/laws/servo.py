"""Feedback for geared joints: as stiff as the loop's delay and the gears' springs allow.

    u  = W Mf W e + 2 ζ W^½ Mf W^½ ė + I        e = q_ref - q,  ė = v_ref - Lv a_ref - v
    Mf = A M A + diag(J)                        W = diag(ω),    A = diag(√rigidity)
    İ  = ¼ W^1.5 Mf (M + J)⁻¹ Mf W^1.5 e

M is the links' inertia, J the rotors' and Lv the lag of the measured speed. Above its flexible
mode a motor feels only its rotor, so feedback may count on only a share of the links, the rigidity.
With a rigidity of 1 this is computed torque. The gains back off after a stall, and while a joint
rings.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Constants
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import clip, flag, maximum, minimum, sqrt, where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.laws.friction import CREEP
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.laws.tracking import feedforward
from robot_dynamics.featherstone.factorisation import factorise

STALL_RECOVERY_TIME = 0.2
RING_RECOVERY_TIME = 30.0
NOTICEABLE_ERROR = 0.005
_INTEGRAL_SHARE = 0.5
_FINEST_ERROR = 0.0003
_STATIC_SHARE, _SLIDING_SPEED = 0.5, 0.03
"""By what share friction may be higher at rest, and the speed by which that has faded."""
_RINGING_SPEED, _RINGING_SHARE = 0.15, 0.04
_LEAST_RIGIDITY, _LEAST_BANDWIDTH = 0.02, 0.3
"""The shares that ringing leaves."""


def lagged(state: Any, value: Any, dt: Scalar, time: Any) -> Any:
    """Return the next state of a first-order lag."""
    return state + (value - state) * (dt / (dt + time))


class Ringing(NamedTuple):
    """ė through two high-pass filters, and the mean square of that."""

    slow: Array
    slower: Array
    """What each of the filters takes away."""
    upward: Array
    downward: Array
    """A push or a fall shows in only one of these, and ringing in both."""
    earlier: Array

    def after(self, rate: Array, dt: Scalar, time: Array) -> Ringing:
        """Return the next state of filters with this time constant."""
        slow = lagged(self.slow, rate, dt, time)
        slower = lagged(self.slower, rate - slow, dt, time)
        up, down = maximum(rate - slow - slower, 0.0), minimum(rate - slow - slower, 0.0)
        powers = (
            lagged(self.upward, up * up, dt, time),
            lagged(self.downward, down * down, dt, time),
        )
        return Ringing(slow, slower, *powers, lagged(self.earlier, self.power, dt, time))

    @property
    def power(self) -> Any:
        """In rad²/s²."""
        return 2 * minimum(self.upward, self.downward)


class ServoMemory(NamedTuple):
    """All zeros at the start."""

    integral: Array
    at_rest: Array
    """The part of the integral that was gathered since the reference stopped."""
    nudged_for: Array
    rigidity_cut: Array
    bandwidth_cut: Array
    """The shares that ringing has taken."""
    ringing: Ringing
    stall: Scalar = 0.0
    """The gap between commands that the gains allow for now, in s."""
    stall_recovery: Scalar = 0.0


class Feedback(NamedTuple):
    """The effort, and what led to it."""

    effort: Array
    error: Array
    rate: Array
    bandwidth: Array
    inertia: Array
    """The diagonal of Mf."""
    unrest: Array
    """How much the joint swings, where 1 begins to count as ringing."""
    calming: Array
    """By what share ringing asks the gains to fall on this tick."""


class Servo(Constants):
    """The feedback alone, for any estimate of the inertias."""

    def __init__(self, robot: ControlledRobot, bandwidth: Array | float, rigidity: float) -> None:
        """The last two stand in for settings that are unset."""
        joints, setting = robot.joints, robot.joints.setting
        self._names = joints.names
        self.bandwidth = setting("tracking_bandwidth", bandwidth)
        self._rigidity = setting("rigidity", rigidity)
        self._root_ratio = np.sqrt(2 * setting("damping_ratio"))
        self._velocity_lag, count = setting("velocity_lag"), joints.resolution
        self._finest = np.maximum(0.6 * count, _FINEST_ERROR * joints.unit)
        self._speed_noise = 0.6 * count / np.maximum(self._velocity_lag + robot.period, 0.005)

    def begin(self) -> ServoMemory:
        """Return the memory with which to take over the arm."""
        zeros = [np.zeros(len(self.bandwidth))] * 5
        return ServoMemory(*zeros, Ringing(*zeros))  # type: ignore[call-arg,arg-type]

    def step(
        self,
        robot: ControlledRobot,
        now: Now,
        memory: ServoMemory,
        links: Array,
        rotor: Array,
        coulomb: Array,
        may_cut: Any = 1.0,
    ) -> tuple[Feedback, ServoMemory]:
        """Return the feedback and the next memory. Ringing cuts no gain where `may_cut` is 0."""
        joints, (q_ref, v_ref, a_ref) = robot.joints, now.reference
        memory, dt = _after_gap(memory, now.dt, robot.period), minimum(now.dt, 2 * robot.period)
        error, rate = q_ref - now.position, v_ref - self._velocity_lag * a_ref - now.velocity
        omega = _backed_off(self.bandwidth * (1 - memory.bandwidth_cut), memory.stall)
        share, root = sqrt(self._rigidity * (1 - memory.rigidity_cut)), sqrt(omega)
        own_links = share * share * links.diagonal()
        own = own_links + rotor

        def through(weight: Array, x: Any) -> Any:
            return share * (links @ (share * weight * x)) + rotor * weight * x

        spring = omega * through(omega, error)
        damper = root * self._root_ratio * through(root * self._root_ratio, rate)

        # Friction holds a resting joint wherever it is, and integrating on would make it hunt.
        resting = flag(CREEP - abs(v_ref))
        held = minimum(0.5 * coulomb / (omega * omega * own), NOTICEABLE_ERROR * joints.unit)
        counted = where(resting * flag(maximum(held, self._finest) - abs(error)), 0.0, error)
        whole = factorise((links + np.diag(rotor)).tolist())
        pull = np.array(whole.solve(through(omega * root, counted).tolist()))
        growth = omega * root * through(np.ones(len(pull)), pull) * (dt * (1 - now.saturated) / 4)
        # What was gathered at rest went into static friction, which the feed-forward now overcomes.
        released = (1 - resting) * clip(memory.at_rest, -1.5 * coulomb, 1.5 * coulomb)
        most = _INTEGRAL_SHARE * joints.effort_limit
        integral = clip(memory.integral + growth - released, -most, most)

        # Friction is higher at rest. A joint that it keeps from following is helped to break away.
        way = clip(v_ref / CREEP, -1.0, 1.0)
        behind = clip(way * error / (2 * self._finest), 0.0, 1.0)
        stuck = clip(1 - way * now.velocity / (_SLIDING_SPEED * joints.unit), 0.0, 1.0)
        # What has not moved by then is blocked, or its encoder is frozen and it moves unseen.
        nudged_for = flag(behind - 0.99) * flag(stuck - 0.5) * (memory.nudged_for + dt)
        patience = clip(2.5 - 2 * nudged_for * self.bandwidth, 0.0, 1.0)
        nudge = _STATIC_SHARE * coulomb * way * behind * stuck * patience

        ringing = memory.ringing.after(rate, dt, 0.6 / self.bandwidth)
        swing, straining = (
            sqrt(ringing.power),
            _RINGING_SHARE * joints.effort_limit / (2 * omega * own),
        )
        unrest = swing / maximum(
            minimum(straining, _RINGING_SPEED * joints.unit), self._speed_noise
        )
        # The gains fall fastest where the swings take much of the motor's effort.
        loudness = clip(unrest - 1, 0.0, clip(swing / straining, 3.0, 10.0))
        calming = loudness * flag(ringing.power - 0.85 * ringing.earlier) * self.bandwidth * dt
        # A lower bandwidth alone does not calm a flexible joint, so the rigidity goes first.
        flexible = flag(own_links - 0.3 * rotor) * flag(share * share - 2 * _LEAST_RIGIDITY)
        kept, cut = 1 - dt / RING_RECOVERY_TIME, calming * may_cut
        softer = 0.3 * cut * flexible * (1 - _LEAST_RIGIDITY - memory.rigidity_cut)
        slower = 0.1 * cut * (1 - flexible) * (1 - _LEAST_BANDWIDTH - memory.bandwidth_cut)
        memory = memory._replace(
            integral=integral,
            nudged_for=nudged_for,
            at_rest=resting * (memory.at_rest + growth),
            rigidity_cut=memory.rigidity_cut * kept + softer,
            bandwidth_cut=memory.bandwidth_cut * kept + slower,
            ringing=ringing,
        )
        effort = spring + damper + integral + nudge
        return Feedback(effort, error, rate, omega, own, unrest, calming), memory

    def spare_inertia(self, stall: Scalar) -> Any:
        """Return the share of the links' inertia that gains may add, in a stall of this length."""
        held = _backed_off(self.bandwidth, stall) * stall * self._root_ratio**2
        return clip(1.7 / maximum(held, 1e-3) - self._rigidity, 0.0, 1.0)

    def warning(self, memory: ServoMemory) -> str:
        """Name the joint whose gains ringing has cut most, if that is much."""
        left = (1 - memory.rigidity_cut) * (1 - memory.bandwidth_cut) ** 2
        if left.min() > 0.7:
            return ""
        return (
            f"joint '{self._names[left.argmin()]}' rang, so its gains were cut, to as little as "
            f"{left.min():.0%}. If the load has changed, run `robot-dynamics tune` again"
        )


def _backed_off(omega: Array, stall: Scalar) -> Any:
    """A command held for h seconds is stable while ω h < 1."""
    return omega / (1 + omega * stall / 0.92)


def _after_gap(memory: ServoMemory, dt: Scalar, period: Scalar) -> ServoMemory:
    """Stalls tend to come in runs."""
    left = maximum(memory.stall - memory.stall_recovery * dt, 0.0)
    longer = flag(dt - 2.5 * period) * flag(dt - left)
    return memory._replace(
        stall=where(longer, dt, left),
        stall_recovery=where(longer, dt / STALL_RECOVERY_TIME, memory.stall_recovery),
    )


class TunedTracking(Law[ServoMemory]):
    """tau = M a_ref + C(q, v_ref) v_ref + g + friction(v_ref) + u, all one `command_lag` ahead.

    With `tracking_bandwidth` set, this is both `computed_torque` and `pd_feedforward`.
    """

    def __init__(self, robot: ControlledRobot) -> None:
        self._servo = Servo(robot, 0.0, 1.0)

    def begin(self) -> ServoMemory:
        return self._servo.begin()

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: ServoMemory
    ) -> tuple[Array, ServoMemory]:
        joints = robot.joints
        links = now.mass_matrix - np.diag(joints.rotor)
        feedback, memory = self._servo.step(robot, now, memory, links, joints.rotor, joints.coulomb)
        effort = feedforward(robot, dyn, now, now.reference.v, now.reference.a)
        return effort + feedback.effort, memory

    def published(self, memory: ServoMemory) -> dict[str, Array]:
        return {"integral_effort": memory.integral}

    def warning(self, memory: ServoMemory) -> str:
        return self._servo.warning(memory)
