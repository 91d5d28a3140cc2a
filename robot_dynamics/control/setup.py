"""All that the controller builds from a model and settings, ready to be swapped in at once."""

from __future__ import annotations

from robot_dynamics.control.checked_dynamics import CheckedDynamics
from robot_dynamics.control.laws import MODES
from robot_dynamics.control.laws.dual_rate import DualRate
from robot_dynamics.control.laws.fault_hold import FaultHold
from robot_dynamics.control.monitors import Monitors
from robot_dynamics.control.output_stage import OutputStage
from robot_dynamics.control.rig import Rig
from robot_dynamics.control.settings import Settings
from robot_dynamics.control.soft_limits import SoftLimits
from robot_dynamics.model.model import Model


class Setup:
    """Building one may compile, so it happens off the control loop."""

    def __init__(self, model: Model, settings: Settings, dynamics: CheckedDynamics) -> None:
        self.rig = rig = Rig(model, settings, dynamics)
        dual_rate = settings.mode == "computed_torque" and settings.model_rate
        self.law = DualRate(rig) if dual_rate else MODES[settings.mode](rig)
        self.hold = FaultHold(rig)
        self.soft_limits = SoftLimits(rig)
        self.monitors = Monitors(rig)
        self.output = OutputStage(rig)

    def changed(self, model: Model | None = None, settings: Settings | None = None) -> Setup:
        """Return the setup for the same robot with other inertias or other settings."""
        rig = self.rig
        dynamics = rig.dynamics.with_model(model) if model else rig.dynamics
        return Setup(model or rig.model, settings or rig.settings, dynamics)
