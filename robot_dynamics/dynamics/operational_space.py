"""The inertia that a robot shows at a frame (Khatib, 1987)."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array

_SINGULAR = 1e-12  # of the greatest mobility: a direction with less is one that cannot move


def operational_space_inertia(J: Array, inverse_mass_matrix: Array) -> Array:
    """Return Λ = (J M⁻¹ Jᵀ)⁺, for one state or a batch."""
    mobility = J @ inverse_mass_matrix @ np.swapaxes(J, -1, -2)
    # One NaN would make the decomposition fail for every row.
    finite = np.isfinite(mobility).all(axis=(-2, -1), keepdims=True)
    inertia = np.linalg.pinv(np.where(finite, mobility, 0.0), _SINGULAR, hermitian=True)
    return np.where(finite, inertia, np.nan)
