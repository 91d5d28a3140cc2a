"""A wrench target: force control along some axes, which leaves the others to the mode's law."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Constants
from robot_dynamics.compiler.vectorize import clip, flag, maximum, minimum, where
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.core.task_space import TaskSpace
from robot_dynamics.control.reference.goal import Refusal

_MODES = ("cartesian_impedance", "operational_space")
# With nothing to press on, the tool goes at this speed, in m/s and rad/s, and stops at this rate.
_SPEED, _STOPPING = np.repeat([0.1, 0.4], 3), 8.0
# The frequency of the loop that sees to that, in radians a tick.
_QUICKNESS = 0.04


def six_numbers(wrench: Any) -> Array:
    """Return a force and then a moment, or refuse anything else."""
    with suppress(TypeError, ValueError):
        if (values := np.array(wrench, float)).shape == (6,) and np.isfinite(values).all():
            return values
    raise Refusal(f"a wrench is a force in N and a moment in N m, six numbers, not {wrench!r:.200}")


def checked_wrench(robot: ControlledRobot, wrench: Any) -> Array:
    """Return a wrench that this robot may exert in its mode, or say why it may not."""
    values, s = six_numbers(wrench), robot.settings
    if values.any():
        if s.mode not in _MODES:
            raise Refusal(f"mode {s.mode_name} exerts no wrench: use {' or '.join(_MODES)}")
        robot.require_own_feedback("a wrench target")
    for part, name, unit in ((values[:3], "max_force", "N"), (values[3:], "max_torque", "N m")):
        if (size := np.linalg.norm(part)) > (most := getattr(s, name)):
            raise Refusal(f"a wrench of {size:.4g} {unit} is above '{name}', which is {most:g}")
    return values


def block_diagonal(linear: Array, angular: Array) -> Array:
    """Return the 6 by 6 matrix that treats the two halves of a twist or a wrench apart."""
    return np.block([[linear, np.zeros((3, 3))], [np.zeros((3, 3)), angular]])


class Pressing(Constants):
    """w = ∫ m ω² (u - v) dt - 2 m ω max(v - u, 0) along each axis, but no more than the target.

    m is the tool's inertia, v its speed and u a walking pace, which falls to 0 where it has gone as
    far from its reference as it may. So on a surface w grows to the target, and off one it falls.
    """

    def __init__(self, robot: ControlledRobot) -> None:
        s = robot.settings
        self._farthest = np.repeat([s.max_target_distance, s.max_target_angle], 3).astype(float)
        self._omega = _QUICKNESS * s.rate
        self._tool_axes = float(s.stiffness_axes == "tool")

    def axes(self, target: Array) -> Array:
        """Return the rows of `stiffness_axes` in the base's, for the tool's reference pose."""
        return np.asarray(where(self._tool_axes, target[:3, :3].T, np.eye(3)))

    def step(
        self, now: Now, space: TaskSpace, axes: Array, error: Array, twist: Array, built: Array
    ) -> tuple[Array, Array, Array]:
        """Return the wrench, the projection on the other axes, and the next `built`, the integral.

        The pose's error, the twist and the first two results are in the base's axes.
        """
        rows, sign = block_diagonal(axes, axes), where(now.wrench, 1.0, -1.0)
        most, omega = abs(now.wrench), self._omega
        mass = 1 / (((rows @ space.mobility) * rows).sum(axis=1) + space.floor)
        way = self._farthest + sign * (rows @ error)
        short = minimum(_SPEED, _STOPPING * way) - sign * (rows @ twist)
        grown = clip(
            sign * built + mass * omega**2 * short * minimum(now.dt, 1 / omega), -most, most
        )
        wrench = clip(grown - 2 * mass * omega * maximum(-short, 0.0), -most, most)
        return (
            (sign * wrench) @ rows,
            np.eye(6) - rows.T @ (flag(most)[:, None] * rows),
            sign * grown,
        )
