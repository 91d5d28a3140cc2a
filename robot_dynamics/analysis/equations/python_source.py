"""Equations as a Python module."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import Any

from robot_dynamics.analysis.equations.printing import TextPrinter, legend, remarks
from robot_dynamics.analysis.equations.terms import Terms

# Python's compiler recurses once for each term of a sum.
_MAX_TERMS = 200

_INVERSE_DYNAMICS = '''
def inverse_dynamics(q, v, a):
    """Return tau = M(q) a + C(q, v) v + g(q)."""
    return mass_matrix(q) @ a + coriolis_matrix(q, v) @ v + gravity_torque(q)
'''


class _PythonPrinter(TextPrinter):
    def _print_Float(self, number: Any) -> str:
        return repr(float(number))

    def _print_Add(self, total: Any, order: Any = None) -> str:
        if len(total.args) > _MAX_TERMS:
            return f"sum([{', '.join(map(self._print, total.args))}])"
        return str(super()._print_Add(total, order))


def _comment(text: str) -> str:
    """Return text that stays in its comment, whatever a name in it holds."""
    return "# " + "".join(c if c.isprintable() else " " for c in text)


def _steps(equations: Terms, results: Iterable[Any]) -> list[tuple[Any, Any]]:
    """Return the shared subexpressions that these results need."""
    wanted = set().union(*(result.free_symbols for result in results))
    steps = []
    for name, value in reversed(equations.shared):
        if name in wanted:
            wanted |= value.free_symbols
            steps.append((name, value))
    return steps[::-1]


def as_python(equations: Terms) -> str:
    """Return a module with a function for each term, and the parameters as constants."""
    show = _PythonPrinter(equations, 17).doprint
    meanings = dict(legend(equations))
    lines = ['"""Equations of motion: tau = M(q) a + C(q, v) v + g(q), in SI units."""', ""]
    lines += ["from math import cos, sin", "", "import numpy as np", ""]
    lines += [_comment(line) for text in remarks(equations) for line in textwrap.wrap(text, 98)]
    lines += [f"ROBOT = {equations.robot!a}", f"JOINTS = {list(equations.joints)!a}"]
    for parameter in equations.parameters:
        meaning = meanings[parameter.symbol].partition(" ")[2]
        lines.append(f"{parameter.symbol} = {parameter.value!r}  {_comment(meaning)}")

    def row(entries: Iterable[Any]) -> str:
        return f"[{', '.join(map(show, entries))}]"

    def array(items: Iterable[str]) -> str:
        return "\n".join(["np.array([", *(f"        {x}," for x in items), "    ], dtype=float)"])

    M, C, g, T, U = equations.M, equations.C, equations.g, equations.T, equations.U
    functions = [
        ("mass_matrix", "q", M, array(map(row, M.tolist()))),
        ("coriolis_matrix", "qv", C, array(map(row, C.tolist()))),
        ("gravity_torque", "q", g, array(map(show, g))),
        ("kinetic_energy", "qv", [T], show(T)),
        ("potential_energy", "q", [U], show(U)),
    ]
    for name, arguments, results, returned in functions:
        lines += ["", "", f"def {name}({', '.join(arguments)}):"]
        lines += [f"    [{', '.join(map(str, getattr(equations, x)))}] = {x}" for x in arguments]
        lines += [f"    {symbol} = {show(value)}" for symbol, value in _steps(equations, results)]
        lines.append(f"    return {returned}")
    return "\n".join([*lines, "", _INVERSE_DYNAMICS])
