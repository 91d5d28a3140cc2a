"""The arithmetic of a least-squares spline's piece, for the compiler.

Over a piece, u goes from 0 to 1. Its `knots` are the twelve around it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from operator import mul
from pathlib import Path
from typing import Any

from robot_dynamics.compiler.fingerprint import digest, source_digest
from robot_dynamics.compiler.kernel import Kernel
from robot_dynamics.trajectory.smoothing.smoothers import DEGREE, Orders

TERMS = DEGREE + 1
KNOTS = 2 * TERMS
SUMS = 2 * DEGREE + 1 + TERMS
"""Over a piece's samples: of 1, u, ..., u¹⁰, and then of y, y u, ..., y u⁵."""
Values = list[Any]


def _kernel(function: Callable[..., Any], variant: object = None, **inputs: int) -> Kernel:
    identity = digest(function.__name__, variant, inputs, source_digest(Path(__file__).parent))
    return Kernel(function, inputs, identity)


def _splines(knots: Values) -> list[Values]:
    """Return the piece's B-splines as polynomials in u, by the Cox-de Boor recursion."""
    local = [(knot - knots[DEGREE]) / (knots[TERMS] - knots[DEGREE]) for knot in knots]
    splines: list[Values] = [[1.0]]
    for count in range(1, TERMS):
        raised: list[Values] = [[0.0] * (count + 1) for _ in range(count + 1)]
        for k, spline in enumerate(splines):
            low, high = local[TERMS - count + k], local[TERMS + k]
            for power, coefficient in enumerate(spline):
                share = coefficient / (high - low)
                raised[k][power] += high * share
                raised[k][power + 1] -= share
                raised[k + 1][power] -= low * share
                raised[k + 1][power + 1] += share
        splines = raised
    return splines


def _dot(a: Values, b: Values) -> Any:
    return sum(map(mul, a, b))


@cache
def adding(samples: int) -> Kernel:
    """Return the kernel that adds samples to SUMS. `span` is their piece's start and 1 / width."""

    def add(sums: Values, span: Values, level: Values, t: Values, y: Values) -> Values:
        for time, value in zip(t, y, strict=True):
            powers = [1.0, (time - span[0]) * span[1]]
            for power in range(2, 2 * DEGREE + 1):
                powers.append(powers[power // 2] * powers[power - power // 2])
            terms = [*powers, *((value - level[0]) * x for x in powers[:TERMS])]
            sums = [total + term for total, term in zip(sums, terms, strict=True)]
        return sums

    return _kernel(add, sums=SUMS, span=2, level=1, t=samples, y=samples)


@cache
def equations() -> Kernel:
    """Return the kernel for a piece's share of the normal equations.

    Row k has the sums of B[k] B[k], B[k] B[k + 1], ..., padded with zeros, and last of B[k] y.
    """

    def share(knots: Values, sums: Values) -> list[Values]:
        splines = _splines(knots)
        weighed = [[_dot(b, sums[power:]) for power in range(TERMS)] for b in splines]
        return [
            [*(_dot(a, b) for b in weighed[k:]), *[0.0] * k, _dot(a, sums[-TERMS:])]
            for k, a in enumerate(splines)
        ]

    return _kernel(share, knots=KNOTS, sums=SUMS)


@cache
def polynomial() -> Kernel:
    """Return the kernel that turns the weights of a piece's B-splines into powers of u."""

    def powers(knots: Values, weights: Values) -> Values:
        return [_dot(list(column), weights) for column in zip(*_splines(knots), strict=True)]

    return _kernel(powers, knots=KNOTS, weights=TERMS)


@cache
def derivatives(samples: int, orders: Orders) -> Kernel:
    """Return the kernel for the derivatives in time of `level` plus a polynomial in u."""

    def at(polynomial: Values, span: Values, level: Values, t: Values) -> tuple[Values, ...]:
        places, found = [(time - span[0]) * span[1] for time in t], []
        for order in orders:
            values: Values = [0.0] * samples
            for power in reversed(range(order, TERMS)):
                coefficient = math.perm(power, order) * polynomial[power]
                values = [x * u + coefficient for x, u in zip(values, places, strict=True)]
            scale = math.prod([span[1]] * order)
            found.append([x * scale if order else x + level[0] for x in values])
        return tuple(found)

    return _kernel(at, orders, polynomial=TERMS, span=2, level=1, t=samples)
