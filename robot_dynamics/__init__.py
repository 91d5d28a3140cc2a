"""Rigid-body dynamics and cross-checked torque control for ROS 2."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from robot_dynamics.errors import RobotDynamicsError, RobotDynamicsWarning

if TYPE_CHECKING:
    from robot_dynamics.analysis.budget.report import budget_report
    from robot_dynamics.analysis.budget.torques import torque_budget
    from robot_dynamics.analysis.equations.derivation import equations
    from robot_dynamics.analysis.identification.excitation import exciting_trajectory
    from robot_dynamics.analysis.identification.identify import identify
    from robot_dynamics.arm.arm import Arm
    from robot_dynamics.control.controller import Controller
    from robot_dynamics.dynamics.cross_check import cross_check
    from robot_dynamics.dynamics.interface import Dynamics
    from robot_dynamics.model.denavit_hartenberg import DHLink, model_from_dh
    from robot_dynamics.model.inertia import Inertia
    from robot_dynamics.model.loading import load_model
    from robot_dynamics.model.model import Model
    from robot_dynamics.model.urdf.writer import to_urdf
    from robot_dynamics.simulation.hardware.imperfections import Imperfections, geared, realistic
    from robot_dynamics.simulation.physics.loops import ClosedLoops
    from robot_dynamics.simulation.plant import Plant
    from robot_dynamics.simulation.rollout import rollout
    from robot_dynamics.trajectory.files.read import read_trajectory
    from robot_dynamics.trajectory.files.write import write_trajectory
    from robot_dynamics.trajectory.moves import joint_move, line_move
    from robot_dynamics.trajectory.retiming.retime import retime
    from robot_dynamics.trajectory.sampled import SampledTrajectory

__version__ = "0.1.0"

# Loaded on first use, so that `import robot_dynamics` and `--help` stay instant.
_HOMES = {
    "Arm": "arm.arm",
    "ClosedLoops": "simulation.physics.loops",
    "Controller": "control.controller",
    "DHLink": "model.denavit_hartenberg",
    "Dynamics": "dynamics.interface",
    "Imperfections": "simulation.hardware.imperfections",
    "Inertia": "model.inertia",
    "Model": "model.model",
    "Plant": "simulation.plant",
    "SampledTrajectory": "trajectory.sampled",
    "budget_report": "analysis.budget.report",
    "cross_check": "dynamics.cross_check",
    "equations": "analysis.equations.derivation",
    "exciting_trajectory": "analysis.identification.excitation",
    "geared": "simulation.hardware.imperfections",
    "identify": "analysis.identification.identify",
    "joint_move": "trajectory.moves",
    "line_move": "trajectory.moves",
    "load_model": "model.loading",
    "model_from_dh": "model.denavit_hartenberg",
    "read_trajectory": "trajectory.files.read",
    "realistic": "simulation.hardware.imperfections",
    "retime": "trajectory.retiming.retime",
    "rollout": "simulation.rollout",
    "to_urdf": "model.urdf.writer",
    "torque_budget": "analysis.budget.torques",
    "write_trajectory": "trajectory.files.write",
}

__all__ = [
    "Arm",
    "ClosedLoops",
    "Controller",
    "DHLink",
    "Dynamics",
    "Imperfections",
    "Inertia",
    "Model",
    "Plant",
    "RobotDynamicsError",
    "RobotDynamicsWarning",
    "SampledTrajectory",
    "budget_report",
    "cross_check",
    "equations",
    "exciting_trajectory",
    "geared",
    "identify",
    "joint_move",
    "line_move",
    "load_model",
    "model_from_dh",
    "read_trajectory",
    "realistic",
    "retime",
    "rollout",
    "to_urdf",
    "torque_budget",
    "write_trajectory",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
