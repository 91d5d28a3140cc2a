"""Seeded random states of a robot."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.model.model import Model, tree_of


def random_states(model: Model, count: int, seed: int = 0) -> tuple[Array, Array, Array]:
    """Return `count` rows of q, v and a.

    Positions are inside the limits and within π of the neutral pose; quaternions have length 1.
    """
    random = np.random.default_rng(seed)
    low, high = model.neutral() - np.pi, model.neutral() + np.pi
    limited = [model.q_index(name) for name in model.joint_names]
    low[limited] = np.maximum(low[limited], model.lower_limits)
    high[limited] = np.minimum(high[limited], model.upper_limits)
    q = random.uniform(low, high, (count, model.nq))
    for body in tree_of(model).bodies:
        if body.kind == "floating":
            quaternions = random.normal(size=(count, 4))
            quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
            q[:, body.q_index + 3 : body.q_index + 7] = quaternions
    v, a = random.uniform(-2, 2, (2, count, model.nv))
    return q, v, a
