"""Rewrite a program's sums of products as chains of a b + c, which a CPU does in one step.

Doing this here and not in LLVM makes every vector width round alike.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence

from robot_dynamics.compiler.graph import Node, Ref
from robot_dynamics.compiler.program import Program

Term = tuple[int, tuple[Ref, ...]]
"""Where the program had it, and one ref or two factors."""

# How many nodes a chain may wait for a plain term to start from. That saves a step, but keeps the
# waiting factors in registers.
_MAX_WAIT = 40


def _terms(nodes: Sequence[Node], root: int, absorbed: set[int]) -> list[Term]:
    """Return the terms of a sum in the order in which to add them."""
    terms: list[Term] = []
    pending = [(root, ref) for ref in nodes[root][1:]]
    while pending:
        reader, ref = pending.pop()
        if abs(ref) not in absorbed:
            terms.append((reader, (ref,)))
            continue
        operation, a, b = nodes[abs(ref)]
        sign = 1 if ref > 0 else -1
        if operation == "add":
            pending += [(abs(ref), sign * a), (abs(ref), sign * b)]
        else:
            terms.append((abs(ref), (sign * a, b)))
    terms.sort()
    plain = [refs for _, refs in terms if len(refs) == 1]
    start = min(plain, key=lambda refs: abs(refs[0]), default=None)
    if start and abs(start[0]) < terms[0][0] + _MAX_WAIT:
        terms.remove(next(term for term in terms if term[1] == start))
        terms.insert(0, (abs(start[0]), start))
    return terms


def fused(program: Program) -> dict[int, Node]:
    """Return the steps in order. A sum takes in the sums and products that only it reads.

    Partial sums get indices past the program's own.
    """
    nodes, order = program.nodes, program.steps()
    readers = Counter(abs(ref) for i in order for ref in nodes[i][1:])
    readers.update(abs(ref) for ref in program.results)
    absorbed = {
        operand
        for i in order
        if nodes[i][0] == "add"
        for operand in map(abs, nodes[i][1:])
        if readers[operand] == 1 and nodes[operand][0] in ("add", "multiply", "scale")
    }
    steps: list[tuple[int, int, Node]] = []
    fresh = itertools.count(len(nodes))
    for i in order:
        if i in absorbed:
            continue
        if nodes[i][0] != "add":
            steps.append((i, i, nodes[i]))
            continue
        (place, first), *others = _terms(nodes, i, absorbed)
        total = first[0]
        if len(first) == 2:
            total = next(fresh)
            steps.append((place, total, ("multiply", *first)))
        for number, (position, refs) in enumerate(others, 1):
            place, index = max(place, position), i if number == len(others) else next(fresh)
            steps.append((place, index, ("fma" if len(refs) == 2 else "add", *refs, total)))
            total = index
    return {index: node for _, index, node in sorted(steps, key=lambda step: step[0])}
