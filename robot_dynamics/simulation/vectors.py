"""Checking the vectors that users hand to the plant."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError


def finite_vector(values: ArrayLike, length: int, name: str) -> Array:
    """Return a copy of `length` finite numbers, or say what is wrong with them."""
    try:
        vector = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be {length} numbers, not {values!r}") from None
    if vector.shape != (length,):
        raise InputError(f"{name} must have shape ({length},), not {vector.shape}")
    if not math.isfinite(sum(vector.tolist())):
        raise InputError(f"{name} must be finite, not {vector.tolist()}")
    return vector
