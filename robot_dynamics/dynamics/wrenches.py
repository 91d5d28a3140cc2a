"""External wrenches as joint efforts."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.arguments import checked
from robot_dynamics.dynamics.operations import Kinematics
from robot_dynamics.errors import InputError

Wrenches = Mapping[str, ArrayLike]


def with_wrench_efforts(
    dynamics: Kinematics, q: ArrayLike, tau: ArrayLike, wrenches: Wrenches, sign: float
) -> Array:
    """Return tau + sign Σ Jᵀ w. By virtual work, Jᵀ w is the effort that a wrench w exerts."""
    if not isinstance(wrenches, Mapping):
        raise InputError(
            "wrenches must map link names to wrenches: {'tool0': [0, 0, -10, 0, 0, 0]}"
        )
    model = dynamics.model
    inputs = [("q", model.nq), ("tau", model.nv), *((f"wrench on '{x}'", 6) for x in wrenches)]
    (q, efforts, *values), _ = checked(inputs, [q, tau, *wrenches.values()])
    for frame, wrench in zip(wrenches, values, strict=True):
        J = dynamics.frame_jacobian(q, frame)
        efforts = efforts + sign * (wrench[..., None, :] @ J)[..., 0, :]
    return np.asarray(efforts, dtype=np.float64)
