"""Gravity compensation: the arm floats in the hand."""

from __future__ import annotations

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.laws.friction import joint_friction
from robot_dynamics.control.laws.law import Law, Nothing

# Well above the noise of a measured velocity, whose sign would otherwise rattle the joint.
_CREEP = 0.02


class GravityCompensation(Law[Nothing]):
    """tau = g(q) - D v + share · friction(v)."""

    follows_reference = False

    def __init__(self, robot: ControlledRobot) -> None:
        self._damping = robot.joints.setting("float_damping")
        self._share = float(robot.settings.friction_compensation)

    def begin(self) -> Nothing:
        return Nothing()

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Nothing
    ) -> tuple[Array, Nothing]:
        joints, v = robot.joints, now.velocity
        gravity = joints.pick(dyn.checked("gravity_torque", now.q))
        cancelled = self._share * joint_friction(joints, v, gravity, _CREEP) + joints.offset
        return gravity - self._damping * now.shared_inertia * v + cancelled, memory
