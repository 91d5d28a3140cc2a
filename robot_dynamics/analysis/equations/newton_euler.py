"""The equations of motion from our Newton-Euler, run on symbols.

The run leaves a straight-line program. Multiplying that out gives closed forms. Naming its
repeats gives shared subexpressions, whose size grows only with the square of the joints.
"""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import sympy

from robot_dynamics.analysis.equations.parameters import Parameter, mechanism_with
from robot_dynamics.analysis.equations.series import Algebra, Series
from robot_dynamics.compiler.graph import LEAVES, OverBudget
from robot_dynamics.compiler.program import Program, needed, operands, trace
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.errors import InputError
from robot_dynamics.featherstone.coriolis import coriolis_matrix
from robot_dynamics.featherstone.crba import crba
from robot_dynamics.featherstone.energy import kinetic_energy, potential_energy
from robot_dynamics.featherstone.mechanism import Vector
from robot_dynamics.featherstone.rnea import gravity_torque
from robot_dynamics.model.model import Model

_MAX_OPERATIONS = 200_000
_MAX_OPERATIONS_PER_LINE = 12


def newton_euler(model: Model, parameters: Sequence[Parameter]) -> Program:
    """Return the program from q, v and the parameters to M and C row by row, g, T and U.

    These are the terms of tau = M(q) a + C(q, v) v + g(q), and the kinetic and potential energy.
    """

    def terms(q: Vector, v: Vector, values: Vector) -> tuple[Scalar, ...]:
        robot = mechanism_with(model, parameters, values)
        matrices = crba(robot, q), coriolis_matrix(robot, q, v), gravity_torque(robot, q)
        return *matrices, kinetic_energy(robot, q, v), potential_energy(robot, q)

    inputs = {"q": model.nq, "v": model.nv, "parameters": len(parameters)}
    try:
        return trace(terms, inputs, _MAX_OPERATIONS)
    except OverBudget:
        raise InputError(
            f"the equations of all {model.nv} joints of robot '{model.name}' take over "
            f"{_MAX_OPERATIONS:,} operations. Keep fewer joints (--joints), or use codegen."
        ) from None


def _evaluate(
    program: Program,
    operations: Mapping[str, Callable[..., Any]],
    stored: Callable[[int, Any], Any] = lambda index, value: value,
) -> list[Any]:
    values: dict[int, Any] = {}

    def value(ref: int) -> Any:
        return operations["negate"](values[-ref]) if ref < 0 else values[ref]

    for index in needed(program.nodes, program.results):
        name, *given = program.nodes[index]
        if name in LEAVES:
            values[index] = operations[name](*given)
        else:
            operation = operations["multiply" if name == "scale" else name]
            values[index] = stored(index, operation(*map(value, given)))
    return [value(ref) for ref in program.results]


def closed_forms(program: Program, algebra: Algebra) -> list[Series]:
    """Return the program's results as series in the algebra's symbols, which are its inputs."""
    operations: dict[str, Callable[..., Any]] = {
        "constant": algebra.series,
        "input": lambda position: algebra.series(algebra.symbols[position]),
        "negate": operator.neg,
        "add": operator.add,
        "multiply": operator.mul,
        "sin": Series.sin,
        "cos": Series.cos,
    }
    return _evaluate(program, operations)


def _number(value: float) -> Any:
    return sympy.Integer(int(value)) if value.is_integer() else sympy.Float(value)


# SymPy's operators reason about every operand, which here would take ten times as long.
def _sum(a: Any, b: Any) -> Any:
    return sympy.Add(*sympy.Add.make_args(a), *sympy.Add.make_args(b), evaluate=False)


def _product(a: Any, b: Any) -> Any:
    factors = (*sympy.Mul.make_args(a), *sympy.Mul.make_args(b))
    scale = math.prod((float(x) for x in factors if x.is_Number), start=1.0)
    leading = [] if scale == 1 else [_number(scale)]
    return sympy.Mul(*leading, *(x for x in factors if not x.is_Number), evaluate=False)


def shared_forms(program: Program, symbols: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """Return the (name, expression) pairs to work out in order, and the results in those names."""
    uses = Counter(abs(ref) for ref in program.results)
    uses.update(abs(ref) for i in program.steps() for ref in operands(program.nodes[i]))
    shared: list[tuple[Any, Any]] = []
    sizes: Counter[int] = Counter()

    def stored(index: int, expression: Any) -> Any:
        size = 1 + sum(sizes[abs(ref)] for ref in operands(program.nodes[index]))
        if uses[index] == 1 and size < _MAX_OPERATIONS_PER_LINE:
            sizes[index] = size
            return expression
        shared.append((sympy.Symbol(f"x{len(shared) + 1}"), expression))
        return shared[-1][0]

    operations: dict[str, Callable[..., Any]] = {
        "constant": _number,
        "input": symbols.__getitem__,
        "negate": partial(_product, sympy.Integer(-1)),
        "add": _sum,
        "multiply": _product,
        "sin": sympy.sin,
        "cos": sympy.cos,
    }
    return shared, _evaluate(program, operations, stored)
