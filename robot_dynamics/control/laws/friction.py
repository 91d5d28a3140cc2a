"""The model's joint friction, as a law feeds it forward."""

from __future__ import annotations

from robot_dynamics.compiler.scalar import Scalar, clamp


def friction(velocity: Scalar, coulomb: Scalar, viscous: Scalar, creep: float) -> Scalar:
    """Return coulomb sign(v) + viscous v, with the sign ramped over speeds below `creep`."""
    return coulomb * clamp(velocity / creep, -1.0, 1.0) + viscous * velocity
