"""Run a generic function on tracing scalars, and keep the straight-line program it leaves."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from robot_dynamics.compiler.graph import LEAVES, Graph, Node, OverBudget, Ref
from robot_dynamics.compiler.scalar import Scalar, Traced, ref_of

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Signature:
    """What a program takes and gives: named vectors in, arrays out."""

    inputs: tuple[tuple[str, int], ...]
    outputs: tuple[Shape, ...]
    returns_tuple: bool

    @property
    def input_sizes(self) -> list[int]:
        """The length of each input."""
        return [size for _, size in self.inputs]

    @property
    def output_sizes(self) -> list[int]:
        """The number of values in each output."""
        return [math.prod(shape) for shape in self.outputs]


@dataclass(frozen=True)
class Program:
    """Nodes, and the refs of the outputs' values: row by row, one output after another."""

    signature: Signature
    nodes: Sequence[Node]
    results: tuple[Ref, ...]
    seldom: bool = False
    """Whether to compile it in half the time, to run at half the speed."""

    def steps(self) -> list[int]:
        """Return the nodes that the results need, in order, constants and inputs aside."""
        return [i for i in needed(self.nodes, self.results) if self.nodes[i][0] not in LEAVES]


def operands(node: Node) -> tuple[Ref, ...]:
    """Return the refs that a node reads."""
    return () if node[0] in LEAVES else node[1:]


def needed(nodes: Sequence[Node], results: Iterable[Ref]) -> list[int]:
    """Return the nodes that `results` depend on, in order."""
    live = bytearray(len(nodes))
    for ref in results:
        live[abs(ref)] = True
    for i in range(len(nodes) - 1, -1, -1):
        if live[i]:
            for ref in operands(nodes[i]):
                live[abs(ref)] = True
    return [i for i, is_live in enumerate(live) if is_live]


def _flatten(nested: Any) -> tuple[Shape, list[Scalar]]:
    if not isinstance(nested, Iterable):
        return (), [nested]
    parts = [_flatten(item) for item in nested]
    shapes = {shape for shape, _ in parts} or {()}
    if len(shapes) > 1:
        raise ValueError("a traced function returned rows of different lengths")
    return (len(parts), *shapes.pop()), [x for _, values in parts for x in values]


def trace(
    function: Callable[..., Any], inputs: Mapping[str, int], budget: float = math.inf
) -> Program:
    """Return the program of `function`, which takes one list of scalars for each input.

    It returns a scalar, a nested list of them, or a tuple of several such outputs. Raises
    `OverBudget` once the program passes `budget` nodes and outputs.
    """
    graph = Graph(budget)
    positions = iter(range(sum(inputs.values())))
    arguments = [
        [Traced(graph, graph.node("input", next(positions))) for _ in range(size)]
        for size in inputs.values()
    ]
    returned = function(*arguments)
    several = type(returned) is tuple
    outputs = [_flatten(output) for output in (returned if several else [returned])]
    results = tuple(ref_of(graph, x) for _, values in outputs for x in values)
    if len(graph.nodes) + len(results) > budget:
        raise OverBudget
    signature = Signature(tuple(inputs.items()), tuple(shape for shape, _ in outputs), several)
    return Program(signature, graph.nodes, results)
