"""One step of the classical fourth-order Runge-Kutta method, for x = (q, v) and x' = f(x).

k₁ = f(x),   k₂ = f(x + h k₁/2),   k₃ = f(x + h k₂/2),   k₄ = f(x + h k₃)
x⁺ = x + h (k₁ + 2 k₂ + 2 k₃ + k₄) / 6
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.featherstone.configuration import configuration_rate, normalised
from robot_dynamics.featherstone.mechanism import Mechanism, Vector, skeleton_of
from robot_dynamics.model.model import Model

# Each stage's weight in the sum, and how far the next stage reaches, in steps.
_TABLEAU = ((1 / 6, 1 / 2), (1 / 3, 1 / 2), (1 / 3, 1), (1 / 6, 0))


def _stage(skeleton: Mechanism, *arguments: Vector) -> Any:
    q0, v0, q, v, a, total, (weight, reach) = arguments
    start, rate, nq = [*q0, *v0], [*configuration_rate(skeleton, q, v), *a], skeleton.nq
    ahead = [x + reach * k for x, k in zip(start, rate, strict=True)]
    total = [x + weight * k for x, k in zip(total, rate, strict=True)]
    end = [x + change for x, change in zip(start, total, strict=True)]
    return ahead[:nq], ahead[nq:], total, normalised(skeleton, end[:nq]), end[nq:]


@lru_cache(maxsize=32)
def _stage_kernel(skeleton: Mechanism) -> Any:
    nq, nv = skeleton.nq, skeleton.nv
    sizes = {"q0": nq, "v0": nv, "q": nq, "v": nv, "a": nv, "total": nq + nv, "factors": 2}
    return compile_kernel(partial(_stage, skeleton), sizes)


def runge_kutta(
    mechanism: Mechanism,
    q0: Vector,
    v0: Vector,
    a: Vector,
    acceleration: Callable[[Vector, Vector], Vector],
    h: Any,
) -> tuple[Vector, Vector]:
    """Return the state h after (q0, v0), whose acceleration is `a`, over any scalar."""
    q, v, total = q0, v0, [0.0] * (mechanism.nq + mechanism.nv)
    for number, (weight, reach) in enumerate(_TABLEAU):
        a = acceleration(q, v) if number else a
        q, v, total, q1, v1 = _stage(mechanism, q0, v0, q, v, a, total, (h * weight, h * reach))
    return q1, v1


class RungeKutta:
    """One small kernel between the stages, so that a large robot's dynamics compile only once."""

    def __init__(self, model: Model) -> None:
        self._stage = _stage_kernel(skeleton_of(model))
        self._nothing = np.zeros(model.nq + model.nv)
        self._tableaus: dict[float, list[Array]] = {}

    def step(
        self, dynamics: Dynamics, q0: Array, v0: Array, a: Array, tau: Array, h: float
    ) -> tuple[Array, Array]:
        """Return the state h after (q0, v0), where the acceleration under `tau` is `a`."""
        if h not in self._tableaus:
            self._tableaus[h] = list(h * np.array(_TABLEAU))
        first, *others = self._tableaus[h]
        q, v, total, q1, v1 = self._stage(q0, v0, q0, v0, a, self._nothing, first)
        for factors in others:
            a = dynamics.forward_dynamics(q, v, tau)
            q, v, total, q1, v1 = self._stage(q0, v0, q, v, a, total, factors)
        return q1, v1
