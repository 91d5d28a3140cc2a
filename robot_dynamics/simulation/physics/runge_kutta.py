"""One step of the classical fourth-order Runge-Kutta method, under a held effort."""

from __future__ import annotations

from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.featherstone.configuration import configuration_rate, normalised
from robot_dynamics.featherstone.mechanism import Vector, skeleton_of
from robot_dynamics.model.model import Model


class RungeKutta:
    """The arithmetic between the stages is one small kernel, called once for each.

    Fusing all four would save a few microseconds, and compile the dynamics four times over.
    """

    def __init__(self, model: Model) -> None:
        skeleton, nq, nv = skeleton_of(model), model.nq, model.nv

        def stage(*arguments: Vector) -> Any:
            q0, v0, q, v, a, total, (weight, reach) = arguments
            start, rate = [*q0, *v0], [*configuration_rate(skeleton, q, v), *a]
            ahead = [x + reach * k for x, k in zip(start, rate, strict=True)]
            total = [x + weight * k for x, k in zip(total, rate, strict=True)]
            end = [x + change for x, change in zip(start, total, strict=True)]
            return ahead[:nq], ahead[nq:], total, normalised(skeleton, end[:nq]), end[nq:]

        sizes = {"q0": nq, "v0": nv, "q": nq, "v": nv, "a": nv, "total": nq + nv, "factors": 2}
        self._stage = compile_kernel(stage, sizes)
        self._nothing = np.zeros(nq + nv)
        self._tableaus: dict[float, list[Array]] = {}

    def step(
        self, dynamics: Dynamics, q0: Array, v0: Array, a: Array, tau: Array, h: float
    ) -> tuple[Array, Array]:
        """Return the state h after (q0, v0), where the acceleration under `tau` is `a`."""
        if h not in self._tableaus:
            weights_and_reaches = [[1 / 6, 1 / 2], [1 / 3, 1 / 2], [1 / 3, 1], [1 / 6, 0]]
            self._tableaus[h] = list(h * np.array(weights_and_reaches))
        first, *others = self._tableaus[h]
        q, v, total, q1, v1 = self._stage(q0, v0, q0, v0, a, self._nothing, first)
        for factors in others:
            a = dynamics.forward_dynamics(q, v, tau)
            q, v, total, q1, v1 = self._stage(q0, v0, q, v, a, total, factors)
        return q1, v1
