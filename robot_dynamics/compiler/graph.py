"""A graph of arithmetic that folds constants and shares repeats while it is built."""

from __future__ import annotations

import math
from typing import Any

Ref = int
"""A node's index, negated for the node's negative. So negation is free, and -x shares x."""

Node = tuple[Any, ...]
"""(operation, *operand refs), or ("constant", value), or ("input", position)."""

ZERO: Ref = 0
ONE: Ref = 1
LEAVES = ("constant", "input")


class OverBudget(Exception):
    """A program has grown past the size that its caller is willing to compile."""


class Graph:
    """Nodes in the order of their making, so operands always come before their users.

    The rules below treat numbers as reals: 0 x is 0 even where x would be NaN.
    """

    def __init__(self, budget: float = math.inf) -> None:
        self.nodes: list[Node] = [("constant", 0.0), ("constant", 1.0)]
        self._known: dict[Node, Ref] = {node: i for i, node in enumerate(self.nodes)}
        self._budget = budget

    def node(self, *node: Any) -> Ref:
        """Return the node with this operation and operands, making it if it is new."""
        ref = self._known.get(node)
        if ref is None:
            ref = self._known[node] = len(self.nodes)
            self.nodes.append(node)
            if ref > self._budget:
                raise OverBudget
        return ref

    def constant(self, value: float) -> Ref:
        """Return the ref of a number."""
        ref = self.node("constant", abs(float(value)))
        return -ref if value < 0 else ref

    def value(self, ref: Ref) -> float | None:
        """Return the number that a ref stands for, or None if it varies."""
        node = self.nodes[abs(ref)]
        if node[0] != "constant":
            return None
        return float(-node[1] if ref < 0 else node[1])

    def scaled(self, ref: Ref) -> tuple[float, Ref]:
        """Return (k, x) such that ref is k x, with x not negated. A constant has x = ONE."""
        sign, ref = (-1.0, -ref) if ref < 0 else (1.0, ref)
        node = self.nodes[ref]
        if node[0] == "scale":
            return sign * self.nodes[node[1]][1], node[2]
        if node[0] == "constant":
            return sign * node[1], ONE
        return sign, ref

    def scale(self, k: float, ref: Ref) -> Ref:
        """Return k ref."""
        inner, x = self.scaled(ref)
        k *= inner
        if x == ONE or k == 0:
            return self.constant(k)
        if abs(k) != 1:
            x = self.node("scale", self.constant(abs(k)), x)
        return -x if k < 0 else x

    def add(self, a: Ref, b: Ref) -> Ref:
        """Return a + b."""
        if a == ZERO or b == ZERO:
            return a + b
        (ka, xa), (kb, xb) = self.scaled(a), self.scaled(b)
        if xa == xb:
            return self.scale(ka + kb, xa)
        if abs(a) > abs(b):
            a, b = b, a
        return -self.node("add", -a, -b) if a < 0 else self.node("add", a, b)

    def multiply(self, a: Ref, b: Ref) -> Ref:
        """Return a b."""
        sign = -1 if (a < 0) != (b < 0) else 1
        a, b = sorted((abs(a), abs(b)))
        first, second = self.nodes[a], self.nodes[b]
        if first[0] == "constant":
            return self.scale(sign * first[1], b)
        if second[0] == "constant":
            return self.scale(sign * second[1], a)
        # a (y / a) = y: elimination leaves exact zeros behind only with this rule.
        inverse = self._known.get(("reciprocal", a))
        if inverse == b:
            return sign * ONE
        if inverse is not None and second[0] == "multiply" and inverse in second[1:]:
            return int(sign * (second[1] + second[2] - inverse))
        return sign * self.node("multiply", a, b)

    def odd(self, operation: str, a: Ref) -> Ref:
        """Return f(a) for a function with f(-x) = -f(x)."""
        return -self.node(operation, -a) if a < 0 else self.node(operation, a)
