"""All that the controller builds from a model and settings, ready to be swapped in at once."""

from __future__ import annotations

from robot_dynamics.control.core.checked_dynamics import CheckedDynamics
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.laws import MODES
from robot_dynamics.control.laws.dual_rate import DualRate
from robot_dynamics.control.laws.fault_hold import FaultHold
from robot_dynamics.control.safety.monitors import Monitors
from robot_dynamics.control.safety.output_stage import OutputStage
from robot_dynamics.control.safety.soft_limits import SoftLimits
from robot_dynamics.model.model import Model


class Setup:
    """Building one may compile, so it happens off the control loop."""

    def __init__(self, model: Model, settings: Settings, dynamics: CheckedDynamics) -> None:
        self.robot = robot = ControlledRobot(model, settings, dynamics)
        dual_rate = settings.mode == "computed_torque" and settings.model_rate
        self.law = DualRate(robot) if dual_rate else MODES[settings.mode_name](robot)
        self.hold = FaultHold(robot)
        self.soft_limits = SoftLimits(robot)
        self.monitors = Monitors(robot)
        self.output = OutputStage(robot)

    def changed(self, model: Model | None = None, settings: Settings | None = None) -> Setup:
        """Return the setup for the same robot with other inertias or other settings."""
        robot = self.robot
        dynamics = robot.dynamics.with_model(model) if model else robot.dynamics
        return Setup(model or robot.model, settings or robot.settings, dynamics)
