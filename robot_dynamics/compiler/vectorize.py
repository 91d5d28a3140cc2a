"""Rules written for one joint, compiled for all of them.

On a handful of joints a NumPy operation costs more than a whole compiled rule does.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import Scalar

UNBOUNDED = 1e12
"""Stands for an infinite limit inside a rule, where inf - inf would give NaN."""


@cache
def each_joint(rule: Callable[..., Any], count: int) -> Callable[..., Any]:
    """Return `rule` as a function of arrays of `count` joints, compiled now.

    The rule takes scalars and returns one or a tuple. Its keyword-only arguments are shared by all
    joints: pass each, in order after the others, as an array of one.
    """
    parameters = inspect.signature(rule).parameters.values()
    sizes = {p.name: 1 if p.kind is p.KEYWORD_ONLY else count for p in parameters}

    def for_all(*vectors: list[Scalar]) -> Any:
        results = [
            rule(**{name: x[i % len(x)] for name, x in zip(sizes, vectors, strict=True)})
            for i in range(count)
        ]
        if isinstance(results[0], tuple):
            return tuple(map(list, zip(*results, strict=True)))
        return results

    return compile_kernel(for_all, sizes)
