"""The control laws, one to a file. `law.py` says what a law is."""

from typing import Any

from robot_dynamics.control.laws.adaptive.law import Adaptive
from robot_dynamics.control.laws.cartesian_impedance import CartesianImpedance
from robot_dynamics.control.laws.computed_torque import ComputedTorque
from robot_dynamics.control.laws.gravity_compensation import GravityCompensation
from robot_dynamics.control.laws.joint_impedance import JointImpedance
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.laws.operational_space import OperationalSpace
from robot_dynamics.control.laws.pd_feedforward import PdFeedforward

MODES: dict[str, type[Law[Any]]] = {
    "gravity_compensation": GravityCompensation,
    "computed_torque": ComputedTorque,
    "pd_feedforward": PdFeedforward,
    "adaptive": Adaptive,
    "operational_space": OperationalSpace,
    "joint_impedance": JointImpedance,
    "cartesian_impedance": CartesianImpedance,
}
