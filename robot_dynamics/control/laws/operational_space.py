"""Operational-space control (Khatib, 1987): computed torque for the tool's pose."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import linalg as m
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.core.task_space import TaskSpace, position_of, rotation_of, turn_between
from robot_dynamics.control.core.tool import Tool
from robot_dynamics.control.laws.posture import posture_gains
from robot_dynamics.control.laws.tracking import TrackingLaw
from robot_dynamics.featherstone.mechanism import Vector

# Near a singularity the posture takes over early, or the elbow could be pushed through it.
_LOST = 0.25


@cache
def _accelerations(nv: int, index: tuple[int, ...]) -> Callable[..., Any]:
    """Return the kernel of the joints' acceleration, and of the effort of its springs alone."""

    def rule(*inputs: Vector) -> tuple[Vector, Vector]:
        M, pose, J, bias, pose_ref, J_ref, bias_ref, *rest = inputs
        q, v, q_ref, v_ref, a_ref, posture_kp, posture_kd, (kp, kd) = rest
        space, J_wanted = TaskSpace(M, J, nv, index, _LOST), m.block(J_ref, nv, range(6), index)
        error = m.minus(position_of(pose_ref), position_of(pose))
        error += turn_between(rotation_of(pose), rotation_of(pose_ref))
        spring = space.nearest(m.entrywise(posture_kp, m.minus(q_ref, q)), m.scaled(error, kp))
        rate = m.minus(m.times(J_wanted, v_ref), m.times(space.J, v))
        task = m.plus(m.times(J_wanted, a_ref), m.minus(bias_ref, bias))
        posture = m.plus(a_ref, m.entrywise(posture_kd, m.minus(v_ref, v)))
        others = space.nearest(posture, m.plus(task, m.scaled(rate, kd)))
        return m.plus(spring, others), m.times(m.block(M, nv, index, index), spring)

    sizes = {"M": nv * nv, "pose": 16, "J": 6 * nv, "bias": 6}
    sizes |= {"pose_ref": 16, "J_ref": 6 * nv, "bias_ref": 6}
    sizes |= dict.fromkeys(("q", "v", "q_ref", "v_ref", "a_ref", "kp", "kd"), len(index))
    return compile_kernel(rule, {**sizes, "gains": 2})


class OperationalSpace(TrackingLaw):
    """tau = Jᵀ Λ (ẍ_ref + ω² e + 2 ζ ω ė - J̇ v) + Nᵀ M a_posture + C v + g + friction + integral.

    x_ref is the tool's pose at the joint reference, which is also the posture.
    """

    checks_gravity = True

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        self._tool = Tool(robot)
        self._mass_matrix = robot.dynamics.checked("mass_matrix", robot.model.neutral())
        gains = np.array([robot.gains.stiffness.min(), robot.gains.damping.min()])
        self._gains = (*posture_gains(robot), gains)
        self._accelerations = _accelerations(robot.model.nv, tuple(robot.joints.index.tolist()))

    def step(self, tick: Tick, memory: Array) -> tuple[Array, Array]:
        reference, spread = tick.reference, self.robot.joints.spread
        if not self.feeds_back:
            return self.feedforward(tick, tick.v, reference.a), memory
        tool, name, q, v = self._tool, self._tool.name, tick.q, tick.v
        q_ref, v_ref = spread(reference.q, q), spread(reference.v, v)
        acceleration, spring = self._accelerations(
            self._mass_matrix(tick.q).ravel(),
            tool.pose(q, name).ravel(),
            tool.jacobian(q, name).ravel(),
            tool.bias(q, v, name),
            tool.unchecked.frame_pose(q_ref, name).ravel(),
            tool.unchecked.frame_jacobian(q_ref, name).ravel(),
            tool.unchecked.frame_bias_acceleration(q_ref, v_ref, name),
            tick.position,
            tick.velocity,
            *reference,
            *self._gains,
        )
        effort = self.feedforward(tick, tick.v, acceleration)
        if not self.integrates:
            return effort, self.no_effort
        memory = self.integrated(tick, memory, spring)
        return effort + memory, memory
