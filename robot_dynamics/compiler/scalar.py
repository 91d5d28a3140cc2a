"""The tracing scalar, and the functions that generic code may call on any scalar.

Generic code uses + - * /, `abs` and the functions here. It then runs unchanged on floats, on SymPy
expressions and on `Traced` values.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from robot_dynamics.compiler.graph import Graph, Ref

Scalar = Any
"""A float, a SymPy expression or a `Traced`."""
Vector = Sequence[Scalar]
Matrix = list[list[Scalar]]


class Traced:
    """A value that records the arithmetic done on it. Known values stay plain floats.

    NumPy arrays of these, of dtype object, trace through + - * / and @.
    """

    __slots__ = ("graph", "ref")
    __array_ufunc__ = None  # makes NumPy's scalars defer to the operators below

    def __init__(self, graph: Graph, ref: Ref) -> None:
        self.graph = graph
        self.ref = ref

    def __add__(self, other: Scalar) -> Scalar:
        if type(other) is np.ndarray:
            return np.array(self) + other
        if type(other) is not Traced and other == 0:
            return self
        return scalar_of(self.graph, self.graph.add(self.ref, ref_of(self.graph, other)))

    def __mul__(self, other: Scalar) -> Scalar:
        if type(other) is Traced:
            return scalar_of(self.graph, self.graph.multiply(self.ref, other.ref))
        if type(other) is np.ndarray:
            return np.array(self) * other
        if other == 0:
            return 0.0
        return self if other == 1 else scalar_of(self.graph, self.graph.scale(other, self.ref))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Traced:
        return Traced(self.graph, -self.ref)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other

    def __truediv__(self, other: Scalar) -> Scalar:
        return self * (1 / other)

    def __rtruediv__(self, other: Scalar) -> Scalar:
        return Traced(self.graph, self.graph.odd("reciprocal", self.ref)) * other

    def __abs__(self) -> Traced:
        return Traced(self.graph, self.graph.node("abs", abs(self.ref)))

    def __pow__(self, power: int) -> Scalar:
        return math.prod([self] * power) if power >= 0 else 1 / self**-power

    def __bool__(self, *_: object) -> NoReturn:
        raise TypeError("a traced value cannot be compared or tested: use select(x, a, b)")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__
    __hash__ = object.__hash__

    # What np.sin, np.cos and np.sqrt look for in an array of objects.
    def sin(self) -> Scalar:
        return sin(self)

    def cos(self) -> Scalar:
        return cos(self)

    def sqrt(self) -> Scalar:
        return sqrt(self)


def ref_of(graph: Graph, x: Scalar) -> Ref:
    """Return the ref of a traced value or a number."""
    return x.ref if type(x) is Traced else graph.constant(x)


def scalar_of(graph: Graph, ref: Ref) -> Scalar:
    """Return what a ref stands for: a float if it is known, else a traced value."""
    return graph.value(ref) if graph.nodes[abs(ref)][0] == "constant" else Traced(graph, ref)


def is_zero(x: Scalar) -> bool:
    """Return whether x is known to be zero whatever the inputs."""
    return type(x) is not Traced and bool(x == 0)


def _is_symbolic(x: Scalar) -> bool:
    return hasattr(x, "free_symbols")


def _sympy() -> Any:
    import sympy

    return sympy


def sin(x: Scalar) -> Scalar:
    """Return the sine of x."""
    if type(x) is Traced:
        return Traced(x.graph, x.graph.odd("sin", x.ref))
    if _is_symbolic(x):
        return _sympy().sin(x)
    return math.sin(x) if math.isfinite(x) else math.nan


def cos(x: Scalar) -> Scalar:
    """Return the cosine of x."""
    if type(x) is Traced:
        return Traced(x.graph, x.graph.node("cos", abs(x.ref)))
    if _is_symbolic(x):
        return _sympy().cos(x)
    return math.cos(x) if math.isfinite(x) else math.nan


def sqrt(x: Scalar) -> Scalar:
    """Return the square root of x, or NaN if x is negative."""
    if type(x) is Traced:
        return Traced(x.graph, x.graph.node("sqrt", x.ref))
    if _is_symbolic(x):
        return _sympy().sqrt(x)
    return math.sqrt(x) if x >= 0 else math.nan


def select(x: Scalar, a: Scalar, b: Scalar) -> Scalar:
    """Return a if x > 0, else b. A NaN in x gives b, and one in the other branch does no harm."""
    if type(x) is Traced:
        first, second = ref_of(x.graph, a), ref_of(x.graph, b)
        chosen = first if first == second else x.graph.node("select", x.ref, first, second)
        return scalar_of(x.graph, chosen)
    if _is_symbolic(x):
        return _sympy().Piecewise((a, x > 0), (b, True))
    return a if x > 0 else b


def minimum(a: Scalar, b: Scalar) -> Scalar:
    """Return the smaller of a and b; a if either is NaN."""
    return select(a - b, b, a)


def maximum(a: Scalar, b: Scalar) -> Scalar:
    """Return the larger of a and b; a if either is NaN."""
    return select(b - a, b, a)


def clamp(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    """Return x, kept between low and high."""
    return minimum(maximum(x, low), high)
