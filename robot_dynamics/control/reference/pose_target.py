"""A streamed target for the tool's pose, which moves the joint reference by differential IK."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import linalg as m
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import Scalar, clamp, maximum, minimum
from robot_dynamics.control.core.robot import ControlledRobot, Snapshot
from robot_dynamics.control.core.task_space import (
    position_of,
    quaternion_of,
    rotation_of,
    turn_between,
)
from robot_dynamics.control.core.tool import moving_tool, reach, workspace
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.control.reference.stream import (
    POSITION_GAIN,
    SPEED_GAIN,
    Stream,
    Target,
    approach,
    lag,
    speed_range,
)
from robot_dynamics.errors import did_you_mean
from robot_dynamics.featherstone.factorisation import factorise
from robot_dynamics.featherstone.mechanism import Matrix, Vector
from robot_dynamics.featherstone.rotations import rotation_of_quaternion
from robot_dynamics.featherstone.vectors import Mat3
from robot_dynamics.model.model import link_frame, tree_of
from robot_dynamics.model.pose import Pose
from robot_dynamics.model.tree import WORLD

# Quaternions typed with two decimals pass. One that is further from 1 is some other four numbers.
_LENGTH_TOLERANCE = 0.02
_FARTHEST = 10.0
"""In lengths of the arm, or metres if that is more. Beyond it, the unit is probably wrong."""
_RADIANS_PER_METRE = 4.0
_CLEARANCE = 4.0


def _solver(rows: Matrix, damping: Scalar) -> Callable[[Vector], list[Scalar]]:
    """Return b -> the damped least-squares solution of rows x = b."""
    factors = factorise(m.plus_diagonal(m.symmetric_product(rows, rows), [damping] * 3))
    return lambda b: m.times(m.transposed(rows), factors.solve(b))


def _joint_speeds(
    J: Matrix, twist: Vector, drift: Vector, length: Scalar, far: Scalar
) -> list[Scalar]:
    """Return the speeds that serve the position first, then the orientation, then `drift`.

    The damping grows with the error, as Levenberg and Marquardt's does, so an arm that stretches
    for a target out of reach comes to rest instead of flapping about its singularity.
    """
    distance, angle = m.norm(twist[:3]) / POSITION_GAIN, m.norm(twist[3:]) / POSITION_GAIN
    damping = length * (0.1 * distance + 1e-4 * length)
    factors = factorise(m.plus_diagonal(m.symmetric_product(J[:3], J[:3]), [damping] * 3))
    # From 0 to 1 as the arm loses the direction in which it is asked to go.
    lost = (
        damping
        * m.dot(twist[:3], factors.solve(twist[:3]))
        / (m.dot(twist[:3], twist[:3]) + m.TINY)
    )
    move = _solver(J[:3], damping + length * minimum(far, 0.3 * length) * lost * lost * lost)
    speeds = m.plus(drift, move(m.minus(twist[:3], m.times(J[:3], drift))))
    free = [m.minus(row, move(m.times(J[:3], row))) for row in J[3:]]
    turn = _solver(free, 0.3 * angle + 0.003)(m.minus(twist[3:], m.times(J[3:], speeds)))
    return m.plus(speeds, m.minus(turn, move(m.times(J[:3], turn))))


@cache
def _chase(nv: int, index: tuple[int, ...]) -> Callable[..., Any]:
    n = len(index)

    def rule(*inputs: Vector) -> Vector:
        q, v, pose, flat, bias, goal, posture, limits, constants = inputs
        speed, acceleration, length, quick = constants
        J, twist = m.block(flat, nv, range(6), index), []
        way = m.minus(goal[:3], position_of(pose))
        turn = turn_between(rotation_of(pose), rotation_of_quaternion(goal[3:]))
        for error, unit in ((way, 1.0), (turn, _RADIANS_PER_METRE)):
            size = m.norm(error) + m.TINY
            twist += m.scaled(
                error, approach(size, speed * unit, acceleration * unit, quick) / size
            )
        # While the tool moves, the elbow returns to where it began instead of wandering.
        drift = m.scaled(m.minus(posture, q), m.norm(twist[:3]) / length)

        far = m.norm(way)

        # A joint that its limit holds back leaves its work to the others.
        first, ranges = _joint_speeds(J, twist, drift, length, far), speed_range(q, limits)
        tops, weights = limits[2 * n : 3 * n], []
        for x, top, (low, high) in zip(first, tops, ranges, strict=True):
            usable = clamp(x, -top, top)
            weights.append((abs(clamp(usable, low, high)) + 1e-3) / (abs(usable) + 1e-3))
        second = _joint_speeds([m.entrywise(row, weights) for row in J], twist, drift, length, far)
        speeds, pace = m.entrywise(weights, second), 1.0

        # One pace for all keeps the direction, and lets each joint brake in time for the goal.
        time_left = (far + m.norm(turn) / _RADIANS_PER_METRE) / (
            m.norm(twist[:3]) + m.norm(twist[3:]) / _RADIANS_PER_METRE + m.TINY
        )
        # Or for a singularity, which is the nearer the less the tool moves for what the joints do.
        moved = m.times(J, speeds)
        gearing = (m.norm(moved[:3]) + m.norm(moved[3:]) / _RADIANS_PER_METRE) / length
        clear = _CLEARANCE * gearing / (m.norm(speeds) + m.TINY)
        for x, top, braking in zip(speeds, tops, limits[3 * n :], strict=True):
            allowed = approach(minimum(abs(x) * time_left, clear), top, braking, quick)
            pace = minimum(pace, (allowed + 1e-9) / (abs(x) + 1e-9))
        pace = minimum(pace, speed / (m.norm(moved[:3]) + m.TINY))
        wanted = m.scaled(m.minus(m.scaled(speeds, pace), v), SPEED_GAIN * quick)
        room = maximum(acceleration - m.norm(bias[:3]), 0.25 * acceleration)
        return m.scaled(wanted, room / maximum(room, m.norm(m.times(J[:3], wanted))))

    sizes = {"q": n, "v": n, "pose": 16, "J": 6 * nv, "bias": 6, "goal": 7, "posture": n}
    return compile_kernel(rule, {**sizes, "limits": 4 * n, "constants": 4})


def _base_frame(robot: ControlledRobot, frame: str) -> Pose:
    """Return the pose of a link that is fixed to the base."""
    frames = tree_of(robot.model).frames
    fixed = [name for name, each in frames.items() if each.body == WORLD]
    if frame not in fixed:
        why = "moves with" if frame in frames else "is not a link of"
        raise Refusal(
            f"frame '{frame}' {why} robot '{robot.model.name}', and a pose target's frame must be "
            f"fixed to its base. {did_you_mean('' if frame in frames else frame, fixed)}"
        )
    return frames[frame].X_BF


class PoseTarget(Target):
    """A position and an xyzw quaternion, in the root link's frame or in one fixed to it."""

    def __init__(
        self,
        robot: ControlledRobot,
        position: Sequence[float],
        quaternion: Sequence[float],
        frame: str = "",
    ) -> None:
        super().__init__(robot)
        X_WF = _base_frame(robot, frame or robot.model.root)
        if not abs((size := math.hypot(*quaternion)) - 1) <= _LENGTH_TOLERANCE:
            raise Refusal(
                f"the quaternion ({', '.join(f'{x:.4g}' for x in quaternion)}) is not a rotation: "
                f"its length is {size:.4g}, not 1"
            )
        self._tool = moving_tool(robot)
        length = reach(robot, link_frame(robot.model, self._tool).body)
        if not math.hypot(*position) <= _FARTHEST * max(length, 1.0):
            raise Refusal(
                f"the position ({', '.join(f'{x:.4g}' for x in position)}) is nowhere near the "
                "robot: give it in metres"
            )
        box, s = workspace(robot), robot.settings
        place = np.clip(np.dot(X_WF.rotation, position) + X_WF.translation, box[:3], box[3:])
        rotation = Mat3.of(X_WF.rotation) @ rotation_of_quaternion(quaternion)
        self._goal = np.append(place, quaternion_of(rotation))
        self._constants = np.array(
            [s.stream_tool_speed, s.stream_tool_acceleration, length, *self.pace]
        )
        self._chase = _chase(robot.model.nv, tuple(robot.joints.index.tolist()))
        dynamics, q = robot.dynamics.featherstone, robot.model.neutral()
        # Whatever compiles does so now.
        dynamics.frame_pose(q, self._tool)
        dynamics.frame_bias_acceleration(q, q, self._tool)

    def continues(self, other: Target) -> bool:
        return isinstance(other, PoseTarget) and other._tool == self._tool

    def goals(self, now: Snapshot, before: Stream | None) -> tuple[Array, Array]:
        # The kinematics of the chase are cross-checked here, once for each target.
        checked, spread = self.robot.dynamics.checked, self.robot.joints.spread
        q = spread(now.reference.q, now.q)
        pose = checked("frame_pose", q, self._tool).ravel().tolist()
        checked("frame_jacobian", q, self._tool)
        checked("frame_bias_acceleration", q, spread(now.reference.v), self._tool)
        here = position_of(pose) + quaternion_of(rotation_of(pose))
        start, final = before.goal if before else np.array(here), self._goal.copy()
        if start[3:].dot(final[3:]) < 0:
            final[3:] *= -1
        return start, final

    def lag(self, stream: Stream, rate: Array) -> float:
        # A quaternion changes at half the rate of turning.
        speeds = np.array([math.hypot(*rate[:3]), 2 * math.hypot(*rate[3:]) / _RADIANS_PER_METRE])
        return lag(speeds, self._constants[1:2], float(self.pace[0]))

    def acceleration(self, stream: Stream, goal: Array) -> Array:
        dynamics, spread = self.robot.dynamics.featherstone, self.robot.joints.spread
        name, (q, v, _) = self._tool, stream.reference
        whole = spread(q, stream.others)
        wanted: Array = self._chase(
            q,
            v,
            dynamics.frame_pose(whole, name).ravel(),
            dynamics.frame_jacobian(whole, name).ravel(),
            dynamics.frame_bias_acceleration(whole, spread(v), name),
            goal,
            stream.posture,
            stream.limits,
            self._constants,
        )
        return wanted
