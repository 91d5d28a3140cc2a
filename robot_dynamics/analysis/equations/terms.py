"""The terms of a robot's equations of motion, as the printers read them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from robot_dynamics.analysis.equations.parameters import Parameter


@dataclass(frozen=True, repr=False)
class Terms:
    """tau = M(q) a + C(q, v) v + g(q), with the kinetic energy T and the potential energy U.

    All are SymPy objects in the symbols `q`, `v` and those of `parameters`. `shared` is empty for
    closed forms. Otherwise it holds (symbol, expression) pairs, to be worked out in order.
    """

    robot: str
    joints: tuple[str, ...]
    locked: dict[str, float]
    q: tuple[Any, ...]
    v: tuple[Any, ...]
    parameters: tuple[Parameter, ...]
    shared: tuple[tuple[Any, Any], ...]
    M: Any
    C: Any
    g: Any
    T: Any
    U: Any
