"""A trace with calls to the outside in it, compiled as the kernels between those calls."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.graph import Graph, Ref
from robot_dynamics.compiler.kernel import Kernel
from robot_dynamics.compiler.program import Program, Signature, needed
from robot_dynamics.compiler.scalar import Traced, ref_of


class _Call(NamedTuple):
    name: Hashable
    arguments: tuple[tuple[Ref, ...], ...]
    results: list[Ref]
    stage: int


class _TracedKernel(Kernel):
    def __init__(self, program: Program) -> None:
        super().__init__(self.program, dict(program.signature.inputs))
        self._program = program

    def program(self) -> Program:
        return self._program


class Trace:
    """Records arithmetic on `inputs`, arrays of traced values, and on the results of `call`."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self._graph, self._sizes = Graph(), dict(sizes)
        self._count = 0
        self._calls: dict[Hashable, _Call] = {}
        self.inputs = [self._new_input(size) for size in sizes.values()]

    def call(self, name: Hashable, arguments: Iterable[Array], size: int) -> Array:
        """Return the `size` results that a function outside the trace gives for some vectors."""
        refs = tuple(map(self._refs, arguments))
        if (name, refs) not in self._calls:
            used = set(needed(self._graph.nodes, sum(refs, ())))
            earlier = [c.stage for c in self._calls.values() if not used.isdisjoint(c.results)]
            results = list(self._refs(self._new_input(size)))
            self._calls[name, refs] = _Call(name, refs, results, max(earlier, default=-1) + 1)
        return np.array([Traced(self._graph, ref) for ref in self._calls[name, refs].results])

    def program(self, outputs: Sequence[Any]) -> Program:
        """Return the program of some vectors and scalars, which depend on no call."""
        return self._program(outputs, [])

    def compile(self, outputs: Sequence[Any], seldom: bool = False) -> Stages:
        """Return the kernels that give the calls their arguments, and then `outputs`."""
        stages, done = [], list[_Call]()
        for stage in sorted({call.stage for call in self._calls.values()}):
            calls = [call for call in self._calls.values() if call.stage == stage]
            given = list(dict.fromkeys(refs for call in calls for refs in call.arguments))
            vectors = [[Traced(self._graph, ref) for ref in refs] for refs in given]
            places = [(call.name, list(map(given.index, call.arguments))) for call in calls]
            stages.append((_compiled(self._program(vectors, done), seldom), places))
            done += calls
        return Stages(stages, _compiled(self._program(outputs, done), seldom))

    def _new_input(self, size: int) -> Array:
        first, self._count = self._count, self._count + size
        refs = [self._graph.node("input", position) for position in range(first, self._count)]
        return np.array([Traced(self._graph, ref) for ref in refs], dtype=object)

    def _refs(self, values: Any) -> tuple[Ref, ...]:
        return tuple(ref_of(self._graph, x) for x in np.ravel(values))

    def _program(self, outputs: Sequence[Any], calls: Sequence[_Call]) -> Program:
        results = sum(map(self._refs, outputs), ())
        nodes = list(self._graph.nodes[: max(map(abs, results), default=1) + 1])
        answers = (ref for call in calls for ref in call.results)
        for position, ref in enumerate(answers, sum(self._sizes.values())):
            if ref < len(nodes):
                nodes[ref] = ("input", position)
        sizes = self._sizes | {f"answer{k}": len(call.results) for k, call in enumerate(calls)}
        shapes = tuple((math.prod(s),) if (s := np.shape(x)) else () for x in outputs)
        return Program(Signature(tuple(sizes.items()), shapes, True), nodes, results)


def _compiled(program: Program, seldom: bool) -> Callable[..., Any]:
    kernel = _TracedKernel(replace(program, seldom=seldom))
    return kernel.function(kernel.__call__)


class Stages(NamedTuple):
    """Each early kernel, with its calls' names and which of its results they take, and the last."""

    early: list[tuple[Callable[..., Any], list[tuple[Hashable, list[int]]]]]
    last: Callable[..., Any]

    def function(self, outside: Callable[[Any], Callable[..., Array]]) -> Callable[..., Any]:
        """Return the whole as one function. `outside(name)` gives the function of each call."""
        last = self.last
        stages = [
            (kernel, [(outside(name), _picker(places)) for name, places in calls])
            for kernel, calls in self.early
        ]
        if len(stages) == 1 and len(stages[0][1]) == 1:  # The usual case, a sixth quicker so.
            [(early, [(only, pick)])] = stages
            return lambda *inputs: last(*inputs, only(*pick(early(*inputs))))

        def run(*inputs: Array) -> Any:
            for kernel, calls in stages:
                vectors = kernel(*inputs)
                for function, own in calls:
                    inputs += (function(*own(vectors)),)
            return last(*inputs)

        return run


def _picker(places: Sequence[int]) -> Callable[[Any], Any]:
    """Return the function that takes these entries of a tuple, as a tuple even if it is one."""
    return itemgetter(*places) if len(places) > 1 else itemgetter(slice(places[0], places[0] + 1))
