"""Deriving a robot's equations of motion."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import sympy

from robot_dynamics.analysis.equations.lagrange import lagrange
from robot_dynamics.analysis.equations.locking import with_locked_joints
from robot_dynamics.analysis.equations.newton_euler import closed_forms, newton_euler, shared_forms
from robot_dynamics.analysis.equations.parameters import GROUPS, mechanism_with, symbolic_parameters
from robot_dynamics.analysis.equations.result import Equations
from robot_dynamics.analysis.equations.series import Algebra, Series
from robot_dynamics.compiler.graph import OverBudget
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.model import Model, require_model, tree_of
from robot_dynamics.model.tool import tool_frame

METHODS = ("newton_euler", "lagrange")
_TERMS_PER_UNIT_OF_BUDGET = 5_000_000
_ROUNDING = 1e-14


def equations(
    model: Model,
    *,
    symbolic: bool | Collection[str] = False,
    joints: int | Sequence[str] | None = None,
    locked: Mapping[str, float] | None = None,
    method: str = "newton_euler",
    budget: float = 1.0,
) -> Equations:
    """Return M, C and g, with the kinetic and the potential energy.

    `symbolic` is True, or some of "masses", "lengths", "payload" and "gravity". `joints` keeps the
    first so many joints, or the named ones. The others stay at the neutral pose, or where `locked`
    puts them. `budget` scales the work spent on closed forms, which is a few seconds' worth at 1.
    Past it, the result is Newton-Euler's in shared subexpressions, whichever the `method`.
    """
    require_model(model, "equations")
    if method not in METHODS:
        raise InputError(f"there is no method '{method}'. {did_you_mean(method, METHODS)}")
    if not budget >= 0:
        raise InputError(f"budget must be 0 or more, not {budget}")
    if isinstance(symbolic, bool):
        symbolic = GROUPS if symbolic else ()
    else:
        symbolic = [symbolic] if isinstance(symbolic, str) else symbolic
        if "payload" in symbolic and not model.payload:
            model = model.with_payload(0.0, tool_frame(model, "a payload and its frame"))
    model, positions = with_locked_joints(model, joints, locked or {})
    parameters = symbolic_parameters(model, symbolic)
    n = model.nv
    q, v = (tuple(sympy.Symbol(f"{name}{i + 1}") for i in range(n)) for name in ("q", "dq"))
    symbols = [*q, *v, *(parameter.symbol for parameter in parameters)]

    program = newton_euler(model, parameters)
    algebra = Algebra(symbols, budget * _TERMS_PER_UNIT_OF_BUDGET)
    shared: list[tuple[Any, Any]] = []
    entries = None
    with suppress(OverBudget):
        if method == "lagrange":
            scalars = [algebra.series(parameter.symbol) for parameter in parameters]
            series = lagrange(algebra, mechanism_with(model, parameters, scalars), q, v)
        else:
            series = closed_forms(program, algebra)
        entries = _expressions(series, v)
    if entries is None:
        shared, entries = shared_forms(program, symbols)

    M, C = (sympy.ImmutableMatrix(n, n, entries[at : at + n * n]) for at in (0, n * n))
    g, (T, U) = sympy.ImmutableMatrix(entries[2 * n * n : -2]), entries[-2:]
    names = tree_of(model).velocity_names
    return Equations(
        model.name, names, positions, q, v, tuple(parameters), tuple(shared), M, C, g, T, U
    )


def _expressions(series: Sequence[Series], v: Sequence[Any]) -> list[Any]:
    for entry in series:
        entry.pay_for_expression()
    largest = max((abs(value) for entry in series for value in entry.terms.values()), default=0)
    return [entry.expression(_ROUNDING * largest, v) for entry in series]
