"""The pull towards the reference posture, which Cartesian laws confine to the null space."""

from __future__ import annotations

import numpy as np

from robot_dynamics.control.core.gains import Gains
from robot_dynamics.control.core.robot import ControlledRobot

# A null space with no stiffness is still damped, as if it had this bandwidth.
_LEAST_BANDWIDTH = 2.0


def posture_gains(robot: ControlledRobot) -> Gains:
    """Return ω² and 2 ζ ω, of a_posture = ω² (q_ref - q) + 2 ζ ω (v_ref - v)."""
    omega = robot.joints.setting("posture_bandwidth", np.sqrt(robot.gains.stiffness))
    ratio = robot.joints.setting("damping_ratio")
    return Gains(omega**2, 2 * ratio * np.maximum(omega, _LEAST_BANDWIDTH))
