"""Cartesian impedance: the tool is on a spring to its reference pose."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import linalg as m
from robot_dynamics.compiler.eigen import eigen
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import Scalar, clamp, maximum, minimum, select, sqrt
from robot_dynamics.compiler.vectorize import UNBOUNDED
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.core.task_space import TaskSpace, position_of, rotation_of, turn_between
from robot_dynamics.control.core.tool import Tool, workspace
from robot_dynamics.control.laws.impedance import (
    ImpedanceLaw,
    Ramp,
    spring_and_damper,
    stiffness_along,
)
from robot_dynamics.control.laws.posture import posture_gains
from robot_dynamics.featherstone.factorisation import factorise, unit_vectors
from robot_dynamics.featherstone.mechanism import Matrix, Vector

# An unset stiffness is this many N/m or N m/rad, less wherever the arm is too light for that.
_STIFFEST = (2000.0, 100.0)
# Small, as the posture's share of a direction adds to the stiffness along it.
_LOST = 0.06
# The frequency of the workspace's walls, and of an unset spring beside a given one, as shares of
# the highest that is stable.
_WALL, _BESIDE = 0.6, 0.5
_OPEN = np.repeat([-UNBOUNDED, UNBOUNDED], 3)


class Spring(NamedTuple):
    """The law's memory."""

    ramp: Ramp
    """Of six stiffnesses, the linear and angular 1 / ω² of a spring in series, and the top ω."""
    walls: Array
    """The workspace, widened for a tool that was found outside until it has come back."""
    stiffness: Array
    wrench: Array
    squares: Array
    """Each mode's ω², as asked for."""


def _root(axes: Matrix, stiffness: Vector, series: Scalar, mobility: Matrix) -> Matrix:
    """Return Sᵀ, with S Sᵀ = (K⁻¹ + series · mobility)⁻¹ for a K that is diagonal in `axes`."""
    rows = [m.scaled(axis, sqrt(k)) for axis, k in zip(axes, stiffness, strict=True)]
    coupled = m.symmetric_product([m.scaled(m.times(mobility, r), series) for r in rows], rows)
    factors = factorise(m.plus_diagonal(coupled, [1, 1, 1]))
    for k in (2, 1):
        for j, entry in factors.L[k].items():
            rows[j] = m.minus(rows[j], m.scaled(rows[k], entry))
    return [m.scaled(row, sqrt(d)) for row, d in zip(rows, factors.inverse_D, strict=True)]


def _limited(wrench: Vector, linear: Scalar, angular: Scalar) -> list[Scalar]:
    return m.shortened(wrench[:3], linear) + m.shortened(wrench[3:], angular)


@cache
def _geometry(nv: int, index: tuple[int, ...], tool_axes: bool) -> Callable[..., Any]:
    """Return the kernel of all that comes before the modes are known."""

    def rule(*inputs: Vector) -> tuple[Any, ...]:
        M, pose, J, pose_ref, J_ref, ramped, walls, q, v, q_ref, v_ref, a_ref, *constants = inputs
        posture_kp, posture_kd, box, (distance, angle, omega) = constants
        space, x, R_ref = (
            TaskSpace(M, J, nv, index, _LOST),
            position_of(pose),
            rotation_of(pose_ref),
        )
        twist, A = m.times(space.J, v), space.mobility
        target, twist_ref = (
            position_of(pose_ref),
            m.times(m.block(J_ref, nv, range(6), index), v_ref),
        )
        low = [minimum(box[i], maximum(walls[i], x[i])) for i in range(3)]
        high = [maximum(box[3 + i], minimum(walls[3 + i], x[i])) for i in range(3)]
        push = []
        for i in range(3):
            inside = clamp(target[i], low[i], high[i])
            twist_ref[i] = select(maximum(low[i] - target[i], target[i] - high[i]), 0, twist_ref[i])
            target[i] = inside
            # Looking ahead makes the wall a damped spring that sets in with no step.
            ahead = x[i] + twist[i] * 2 / omega
            beyond = ahead - clamp(ahead, low[i], high[i])
            push.append(-beyond * omega * omega / 2 / (A[i][i] + space.floor[i]))
        error = m.minus(target, x) + turn_between(rotation_of(pose), R_ref)

        axes = [list(axis) for axis in R_ref.T] if tool_axes else unit_vectors(3)
        linear = _root(axes, ramped[:3], ramped[6], [row[:3] for row in A[:3]])
        angular = _root(axes, ramped[3:6], ramped[7], [row[3:] for row in A[3:]])
        root = [[*row, 0, 0, 0] for row in linear] + [[0, 0, 0, *row] for row in angular]
        along = [m.times(root, [*axis, 0, 0, 0]) for axis in axes]
        along += [m.times(root, [0, 0, 0, *axis]) for axis in axes]

        posture = m.entrywise(posture_kp, m.minus(q_ref, q))
        posture = m.plus(posture, m.entrywise(posture_kd, m.minus(v_ref, v)))
        return (
            [x for row in m.symmetric_product([m.times(A, r) for r in root], root) for x in row],
            [entry for row in root for entry in row],
            m.times(root, _limited(error, distance, angle)),
            m.times(root, m.minus(twist_ref, twist)),
            push,
            [entry for row in along for entry in row],
            m.plus(a_ref, space.nearest(posture, [0] * 6)),
            low + high,
        )

    sizes = {"M": nv * nv, "pose": 16, "J": 6 * nv, "pose_ref": 16, "J_ref": 6 * nv}
    sizes |= {"ramped": 9, "walls": 6}
    sizes |= dict.fromkeys(("q", "v", "q_ref", "v_ref", "a_ref", "kp", "kd"), len(index))
    return compile_kernel(rule, {**sizes, "box": 6, "constants": 3})


@cache
def _wrench() -> Callable[..., Any]:
    def rule(*inputs: Vector) -> tuple[Vector, Vector, Vector]:
        matrix, root, error, rate, push, axes, ramped, (ratio, force, torque) = inputs
        squares, U = eigen(m.square(matrix, 6))
        shapes = [entry for row in U for entry in row]
        S, fastest = m.transposed(m.square(root, 6)), ramped[8]
        spring, damper = spring_and_damper(squares, shapes, error, rate, fastest, ratio)
        # The spring is limited first, or one beyond the limit would drown the damper.
        wrench = m.plus(_limited(m.times(S, spring), force, torque), m.times(S, damper))
        stiffness = [stiffness_along(squares, shapes, axis, fastest) for axis in m.square(axes, 6)]
        return _limited(m.plus(wrench, [*push, 0, 0, 0]), force, torque), stiffness, squares

    sizes = {"matrix": 36, "root": 36, "error": 6, "rate": 6, "push": 3}
    return compile_kernel(rule, {**sizes, "axes": 36, "ramped": 9, "constants": 3})


class CartesianImpedance(ImpedanceLaw[Spring]):
    """tau = M a_ref + C(q, v_ref) v_ref + g + friction(v_ref) + Jᵀ (K e + D(q) ė) + Nᵀ M a_posture.

    The spring needs no inverse of J, and the dynamically consistent N keeps the posture from
    adding any force at the tool.
    """

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        s, self._tool = robot.settings, Tool(robot)
        stiffnesses = (s.linear_stiffness, s.angular_stiffness)
        self._given = any(each is not None for each in stiffnesses)
        self._goal = np.append(np.zeros(8), self.fastest if self._given else self.bandwidth)
        for k, given in enumerate(stiffnesses):
            self._goal[3 * k : 3 * k + 3] = _STIFFEST[k] if given is None else given
            if self._given and given is None:
                self._goal[6 + k] = (_BESIDE * self.fastest) ** -2
        reach = np.array([s.max_target_distance, s.max_target_angle, _WALL * self.fastest])
        self._constants = (*posture_gains(robot), workspace(robot), reach)
        self._limits = np.array([self.ratio, s.max_force, s.max_torque])
        index = tuple(robot.joints.index.tolist())
        self._geometry = _geometry(robot.model.nv, index, s.stiffness_axes == "tool")
        self._wrench = _wrench()

    def begin(self, tick: Tick) -> Spring:
        return Spring(Ramp.at(self._goal), _OPEN, self._goal[:6], np.zeros(6), np.zeros(6))

    def step(self, tick: Tick, memory: Spring) -> tuple[Array, Spring]:
        tool, name, joints = self._tool, self._tool.name, self.robot.joints
        ramp = memory.ramp.towards(self._goal, tick.dt / self.robot.settings.stiffness_ramp_time)
        q_ref, J = joints.spread(tick.reference.q, tick.q), tool.jacobian(tick.q, name)
        *deflection, acceleration, walls = self._geometry(
            self.mass_matrix(tick.q).ravel(),
            tool.pose(tick.q, name).ravel(),
            J.ravel(),
            tool.unchecked.frame_pose(q_ref, name).ravel(),
            tool.unchecked.frame_jacobian(q_ref, name).ravel(),
            ramp.value,
            memory.walls,
            tick.position,
            tick.velocity,
            *tick.reference,
            *self._constants,
        )
        wrench, stiffness, squares = self._wrench(*deflection, ramp.value, self._limits)
        effort = self.feedforward(tick, joints.spread(tick.reference.v, tick.v), acceleration)
        effort = effort + joints.pick(wrench.dot(J))
        return effort, Spring(ramp, walls, stiffness, wrench, squares)

    def published(self, memory: Spring) -> dict[str, Array]:
        return {"stiffness": memory.stiffness, "spring_wrench": memory.wrench}

    def warning(self, memory: Spring) -> str:
        names = "'linear_stiffness' or 'angular_stiffness'"
        arrived = self._given and memory.ramp.progress >= 1
        return self.softening(memory.squares.max(), names) if arrived else ""
