"""Joint friction along a motion."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.model.model import Model

_AT_REST = 1e-9
"""Below this speed a joint stands still but for rounding, and friction has no direction."""


def friction_torque(model: Model, v: Array) -> Array:
    """Return Fv v + Fc sign(v), the efforts that overcome the joints' friction."""
    return np.asarray(model.damping * v + model.friction * np.sign(v) * (np.abs(v) > _AT_REST))
