"""Branch-free arithmetic on NumPy arrays, whose entries may be floats or traced values.

A condition is a number, and holds where it is above 0. A flag is exactly 0 or 1, so a product of
flags is their "and", and 1 - flag is "not".
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar, overload

import numpy as np

from robot_dynamics.compiler import scalar
from robot_dynamics.compiler.scalar import Scalar

UNBOUNDED = 1e12
"""Stands for an infinite limit, where inf - inf would give NaN."""
_LARGEST_FINITE = 1e300

Record = TypeVar("Record", bound=tuple[Any, ...])


def _entrywise(on_floats: Callable[..., Any], on_any: Callable[..., Any], *values: Any) -> Any:
    arrays = [np.asarray(value) for value in values]
    # Comparing with NaN sets the processor's flag, which NumPy would report.
    with np.errstate(invalid="ignore"):
        if all(array.dtype != object for array in arrays):
            return on_floats(*arrays)[()]
        return np.frompyfunc(on_any, len(arrays), 1)(*arrays)


def _alike(a: Any, b: Any) -> bool:
    """Return whether both are arrays of floats, of one shape."""
    arrays = isinstance(a, np.ndarray) and isinstance(b, np.ndarray)
    return arrays and a.shape == b.shape != () and a.dtype == b.dtype == float


@overload
def where(condition: Any, a: Record, b: Record) -> Record: ...
@overload
def where(condition: Any, a: Any, b: Any) -> Any: ...
def where(condition: Any, a: Any, b: Any) -> Any:
    """Return a where the condition holds, and b elsewhere. They may be whole named tuples."""
    if isinstance(a, tuple):
        return type(a)(*(where(condition, x, y) for x, y in zip(a, b, strict=True)))
    if isinstance(condition, float) and isinstance(a, float) and isinstance(b, float):
        return np.float64(a if condition > 0 else b)
    if isinstance(condition, float) and _alike(a, b):
        return (a if condition > 0 else b).copy()
    return _entrywise(lambda c, x, y: np.where(c > 0, x, y), scalar.select, condition, a, b)


def sqrt(x: Any) -> Any:
    """Return the square root, or NaN where x is negative."""
    return _entrywise(np.sqrt, scalar.sqrt, x)


def minimum(a: Any, b: Any) -> Any:
    """Return the smaller of a and b; a where either is NaN."""
    return where(a - b, b, a)


def maximum(a: Any, b: Any) -> Any:
    """Return the larger of a and b; a where either is NaN."""
    return where(b - a, b, a)


def clip(x: Any, low: Any, high: Any) -> Any:
    """Return x, kept between low and high."""
    return minimum(maximum(x, low), high)


def up_to(x: Any, end: Any) -> Any:
    """Return x, kept between 0 and `end`, which may have either sign."""
    return clip(x, minimum(end, 0.0), maximum(end, 0.0))


def flag(condition: Any) -> Any:
    """Return 1 where the condition holds, and 0 elsewhere."""
    return where(condition, 1.0, 0.0)


def finite(x: Any) -> Any:
    """Return the flag of being neither infinite nor NaN."""
    return flag(_LARGEST_FINITE - abs(x))


def largest(values: Any) -> Scalar:
    """Return the largest entry of a vector."""
    return reduce(scalar.maximum, values)


def smallest(values: Any) -> Scalar:
    """Return the smallest entry of a vector."""
    return reduce(scalar.minimum, values)


def at_largest(values: Any, *others: Any) -> list[Scalar]:
    """Return a vector's largest entry, its index, and the entry of each of `others` there."""
    best, *rows = zip(values, map(float, range(len(values))), *others, strict=True)
    found = list(best)
    for row in rows:
        gain = row[0] - found[0]
        found = [scalar.select(gain, new, old) for new, old in zip(row, found, strict=True)]
    return found


def decay(x: Any) -> Any:
    """Return exp(-x) for x >= 0, to 1e-7, as the 16th power of a series. It never overshoots."""
    y = x / 16
    share = 1 / (1 + y * (1 + y / 2 * (1 + y / 3 * (1 + y / 4 * (1 + y / 5)))))
    for _ in range(4):
        share = share * share
    return share
