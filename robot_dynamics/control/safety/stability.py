"""Gains, loads and rates with which an arm cannot be held."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Constants
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import UNBOUNDED, at_largest, maximum, minimum, sqrt, where
from robot_dynamics.control.core.findings import TOO_SLOW, Finding, found
from robot_dynamics.control.core.gains import joint_inertias
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.core.tool import reach
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import link_frame

_GAINS = ("bandwidth", "tracking_bandwidth", "kd", "kp")
# States that come too slowly for this long, in s, refuse a start. Stalls are over sooner than the
# second time, after which they are a fault.
_KNOWN, _LASTING = 0.15, 0.6
_SMOOTHING = 0.2


class Pace(NamedTuple):
    """How the states really come."""

    interval: Scalar = 0.0
    slow_for: Scalar = 0.0
    """For how long they have been too far apart for the gains."""


class Stability(Constants):
    """With one tick of delay, a joint needs kd h < inertia and kp h < kd, for states h apart."""

    def __init__(self, robot: ControlledRobot) -> None:
        setting, omega = robot.joints.setting, np.sqrt(robot.gains.stiffness)
        self.gains = np.array([omega, *map(setting, _GAINS[1:])])
        self._ratio = setting("damping_ratio")

    def rates(self, apparent: Array, shared: Array) -> Array:
        """Return the least rate, in Hz, that each of the four gains needs for each joint."""
        omega, tracking, kd, kp = self.gains
        # The damping that follows from a given kp is 2 ζ √(kp · shared).
        for_kp = where(
            kd, kp / maximum(kd, 1 / UNBOUNDED), 2 * self._ratio * sqrt(kp * shared) / apparent
        )
        return np.array(
            [2 * self._ratio * omega, 2 * self._ratio * tracking, kd / apparent, for_kp]
        )

    def step(self, robot: ControlledRobot, now: Now, pace: Pace) -> tuple[Finding, Scalar, Pace]:
        """Return a lasting lack of states, the share of a hold's gains that it leaves, and more."""
        omega, tracking, for_kd, for_kp = self.rates(now.apparent_inertia, now.shared_inertia)
        each = maximum(maximum(omega, tracking), maximum(for_kd, for_kp))
        needed, joint = at_largest(each * robot.feeds_back)
        interval = pace.interval + _SMOOTHING * (now.dt - pace.interval)
        slow_for = pace.slow_for + where(needed * now.dt - 1, now.dt, -4 * now.dt)
        slow_for = minimum(maximum(slow_for, 0.0), 2 * _LASTING)
        finding = found(slow_for - _LASTING, TOO_SLOW, joint, 1 / interval, needed)
        share = where(slow_for - _LASTING, 0.5 / maximum(needed * interval, 0.5), 1.0)
        return finding, share, Pace(interval, slow_for)


def check_stability(
    robot: ControlledRobot, q: Array, pace: Pace, before: ControlledRobot | None = None
) -> None:
    """Raise unless `robot` can hold the arm at q. Given a robot `before`, judge what is new."""
    if not before or (robot.model.payload and robot.model is not before.model):
        check_payload(robot)
        _check_weight(robot, q)
    if not before or robot.settings is not before.settings:
        _check_gains(robot, q, robot.settings.rate)
    if not before and pace.slow_for > _KNOWN:
        came = f"joint states come at {1 / pace.interval:.3g} Hz, so mend that or set 'rate': "
        _check_gains(robot, q, 1 / pace.interval, came)


def check_payload(robot: ControlledRobot) -> None:
    """Refuse a payload whose mass would have to lie much further out than the arm is long."""
    if payload := robot.model.payload:
        load, size = (
            payload.inertia,
            max(reach(robot, link_frame(robot.model, payload.frame).body), 0.5),
        )
        moment = np.linalg.eigvalsh(load.tensor)[-1] + load.mass * np.dot(load.com, load.com)
        arm = robot.model.inertial_parameters[::10].sum() - load.mass
        if moment > (4 * load.mass + 0.1 * arm) * size**2:
            raise InputError(
                f"a payload of {load.mass:g} kg cannot have {moment:.4g} kg m² about "
                f"'{payload.frame}' on this arm: give its inertia in kg m² and its centre in m"
            )


def _check_weight(robot: ControlledRobot, q: Array) -> None:
    joints = robot.joints
    needed = np.abs(robot.gravity_torque(q))
    i = int((needed / joints.effort_limit).argmax())
    if needed[i] > joints.effort_limit[i]:
        unit = joints.units(i)[1]
        raise InputError(
            f"joint '{joints.names[i]}' would need {needed[i]:.4g} {unit} just to hold this pose, "
            f"and its limit is {joints.effort_limit[i]:g} {unit}: check 'effort_limits', and that "
            "the payload is in kg and m"
        )


def _check_gains(robot: ControlledRobot, q: Array, rate: float, because: str = "") -> None:
    stability = Stability(robot)
    shares = stability.rates(*joint_inertias(robot.mass_matrix(q))[1:]) / rate
    for name, values, share in zip(_GAINS, stability.gains, shares, strict=True):
        if share[i := int(share.argmax())] > 1:
            most = values[i] / share[i] ** (2 if name == "kp" and not stability.gains[2, i] else 1)
            raise InputError(
                f"{because}'{name}' of {values[i]:g} would make joint '{robot.joints.names[i]}' "
                f"unstable: at {rate:.4g} Hz, in this pose, it must stay well below {most:.3g}"
            )
