"""A symbolic scalar that is always simplified: a Poisson series.

The equations of a robot are sums of terms `number * symbols * cos or sin(a sum of angles)`. Kept
in that form, as polynomials in the symbols and in exp(i q), sin² + cos² = 1 and the angle-sum rules
apply by themselves, at a cost that can be counted. SymPy's `simplify` has no such bound.
"""

from __future__ import annotations

import cmath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import sympy

from robot_dynamics.compiler.graph import OverBudget

# A term's exponents are the signed digits of one integer, so multiplying terms adds integers.
_BITS = 16
_HALF = 1 << (_BITS - 1)
_CANCELLED = 1e-13
_DIGITS = 12
_COST_OF_A_SYMPY_TERM = 500


class Algebra:
    """The symbols and waves that series are made of, and the work that may still be spent."""

    def __init__(self, symbols: Sequence[Any], budget: float) -> None:
        self.symbols = list(symbols)
        self.waves: list[tuple[int, float]] = []
        """Each exp(i rate symbol), as (symbol, rate). Their digits follow the symbols'."""
        self._budget = budget
        self.longest = budget / _COST_OF_A_SYMPY_TERM / 2
        """A series with more terms would lead to results that the budget cannot pay for."""

    def spend(self, terms: int) -> None:
        """Count work, and raise `OverBudget` before doing too much."""
        self._budget -= terms
        if self._budget < 0:
            raise OverBudget

    def series(self, value: Any) -> Series:
        """Return one of the symbols, or a number, as a series."""
        if isinstance(value, Series):
            return value
        if isinstance(value, sympy.Symbol):
            return Series(self, {1 << _BITS * self.symbols.index(value): 1.0})
        return Series(self, {0: float(value)} if value else {})

    def wave(self, symbol: int, rate: float) -> int:
        """Return the key of exp(i rate symbol)."""
        whole = rate == round(rate) and abs(rate) <= 8
        base = (symbol, 1.0 if whole else abs(rate))
        if base not in self.waves:
            self.waves.append(base)
        return round(rate / base[1]) << _BITS * (len(self.symbols) + self.waves.index(base))

    def unpack(self, key: int) -> tuple[dict[int, int], dict[int, float]]:
        """Return a term's power of each symbol, and each symbol's rate in its angle."""
        powers: dict[int, int] = {}
        rates: dict[int, float] = defaultdict(float)
        for position, digit in _digits(key):
            if position < len(self.symbols):
                powers[position] = digit
            else:
                symbol, rate = self.waves[position - len(self.symbols)]
                rates[symbol] += digit * rate
        return powers, {symbol: rate for symbol, rate in rates.items() if abs(rate) > _CANCELLED}


def _digits(key: int) -> Iterator[tuple[int, int]]:
    while key:
        position = ((key & -key).bit_length() - 1) // _BITS
        digit = ((key >> _BITS * position) + _HALF) % (2 * _HALF) - _HALF
        yield position, digit
        key -= digit << _BITS * position


def _number(value: float) -> Any:
    rounded = float(f"{value:.{_DIGITS}g}")
    exact = rounded.is_integer() or abs(rounded) == 0.5
    return sympy.Rational(rounded) if exact else sympy.Float(rounded)


class Series:
    """A real function, as complex coefficients by key."""

    __slots__ = ("algebra", "terms")

    def __init__(self, algebra: Algebra, terms: dict[int, complex]) -> None:
        if len(terms) > algebra.longest:
            raise OverBudget
        self.algebra = algebra
        self.terms = terms

    def __add__(self, other: Any) -> Series:
        terms, added = dict(self.terms), self.algebra.series(other).terms
        self.algebra.spend(1 + len(added) + len(terms) // 20)
        for key, value in added.items():
            total = terms.pop(key, 0) + value
            if abs(total) > _CANCELLED * abs(value):
                terms[key] = total
        return Series(self.algebra, terms)

    def __mul__(self, other: Any) -> Series:
        short, long = sorted((self.terms, self.algebra.series(other).terms), key=len)
        self.algebra.spend(1 + len(short) * len(long))
        terms: dict[int, complex] = {}
        for shift, factor in short.items():
            for key, value in long.items():
                product = factor * value
                total = terms.pop(key + shift, 0) + product
                if abs(total) > _CANCELLED * abs(product):
                    terms[key + shift] = total
        return Series(self.algebra, terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Series:
        self.algebra.spend(len(self.terms) // 4)
        return Series(self.algebra, {key: -value for key, value in self.terms.items()})

    def __sub__(self, other: Any) -> Series:
        return self + -self.algebra.series(other)

    def __rsub__(self, other: Any) -> Series:
        return self.algebra.series(other) - self

    def _wave(self, factor: complex) -> Series:
        """Return twice the real part of factor * exp(i self), for self = rate * symbol + offset."""
        key, value = 0, factor * cmath.exp(1j * self.terms.get(0, 0))
        for term, rate in self.terms.items():
            for symbol, _ in _digits(term):
                key += self.algebra.wave(symbol, rate.real)
        return Series(self.algebra, {key: value}) + Series(self.algebra, {-key: value.conjugate()})

    def cos(self) -> Series:
        """Return the cosine of a joint's angle."""
        return self._wave(0.5)

    def sin(self) -> Series:
        """Return the sine of a joint's angle."""
        return self._wave(-0.5j)

    def derivative(self, by: Any) -> Series:
        """Return the partial derivative by a symbol."""
        self.algebra.spend(10 * len(self.terms))
        symbol = self.algebra.symbols.index(by)
        of_power: dict[int, complex] = {}
        of_angle: dict[int, complex] = {}
        for key, value in self.terms.items():
            powers, rates = self.algebra.unpack(key)
            if symbol in powers:
                of_power[key - (1 << _BITS * symbol)] = powers[symbol] * value
            if symbol in rates:
                of_angle[key] = 1j * rates[symbol] * value
        return Series(self.algebra, of_power) + Series(self.algebra, of_angle)

    def pay_for_expression(self) -> None:
        """Spend what `expression` will cost."""
        self.algebra.spend(_COST_OF_A_SYMPY_TERM * len(self.terms))

    def expression(self, negligible: float, outer: Sequence[Any]) -> Any:
        """Return this in SymPy, gathered by sine, cosine and the powers of the `outer` symbols."""
        symbols = self.algebra.symbols
        groups: dict[Any, dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for key, value in self.terms.items():
            powers, rates = self.algebra.unpack(key)
            # Of a conjugate pair, the one whose first rate is positive stands for both.
            if rates and rates[min(rates)] < 0:
                continue
            angle = sympy.Add(*(_number(rate) * symbols[i] for i, rate in rates.items()))
            factors = [(symbols[i] in outer, symbols[i] ** power) for i, power in powers.items()]
            shared = sympy.Mul(*(factor for is_outer, factor in factors if is_outer))
            own = sympy.Mul(*(factor for is_outer, factor in factors if not is_outer))
            parts = [(2 * value.real, sympy.cos), (-2 * value.imag, sympy.sin)]
            for amount, function in parts if rates else [(value.real, None)]:
                if abs(amount) > max(negligible, _CANCELLED * abs(value)):
                    groups[shared][function(angle) if function else 1].append(
                        (_number(amount), own)
                    )
        sums = {
            factor: sympy.Add(*(_gathered(terms, wave) for wave, terms in waves.items()))
            for factor, waves in groups.items()
        }
        return sympy.Add(*(factor * total for factor, total in sums.items()))


def _gathered(terms: list[tuple[Any, Any]], wave: Any) -> Any:
    """Return wave times the sum of (number, symbols) terms, with what they share outside."""
    powers = [product.as_powers_dict() for _, product in terms]
    common = sympy.Mul(*(base ** min(p.get(base, 0) for p in powers) for base in powers[0]))
    numbers = {number for number, _ in terms}
    if len(numbers) == 1:
        rest = sympy.Add(*(product / common for _, product in terms))
        return sympy.Mul(*numbers, common, wave, rest)
    rest = sympy.Add(*(number * (product / common) for number, product in terms))
    return sympy.Mul(common, wave, rest)
