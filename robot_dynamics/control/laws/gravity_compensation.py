"""Gravity compensation: the arm floats in the hand."""

from __future__ import annotations

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import each_joint
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.laws.friction import friction
from robot_dynamics.control.laws.law import Law

# Well above the noise of a measured velocity, whose sign would otherwise rattle the joint.
_CREEP = 0.02


def _effort(
    gravity: Scalar, v: Scalar, inertia: Scalar, damping: Scalar, coulomb: Scalar, viscous: Scalar
) -> Scalar:
    return gravity - damping * inertia * v + friction(v, coulomb, viscous, _CREEP)


class GravityCompensation(Law[None]):
    """tau = g(q) - D v + share · friction(v)."""

    follows_reference = False

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        joints, share = robot.joints, robot.settings.friction_compensation
        damping = joints.setting("float_damping")
        self._constants = (damping, share * joints.coulomb, share * joints.viscous)
        self._effort = each_joint(_effort, joints.count)

    def begin(self, tick: Tick) -> None:
        return None

    def step(self, tick: Tick, memory: None) -> tuple[Array, None]:
        effort = self._effort(tick.gravity, tick.velocity, tick.shared_inertia, *self._constants)
        return effort, None
