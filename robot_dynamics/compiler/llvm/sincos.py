"""Sine and cosine of a vector at a time.

x = k π/2 + r with |r| ≤ π/4, by Cody and Waite's subtraction of π/2 in parts; short series in r
are then good to the last bit or two. Angles too large for that go to the C library.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from numpy.polynomial import Chebyshev, Polynomial

from robot_dynamics.compiler.llvm.syntax import Function, intrinsic, literal, splat, vector_type

_HALF_PI = Fraction("1.57079632679489661923132169163975144209858469968755")
_LARGEST = 1e6  # keeps k under 2^20, so that k times a 33-bit part of π/2 is exact
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the lowest bits


def _economised(first_power: int) -> list[float]:
    """Return six coefficients in z = r² for the Taylor series of sine or cosine from that power."""
    taylor = Polynomial([(-1) ** (k + 1) / math.factorial(first_power + 2 * k) for k in range(9)])
    chebyshev = taylor.convert(kind=Chebyshev, domain=[0, 0.62])
    excess = (chebyshev - chebyshev.cutdeg(5)).convert(kind=Polynomial)
    return [float(c) for c in (taylor - excess).coef[:6]]


_SINE, _COSINE = _economised(3), _economised(2)


def _parts_of_half_pi() -> list[float]:
    high = Fraction(round(_HALF_PI * 2**32), 2**32)
    return [float(high), float(_HALF_PI - high)]


def _vector_part(f: Function, x: str, lanes: int) -> tuple[str, str]:
    V, integers = vector_type(lanes), vector_type(lanes, "i64")

    def number(value: float) -> str:
        return splat(lanes, literal(value))

    def fma(a: str, b: str, c: str) -> str:
        return f.value(f"call {V} {intrinsic('fmuladd', lanes)}({V} {a}, {V} {b}, {V} {c})")

    def bitwise(operation: str, a: str, b: int) -> str:
        return f.value(f"{operation} {integers} {a}, {splat(lanes, str(b), 'i64')}")

    def series(coefficients: Sequence[float], z: str) -> str:
        total, *rest = (number(c) for c in reversed(coefficients))
        for coefficient in rest:
            total = fma(total, z, coefficient)
        return total

    def negated_in_lower_half(value: str, quadrant: str) -> str:
        sign = bitwise("and", bitwise("shl", quadrant, 62), -(2**63))
        bits = f.value(f"bitcast {V} {value} to {integers}")
        return f.value(f"bitcast {integers} {f.value(f'xor {integers} {bits}, {sign}')} to {V}")

    shifted = fma(x, number(float(1 / _HALF_PI)), number(_ROUNDER))
    k = f.value(f"fsub {V} {shifted}, {number(_ROUNDER)}")
    r = x
    for part in _parts_of_half_pi():
        r = fma(k, number(-part), r)
    z = f.value(f"fmul {V} {r}, {r}")
    sine = fma(f.value(f"fmul {V} {r}, {z}"), series(_SINE, z), r)
    cosine = fma(z, series(_COSINE, z), number(1.0))

    quadrant = f.value(f"bitcast {V} {shifted} to {integers}")
    odd = f"{vector_type(lanes, 'i1')} {bitwise('icmp slt', bitwise('shl', quadrant, 63), 0)}"
    return (
        negated_in_lower_half(f.value(f"select {odd}, {V} {cosine}, {V} {sine}"), quadrant),
        negated_in_lower_half(
            f.value(f"select {odd}, {V} {sine}, {V} {cosine}"), bitwise("add", quadrant, 1)
        ),
    )


def _large_angles() -> Function:
    f = Function("internal void @large_angles(i8* %x, i8* %sin, i8* %cos, i64 %bytes) noinline")
    at = f.begin_loop("at")
    x = f.load("%x", at, "double")
    size = f.value(f"call double {intrinsic('fabs', 1)}(double {x})")
    f.require(f"fcmp ogt double {size}, {literal(_LARGEST)}", otherwise="done")
    for name in ("sin", "cos"):
        f.store(f.value(f"call double @{name}(double {x}) nobuiltin"), f"%{name}", at, "double")
    f.add("br label %done", "done:")
    f.end_loop("at", 8, "%bytes")
    f.add("ret void")
    return f


def sincos(lanes: int) -> str:
    """Return `@sincos_all(x, bytes)`: the sines go right after the angles, then the cosines."""
    V, flags = vector_type(lanes), vector_type(lanes, "i1")
    f = Function("internal void @sincos_all(i8* %x, i64 %bytes) noinline")
    sines = f.value("getelementptr i8, i8* %x, i64 %bytes")
    cosines = f.value(f"getelementptr i8, i8* {sines}, i64 %bytes")
    at = f.begin_loop("at")
    f.add(f"%largest = phi {V} [zeroinitializer, %at.before], [%so_far, %at.bottom]")
    x = f.load("%x", at, V)
    for value, address in zip(_vector_part(f, x, lanes), (sines, cosines), strict=True):
        f.store(value, address, at, V)
    size = f.value(f"call {V} {intrinsic('fabs', lanes)}({V} {x})")
    larger = f.value(f"fcmp ogt {V} {size}, %largest")
    f.add(f"%so_far = select {flags} {larger}, {V} {size}, {V} %largest")
    f.end_loop("at", 8 * lanes, "%bytes")

    large = f.value(f"fcmp ogt {V} %so_far, {splat(lanes, literal(_LARGEST))}")
    f.require(f"icmp ne i{lanes} {f.value(f'bitcast {flags} {large} to i{lanes}')}, 0", "done")
    f.add(f"call void @large_angles(i8* %x, i8* {sines}, i8* {cosines}, i64 %bytes)")
    f.add("br label %done", "done:", "ret void")
    return f"declare double @sin(double)\ndeclare double @cos(double)\n{_large_angles()}\n{f}"
