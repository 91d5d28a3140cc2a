"""Operational-space control (Khatib, 1987): computed torque for the tool's pose."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.core.task_space import TaskSpace, pose_error
from robot_dynamics.control.core.tool import moving_tool
from robot_dynamics.control.laws.posture import posture_gains
from robot_dynamics.control.laws.tracking import Integral, TrackingLaw, feedforward

# Near a singularity the posture takes over early, or the elbow could be pushed through it.
_LOST = 0.25


class OperationalSpace(TrackingLaw):
    """tau = Jᵀ Λ (ẍ_ref + ω² e + 2 ζ ω ė - J̇ v) + Nᵀ M a_posture + C v + g + friction + integral.

    x_ref is the tool's pose at the joint reference, which is also the posture.
    """

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        self._tool, self._posture = moving_tool(robot), posture_gains(robot)
        self._kp, self._kd = map(np.min, robot.gains)

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Integral
    ) -> tuple[Array, Integral]:
        joints, tool, (q_ref, v_ref, a_ref) = robot.joints, self._tool, now.reference
        M = joints.block(dyn.checked("mass_matrix", now.q))
        pose = dyn.checked("frame_pose", now.q, tool)
        J = dyn.checked("frame_jacobian", now.q, tool)[:, joints.index]
        bias = dyn.checked("frame_bias_acceleration", now.q, now.v, tool)
        # The same kinematics have just been checked, at a state close by.
        wanted = (joints.spread(q_ref, now.q), joints.spread(v_ref, now.v))
        error = pose_error(pose, dyn.unchecked("frame_pose", wanted[0], tool))
        J_ref = dyn.unchecked("frame_jacobian", wanted[0], tool)[:, joints.index]
        bias_ref = dyn.unchecked("frame_bias_acceleration", *wanted, tool)

        space, (posture_kp, posture_kd) = TaskSpace(M, J, _LOST), self._posture
        spring = space.nearest(posture_kp * (q_ref - now.position), self._kp * error)
        task = J_ref @ a_ref + bias_ref - bias + self._kd * (J_ref @ v_ref - J @ now.velocity)
        others = space.nearest(a_ref + posture_kd * (v_ref - now.velocity), task)
        a = where(robot.feeds_back, spring + others, a_ref)
        effort = feedforward(robot, dyn, now, now.velocity, a)
        return self.with_integral(now, effort, M @ spring, memory)
