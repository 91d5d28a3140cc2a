"""What holds the arm in a fault."""

from __future__ import annotations

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.findings import first
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.laws.law import Law, Nothing
from robot_dynamics.control.laws.pd_feedforward import JointPd
from robot_dynamics.control.laws.tracking import feedforward


class FaultHold(Law[Nothing]):
    """tau = feed-forward + Kp e + Kd ė, which still works when the model is what failed."""

    def __init__(self, robot: ControlledRobot) -> None:
        self._pd = JointPd(robot)

    def begin(self) -> Nothing:
        return Nothing()

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Nothing
    ) -> tuple[Array, Nothing]:
        model = feedforward(robot, dyn, now, now.reference.v, now.reference.a)
        spring, damper = self._pd.efforts(robot, now)
        return where(first(*dyn.findings[-1:]).code, now.gravity, model) + spring + damper, memory
