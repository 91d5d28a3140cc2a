"""Gains and loads with which an arm cannot be held, found before any command rests on them."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.gains import joint_inertias
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.errors import InputError


def check_stability(
    robot: ControlledRobot, q: Array, before: ControlledRobot | None = None
) -> None:
    """Raise unless `robot` can hold the arm at q. Given a robot `before`, judge what is new."""
    if not before or (robot.model.payload and robot.model is not before.model):
        _check_weight(robot, q)
    if not before or robot.settings is not before.settings:
        _check_gains(robot, q)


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


def _check_gains(robot: ControlledRobot, q: Array) -> None:
    """Refuse damping that overshoots: with one tick of delay it needs kd · period < inertia."""
    joints = robot.joints
    _, apparent, shared = joint_inertias(robot.mass_matrix(q))
    kp, kd, ratio = (joints.setting(name) for name in ("kp", "kd", "damping_ratio"))
    stable = apparent / robot.period
    # The damping that follows from a given kp is 2 ζ √(kp · shared), and a late spring undoes
    # kp · period of any damping.
    stiffest = np.where(kd > 0, kd / robot.period, (stable / (2 * ratio)) ** 2 / shared)
    for name, values, most in (
        ("bandwidth", np.sqrt(robot.gains.stiffness), 1 / (2 * ratio * robot.period)),
        (
            "tracking_bandwidth",
            joints.setting("tracking_bandwidth"),
            1 / (2 * ratio * robot.period),
        ),
        ("kd", kd, stable),
        ("kp", kp, stiffest),
    ):
        i = int((values / most).argmax())
        if values[i] > most[i]:
            raise InputError(
                f"'{name}' of {values[i]:g} would make joint '{joints.names[i]}' unstable: at "
                f"{robot.settings.rate:g} Hz, in this pose, it must stay well below {most[i]:.3g}"
            )
