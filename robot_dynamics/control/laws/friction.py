"""The model's joint friction, as a law feeds it forward."""

from __future__ import annotations

from typing import Any

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import clip
from robot_dynamics.control.core.joints import Joints

CREEP = 0.002
"""The reference speed below which its friction fades out."""


def friction(velocity: Array, coulomb: Any, viscous: Any, creep: float = CREEP) -> Array:
    """Return coulomb sign(v) + viscous v, with the sign ramped over speeds below `creep`."""
    effort: Array = coulomb * clip(velocity / creep, -1.0, 1.0) + viscous * velocity
    return effort


def joint_friction(joints: Joints, velocity: Array, gravity: Array, creep: float = CREEP) -> Array:
    """Return the commanded joints' friction, (coulomb + μ |gravity|) sign(v) + viscous v."""
    coulomb = joints.coulomb + joints.load_friction * abs(gravity)
    return friction(velocity, coulomb, joints.viscous, creep)
