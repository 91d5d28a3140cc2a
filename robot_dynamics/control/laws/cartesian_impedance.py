"""Cartesian impedance: the tool is on a spring to its reference pose."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import linalg as m
from robot_dynamics.compiler.eigen import eigen
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import clip, maximum, sqrt, where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.core.task_space import TaskSpace, pose_error
from robot_dynamics.control.core.tool import moving_tool, workspace
from robot_dynamics.control.laws.impedance import ImpedanceLaw, Ramp, modal_forces, stiffness_along
from robot_dynamics.control.laws.posture import posture_gains
from robot_dynamics.control.laws.tracking import feedforward
from robot_dynamics.control.reference.wrench import Pressing, block_diagonal
from robot_dynamics.control.safety.soft_limits import Walls
from robot_dynamics.featherstone.factorisation import factorise

# An unset stiffness is this many N/m or N m/rad, less wherever the arm is too light for that.
_STIFFEST = (2000.0, 100.0)
# Small, as the posture's share of a direction adds to the stiffness along it.
_LOST = 0.06
# The frequency of the workspace's walls, and of an unset spring beside a given one, as shares of
# the highest that is stable.
_WALL, _BESIDE = 0.6, 0.5


class Spring(NamedTuple):
    """The law's memory."""

    ramp: Ramp
    """Of six stiffnesses, the linear and angular 1 / ω² of a spring in series, and the top ω."""
    walls: Walls
    """The workspace, widened for a tool that was found outside until it has come back."""
    stiffness: Array
    wrench: Array
    squares: Array
    """Each mode's ω², as asked for."""
    built: Array
    """How much of a wrench target has been built up."""


def _root(axes: Array, stiffness: Array, series: Scalar, mobility: Array) -> Array:
    """Return Sᵀ, with S Sᵀ = (K⁻¹ + series · mobility)⁻¹ for a K that is diagonal in `axes`."""
    rows = axes * sqrt(stiffness)[:, None]
    coupled = m.symmetric_product((rows @ mobility * series).tolist(), rows.tolist())
    factors = factorise(m.plus_diagonal(coupled, [1, 1, 1]))
    for k in (2, 1):
        for j, entry in factors.L[k].items():
            rows[j] = rows[j] - rows[k] * entry
    return np.asarray(rows * sqrt(np.array(factors.inverse_D))[:, None])


def _within(wrench: Array, limits: Array) -> Array:
    """Return a wrench with its direction, and with its force and its moment inside the limits."""
    force, moment = m.norm(list(wrench[:3])), m.norm(list(wrench[3:]))
    return np.asarray(wrench / maximum(maximum(force / limits[0], moment / limits[1]), 1.0))


class CartesianImpedance(ImpedanceLaw[Spring]):
    """tau = M a_ref + C(q, v_ref) v_ref + g + friction(v_ref) + Jᵀ (K e + D(q) ė) + Nᵀ M a_posture.

    The spring needs no inverse of J, and the dynamically consistent N keeps the posture from
    adding any force at the tool. Along the axes of a wrench target, that takes the spring's place.
    """

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        s, self._tool = robot.settings, moving_tool(robot)
        stiffnesses = (s.linear_stiffness, s.angular_stiffness)
        self._given = float(any(each is not None for each in stiffnesses))
        self._goal = np.append(np.zeros(8), self.fastest if self._given else self.bandwidth)
        for k, given in enumerate(stiffnesses):
            self._goal[3 * k : 3 * k + 3] = _STIFFEST[k] if given is None else given
            if self._given and given is None:
                self._goal[6 + k] = (_BESIDE * self.fastest) ** -2
        self._posture, self._box = posture_gains(robot), Walls(*workspace(robot).reshape(2, 3))
        self._farthest = np.array([s.max_target_distance, s.max_target_angle], dtype=float)
        self._strongest = np.array([s.max_force, s.max_torque], dtype=float)
        self._pressing = Pressing(robot)

    def begin(self) -> Spring:
        return Spring(Ramp.at(self._goal), Walls.open(3), self._goal[:6], *np.zeros((3, 6)))

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Spring
    ) -> tuple[Array, Spring]:
        joints, tool, (q_ref, v_ref, a_ref) = robot.joints, self._tool, now.reference
        ramp = memory.ramp.towards(self._goal, now.dt / self.ramp_time)
        M = joints.block(dyn.checked("mass_matrix", now.q))
        pose = dyn.checked("frame_pose", now.q, tool)
        J = dyn.checked("frame_jacobian", now.q, tool)[:, joints.index]
        # The same kinematics have just been checked, at a state close by.
        wanted = joints.spread(q_ref, now.q)
        target = dyn.unchecked("frame_pose", wanted, tool)
        twist_ref = dyn.unchecked("frame_jacobian", wanted, tool)[:, joints.index] @ v_ref
        space, x, twist = TaskSpace(M, J, _LOST), pose[:3, 3], J @ now.velocity
        A = space.mobility

        low, high = walls = memory.walls.closing_on(x, self._box)
        twist_ref[:3] = where(maximum(low - target[:3, 3], target[:3, 3] - high), 0, twist_ref[:3])
        target[:3, 3] = clip(target[:3, 3], low, high)
        # Looking ahead makes the wall a damped spring that sets in with no step.
        omega = _WALL * self.fastest
        ahead = x + twist[:3] * 2 / omega
        push = (clip(ahead, low, high) - ahead) * omega**2 / 2 / (A.diagonal() + space.floor)[:3]

        axes, k, error = self._pressing.axes(target), ramp.value, pose_error(pose, target)
        pressing, others, built = self._pressing.step(now, space, axes, error, twist, memory.built)
        linear, angular = _root(axes, k[:3], k[6], A[:3, :3]), _root(axes, k[3:6], k[7], A[3:, 3:])
        root = block_diagonal(linear, angular)
        squares, shapes = map(np.array, eigen(m.symmetric_product(list(root @ A), list(root))))
        rate = root @ (others @ twist_ref - twist)
        # Limiting force and moment apart would undo the softening of a light mode, and whip it. So
        # what the offset and the turn each give is limited as a whole, and the damper never is.
        spring = np.append(m.shortened(list(push), self._strongest[0]), np.zeros(3))
        for half, farthest in zip((slice(3), slice(3, 6)), self._farthest, strict=True):
            pull = root[:, half] @ m.shortened(list((others @ error)[half]), farthest)
            modal, damper = modal_forces(squares, shapes, pull, rate, k[8], self.ratio)
            spring = spring + _within(modal @ root @ others, self._strongest)
        wrench = _within(spring, self._strongest) + damper @ root + pressing

        kp, kd = self._posture
        posture = kp * (q_ref - now.position) + kd * (v_ref - now.velocity)
        effort = feedforward(robot, dyn, now, v_ref, a_ref + space.nearest(posture, np.zeros(6)))
        stiffness = stiffness_along(squares, shapes, block_diagonal(axes, axes) @ root.T, k[8])
        return effort + wrench @ J, Spring(ramp, walls, stiffness, wrench, squares, built)

    def published(self, memory: Spring) -> dict[str, Array]:
        return {"stiffness": memory.stiffness, "spring_wrench": memory.wrench}

    def warning(self, memory: Spring) -> str:
        names = "'linear_stiffness' or 'angular_stiffness'"
        arrived = self._given and memory.ramp.progress >= 1
        return self.softening(memory.squares.max(), names) if arrived else ""
