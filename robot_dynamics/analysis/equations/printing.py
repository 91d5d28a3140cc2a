"""Equations as plain text and as LaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from robot_dynamics.analysis.equations.terms import Terms

_TERMS_WIDTH = 110
# SymPy's latex_escape runs a command such as \textbackslash into the letters after it.
_ESCAPES = {c: f"\\{c}" for c in "&%$#_{}"} | {
    c: f"\\text{name}{{}}"
    for c, name in zip(
        "\\^~<>", ("backslash", "asciicircum", "asciitilde", "less", "greater"), strict=True
    )
}
_NAME = re.compile(r"(dq|[a-zA-Z])(\w*)")


class TextPrinter(StrPrinter):
    """Prints Python's syntax, with numbers to so many digits."""

    def __init__(self, equations: Terms, digits: int) -> None:
        # Sorting the terms of thousands of lines takes longer than deriving them.
        super().__init__({"order": "none" if equations.shared else None})
        self._digits = digits

    def _print_Float(self, number: Any) -> str:
        return f"{float(number):.{self._digits}g}"


class _LatexPrinter(LatexPrinter):
    def __init__(self, equations: Terms, digits: int) -> None:
        super().__init__({"order": "none" if equations.shared else None})
        self._digits = digits

    def _print_Float(self, number: Any) -> str:
        mantissa, _, exponent = f"{float(number):.{self._digits}g}".partition("e")
        return mantissa + (rf" \cdot 10^{{{int(exponent)}}}" if exponent else "")

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        ((letter, index),) = _NAME.findall(symbol.name)
        return (r"\dot{q}" if letter == "dq" else letter) + (f"_{{{index}}}" if index else "")


def _entries(equations: Terms) -> Iterator[tuple[str, str, Any]]:
    """Yield each entry's letter, index and expression. Of M, only the upper triangle."""
    n = range(len(equations.q))
    yield from (("M", f"{i + 1},{j + 1}", equations.M[i, j]) for i in n for j in n[i:])
    yield from (("C", f"{i + 1},{j + 1}", equations.C[i, j]) for i in n for j in n)
    yield from (("g", f"{i + 1}", equations.g[i]) for i in n)
    yield from (("T", "", equations.T), ("U", "", equations.U))


def legend(equations: Terms) -> list[tuple[Any, str]]:
    """Return each symbol with what it stands for."""
    lines = [
        (q, f"position of {name}") for q, name in zip(equations.q, equations.joints, strict=True)
    ]
    return lines + [
        (p.symbol, f"{p.value:.6g} {p.unit}: {p.meaning}") for p in equations.parameters
    ]


def remarks(equations: Terms) -> list[str]:
    """Return what a reader must know besides the symbols."""
    lines = []
    if equations.locked:
        places = ", ".join(f"{name} at {x:.6g}" for name, x in equations.locked.items())
        lines.append(f"Locked: {places}. Each moving link includes what is locked to it.")
    if equations.shared:
        lines.append(
            "The closed forms are past the budget, so these use shared subexpressions. For closed "
            "forms, keep fewer joints or raise the budget."
        )
    return lines


def as_text(equations: Terms, digits: int) -> str:
    """Return the equations, one entry to a line."""
    show = TextPrinter(equations, digits).doprint
    lines = [f"Robot '{equations.robot}': tau = M(q) ddq + C(q, dq) dq + g(q)"]
    lines += ["M is symmetric. T is the kinetic energy and U the potential energy."]
    lines += [*remarks(equations), ""]
    lines += [f"{symbol.name:6} {meaning}" for symbol, meaning in legend(equations)]
    if equations.shared:
        lines += ["", *(f"{name} = {show(value)}" for name, value in equations.shared)]
    last = ""
    for letter, index, value in _entries(equations):
        lines += [""] * (letter not in (last, "U"))
        lines.append(f"{letter}{f'[{index}]' if index else ''} = {show(value)}")
        last = letter
    return "\n".join(lines) + "\n"


def _wrapped(expression: Any, printer: _LatexPrinter) -> str:
    """Return a sum with line breaks between its terms."""
    lines = [""]
    for term in printer._as_ordered_terms(expression) if expression.is_Add else [expression]:
        text = printer.doprint(term)
        sign = " " if text.startswith("-") else " + "
        if lines[-1] and len(re.sub(r"\\[a-z]+|[{}_^ ]", "", lines[-1] + text)) > _TERMS_WIDTH / 2:
            lines.append(r"&\quad" + sign + text)
        else:
            lines[-1] += (sign if lines[-1] else "") + text
    return " \\\\\n    ".join(lines)


def _prose(text: str) -> str:
    escaped = "".join(_ESCAPES.get(c, c) for c in " ".join(text.split()))
    return escaped.replace(_ESCAPES["^"] + "2", "$^2$")


def as_latex(equations: Terms, digits: int) -> str:
    """Return the equations as an `align*`, then a table of the symbols."""
    printer = _LatexPrinter(equations, digits)
    sides = [(printer.doprint(name), value) for name, value in equations.shared]
    sides += [
        (f"{letter}_{{{i}}}" if i else letter, value) for letter, i, value in _entries(equations)
    ]
    body = [r"\tau &= M(q) \ddot{q} + C(q, \dot{q}) \dot{q} + g(q)"]
    body += [f"{name} &= {_wrapped(sympy.sympify(value), printer)}" for name, value in sides]
    intro = f"Robot {equations.robot}. M is symmetric. T is the kinetic energy and U the potential."
    lines = [_prose(line) for line in (intro, *remarks(equations))]
    lines += [
        r"{\allowdisplaybreaks\begin{align*}",
        "  " + " \\\\\n  ".join(body),
        r"\end{align*}}",
    ]
    lines += [r"\begin{tabular}{ll}"]
    lines += [
        rf"  ${printer.doprint(s)}$ & {_prose(meaning)} \\" for s, meaning in legend(equations)
    ]
    return "\n".join([*lines, r"\end{tabular}", ""])
