"""What a Python caller asks for, as the waypoints and targets that messages also become."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.core.task_space import quaternion_of
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.control.reference.joint_target import JointTarget
from robot_dynamics.control.reference.pose_target import PoseTarget
from robot_dynamics.control.reference.stream import Target
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.errors import InputError
from robot_dynamics.featherstone.vectors import Mat3
from robot_dynamics.trajectory.files.read import read_trajectory
from robot_dynamics.trajectory.sampled import SampledTrajectory
from robot_dynamics.trajectory.spline import Sample

T = TypeVar("T")

# A gentle pace, in rad/s and rad/s², as a share of the speed limit, and its least time in s.
_SPEED, _ACCELERATION, _SPEED_SHARE, _SHORTEST = 1.0, 2.0, 0.5, 0.5
_METRES_PER_RADIAN = 0.25
_SLOWER = (1, 2, 4)


def named_positions(joints: Joints, given: Any) -> tuple[list[str], Array]:
    """Return the names and the values of a mapping, or of one number for each commanded joint."""
    names = list(given if isinstance(given, Mapping) else joints.names)
    with suppress(TypeError, ValueError):
        values = np.array(list(given.values()) if isinstance(given, Mapping) else given, float)
        if values.shape == (len(names),):
            return names, values
    raise Refusal(
        f"joint positions are a mapping by name, or one number for each of "
        f"{', '.join(joints.names)}, not {given!r:.200}"
    )


def move(
    plan: Callable[[Waypoints], T], joints: Joints, here: Sample, q: Any, seconds: float | None
) -> T:
    """Return the plan of a quintic from `here` to rest at q. With no `seconds`, it is gentle."""
    names, target = named_positions(joints, q)
    own = Waypoints(names, [], []).columns(joints.names)
    rest = np.zeros(len(own))

    def lasting(duration: float) -> T:
        rows = np.stack([np.array(here)[:, own], [target, rest, rest]], axis=1)
        return plan(Waypoints(names, [0.0, duration], *rows))

    if seconds is not None:
        if not (isinstance(seconds, int | float | np.number) and seconds > 0):
            raise Refusal(f"`seconds` is a time above 0, not {seconds!r:.40}")
        return lasting(float(seconds))
    unit = np.where(joints.prismatic, _METRES_PER_RADIAN, 1.0)[own]
    way = np.nan_to_num(np.abs(target - here.q[own]), posinf=0.0)
    speed = np.minimum(_SPEED * unit, _SPEED_SHARE * joints.velocity_limit[own])
    # A rest-to-rest quintic peaks at 1.875 d / T and at 5.77 d / T².
    least = np.maximum(1.875 * way / speed, np.sqrt(5.77 * way / (_ACCELERATION * unit)))
    duration = max(float(least.max()), _SHORTEST)
    for factor in _SLOWER[:-1]:
        with suppress(Refusal):
            return lasting(factor * duration)
    return lasting(_SLOWER[-1] * duration)


def waypoints_of(robot: ControlledRobot, trajectory: Any) -> Waypoints:
    """Return the commanded joints' part of a trajectory or of its file."""
    if isinstance(trajectory, str | os.PathLike):
        trajectory = read_trajectory(trajectory, robot.model, partial=True)
    if not isinstance(trajectory, SampledTrajectory):
        raise InputError(f"expected a SampledTrajectory or a file, not {type(trajectory).__name__}")
    names = [name for name in trajectory.joint_names if name in robot.joints.names]
    known = set(trajectory.joint_names) <= set(robot.model.joint_names)
    own = trajectory.select(names) if known and names else trajectory
    times = own.time - own.time[0]
    return Waypoints(own.joint_names, times, own.position, own.velocity, own.acceleration)


def target(robot: ControlledRobot, joints: Any, pose: Any, velocities: Any = None) -> Target:
    """Return the streamed target of joint positions, or of the tool's 4 by 4 pose."""
    if (joints is None) == (pose is None):
        raise InputError("a target is `joints` or `pose`, and perhaps a `wrench`")
    if pose is None:
        names, positions = named_positions(robot.joints, joints)
        speeds = [] if velocities is None else np.ravel(velocities).tolist()
        return JointTarget(robot, names, positions.tolist(), speeds)
    if velocities is not None:
        raise InputError("`velocities` are those of `joints`, and a pose has none")
    return PoseTarget(robot, *place(pose))


def place(pose: Any) -> tuple[list[float], list[Any]]:
    """Return the position and the xyzw quaternion of a 4 by 4 pose."""
    X: Array = np.zeros(0)
    with suppress(TypeError, ValueError):
        X = np.array(pose, float)
    R = X[:3, :3] if X.shape == (4, 4) else np.zeros((3, 3))
    if not (np.allclose(R @ R.T, np.eye(3), atol=0.02) and np.linalg.det(R) > 0):
        raise InputError(f"a pose is a 4 by 4 matrix with a rotation in it, not {pose!r:.200}")
    return X[:3, 3].tolist(), quaternion_of(Mat3.of(R.tolist()))
