"""The efforts along a motion, term by term: tau = M(q) a + C(q, v) v + g(q) + friction(v)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import Kernel
from robot_dynamics.compiler.scalar import select
from robot_dynamics.featherstone.mechanism import mechanism_of
from robot_dynamics.featherstone.regrouping import regrouped
from robot_dynamics.featherstone.rnea import rnea
from robot_dynamics.featherstone.vectors import Vec3
from robot_dynamics.model.model import Model, carrying
from robot_dynamics.trajectory.cycles.cycle import phases
from robot_dynamics.trajectory.sampled import SampledTrajectory

TERMS = ("inertial", "coriolis", "gravity", "friction", "total")
INERTIAL, CORIOLIS, GRAVITY, FRICTION, TOTAL = range(len(TERMS))
AT_REST = 1e-9
"""Below this speed a joint stands still but for rounding, and friction has no direction."""


def traceable_terms(model: Model) -> Callable[[Any, Any, Any], list[Any]]:
    """Return a function of q, v and a, as lists of scalars, that gives each joint's TERMS."""
    mechanism, rest = regrouped(mechanism_of(model)), [0.0] * model.nv
    weightless = replace(mechanism, gravity=Vec3())
    coefficients = list(zip(model.friction.tolist(), model.damping.tolist(), strict=True))

    def terms(q: Any, v: Any, a: Any) -> list[Any]:
        inertial, coriolis = rnea(weightless, q, rest, a), rnea(weightless, q, v, rest)
        gravity = rnea(mechanism, q, rest, rest)
        friction = [
            viscous * speed + select(abs(speed) - AT_REST, select(speed, coulomb, -coulomb), 0.0)
            for speed, (coulomb, viscous) in zip(v, coefficients, strict=True)
        ]
        parts = [inertial, coriolis, gravity, friction]
        return [*parts, [sum(column) for column in zip(*parts, strict=True)]]

    return terms


@lru_cache(maxsize=8)
def effort_terms(model: Model) -> Kernel:
    """Return a function of q, v and a whose result is indexed by sample, TERMS and joint.

    One kernel for all the terms shares their kinematics, and writes its results once.
    """
    return Kernel(traceable_terms(model), {"q": model.nq, "v": model.nv, "a": model.nv})


def terms_along(model: Model, motion: SampledTrajectory) -> Array:
    """Return the `effort_terms` of a motion, with whatever it carries at each sample."""
    state = (motion.position, motion.velocity, motion.acceleration)
    parts = [
        effort_terms(carrying(model, payload))(*(x[rows] for x in state))
        for rows, payload in phases(motion)
    ]
    return np.asarray(parts[0] if len(parts) == 1 else np.concatenate(parts))
