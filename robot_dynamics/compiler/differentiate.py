"""Exact derivatives of a traced program, by forward mode on its graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from robot_dynamics.compiler.graph import LEAVES, ONE, ZERO, Graph, Ref
from robot_dynamics.compiler.program import needed
from robot_dynamics.compiler.scalar import Scalar, Traced, ref_of, scalar_of


def _tangent(graph: Graph, y: Ref, d: Sequence[Ref]) -> Ref:
    """Return the derivative of node y, given the derivatives d of its operands."""
    operation, *x = graph.nodes[y]
    times = graph.multiply
    match operation:
        case "add":
            return graph.add(d[0], d[1])
        case "multiply" | "scale":
            return graph.add(times(d[0], x[1]), times(x[0], d[1]))
        case "reciprocal":
            return -times(times(y, y), d[0])
        case "sin":
            return times(graph.node("cos", x[0]), d[0])
        case "cos":
            return -times(graph.node("sin", x[0]), d[0])
        case "sqrt":
            return times(graph.scale(0.5, graph.node("reciprocal", y)), d[0])
        case "abs":
            return times(graph.node("select", x[0], ONE, -ONE), d[0])
        case _:
            return graph.node("select", x[0], d[1], d[2])


def derivatives(
    outputs: Sequence[Scalar], inputs: Sequence[Traced], directions: Iterable[Sequence[Scalar]]
) -> list[list[Scalar]]:
    """Return the rate of change of `outputs` as `inputs` move along each direction.

    Nodes that a direction does not reach cost nothing, so a Jacobian keeps its sparsity.
    """
    graph = inputs[0].graph
    results = [ref_of(graph, y) for y in outputs]
    nodes = graph.nodes
    steps = [(i, nodes[i][1:]) for i in needed(nodes, results) if nodes[i][0] not in LEAVES]
    columns = []
    for direction in directions:
        d: dict[Ref, Ref] = {}
        for x, rate in zip(inputs, direction, strict=True):
            d[x.ref] = ref_of(graph, rate)
            d[-x.ref] = -d[x.ref]
        for y, operands in steps:
            rates = [d.get(x, ZERO) for x in operands]
            if any(rates):
                d[y] = _tangent(graph, y, rates)
                d[-y] = -d[y]
        columns.append([scalar_of(graph, d.get(y, ZERO)) for y in results])
    return columns
