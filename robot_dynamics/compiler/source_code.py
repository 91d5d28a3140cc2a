"""A program as assignments in a language with infix arithmetic: Python or C."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from robot_dynamics.compiler.graph import Ref
from robot_dynamics.compiler.program import Program


@dataclass(frozen=True)
class Listing:
    """Each temporary with its expression, in order, and the expression of each result."""

    assignments: list[tuple[str, str]]
    results: list[str]


def listing(program: Program, spellings: Mapping[str, str]) -> Listing:
    """Return the program as text. `spellings` has a format for each of abs and select."""
    inputs = [f"{name}[{i}]" for name, size in program.signature.inputs for i in range(size)]
    formats = {"multiply": "{} * {}", "scale": "{} * {}", "reciprocal": "1.0 / {}", **spellings}
    names: dict[Ref, str] = {}

    def text(ref: Ref) -> str:
        if ref < 0:
            return "-" + text(-ref)
        kind, first = program.nodes[ref][:2]
        return (
            repr(first) if kind == "constant" else inputs[first] if kind == "input" else names[ref]
        )

    assignments: list[tuple[str, str]] = []
    for i in program.steps():
        operation, *x = program.nodes[i]
        if operation == "add":
            expression = f"{text(x[0])} {'-' if x[1] < 0 else '+'} {text(abs(x[1]))}"
        else:
            expression = formats.get(operation, operation + "({})").format(*map(text, x))
        names[i] = f"t{len(assignments)}"
        assignments.append((names[i], expression))
    return Listing(assignments, [text(ref) for ref in program.results])
