"""Operational-space control (Khatib, 1987): computed torque for the tool's pose."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import UNBOUNDED, clip, sqrt, where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.core.task_space import TaskSpace, pose_error
from robot_dynamics.control.core.tool import moving_tool
from robot_dynamics.control.laws.computed_torque import ComputedTorque
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.laws.posture import posture_gains
from robot_dynamics.control.laws.tracking import Integral, feedforward
from robot_dynamics.control.reference.wrench import Pressing

# Near a singularity the posture takes over early, or the elbow could be pushed through it.
_LOST = 0.25
# Keeping the tool's place while a load turns it far can swing the whole arm round. So from this
# angle to twice that, the posture takes over altogether, unless it was made softer than the task.
_FAR = 0.2


class Efforts(NamedTuple):
    """The law's memory."""

    integral: Integral
    built: Array
    """How much of a wrench target has been built up."""


class OperationalSpace(Law[Efforts]):
    """tau = Jᵀ Λ (ẍ_ref + ω² e + 2 ζ ω ė - J̇ v) + Nᵀ M a_posture + C v + g + friction + integral.

    x_ref is the tool's pose at the joint reference, which is also the posture. Along the axes of a
    wrench target w the reference drops out, and Jᵀ w is added.
    """

    def __init__(self, robot: ControlledRobot) -> None:
        self._joint_law = ComputedTorque(robot)
        self._tool, self._posture = moving_tool(robot), posture_gains(robot)
        self._pressing = Pressing(robot)
        self._kp, self._kd = map(np.min, robot.gains)
        soft = self._posture.stiffness.min() < 0.99 * self._kp
        self._far = UNBOUNDED if soft else _FAR

    def begin(self) -> Efforts:
        return Efforts(self._joint_law.begin(), np.zeros(6))

    def published(self, memory: Efforts) -> dict[str, Array]:
        return self._joint_law.published(memory.integral)

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Efforts
    ) -> tuple[Array, Efforts]:
        joints, tool, (q_ref, v_ref, a_ref) = robot.joints, self._tool, now.reference
        M = joints.block(dyn.checked("mass_matrix", now.q))
        pose = dyn.checked("frame_pose", now.q, tool)
        J = dyn.checked("frame_jacobian", now.q, tool)[:, joints.index]
        bias = dyn.checked("frame_bias_acceleration", now.q, now.v, tool)
        # The same kinematics have just been checked, at a state close by.
        wanted = (joints.spread(q_ref, now.q), joints.spread(v_ref, now.v))
        target = dyn.unchecked("frame_pose", wanted[0], tool)
        J_ref = dyn.unchecked("frame_jacobian", wanted[0], tool)[:, joints.index]
        bias_ref = dyn.unchecked("frame_bias_acceleration", *wanted, tool)

        error, twist = pose_error(pose, target), J @ now.velocity
        space, axes = TaskSpace(M, J, _LOST), self._pressing.axes(target)
        wrench, others, built = self._pressing.step(now, space, axes, error, twist, memory.built)

        posture_kp, posture_kd = self._posture
        turn = (others @ error)[3:]
        share = clip(2 - sqrt(turn @ turn) / self._far, 0.0, 1.0)

        def blended(posture: Array, task: Array) -> Array:
            return np.asarray(posture + share * (space.nearest(posture, task) - posture))

        spring = blended(posture_kp * (q_ref - now.position), self._kp * (others @ error))
        task = others @ (J_ref @ (a_ref + self._kd * v_ref) + bias_ref) - bias - self._kd * twist
        rest = blended(a_ref + posture_kd * (v_ref - now.velocity), task)
        a = where(robot.feeds_back, spring + rest, a_ref)
        # Through the tool's inertia, the feedback of the other axes would press too.
        stray = (
            space.wrench(J @ spring + self._kd * others @ (J_ref @ v_ref - twist))
            @ (np.eye(6) - others)
            @ J
        )
        effort = feedforward(robot, dyn, now, now.velocity, a) + wrench @ J - stray
        pull = M @ spring - space.wrench(J @ spring) @ (np.eye(6) - others) @ J
        effort, integral = self._joint_law.with_integral(now, effort, pull, memory.integral)
        return effort, Efforts(integral, built)
