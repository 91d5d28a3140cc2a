"""Whether a function can be traced: all that it reads must be known, and it must change nothing.

A trace runs a function once. One that counts its calls, draws random numbers or reads a gain that
is changed later would be frozen in silence, so whatever is not plainly safe is called instead.
"""

from __future__ import annotations

import dis
import math
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

_PURE = (np, math, abs, min, max, sum, len, range, zip, enumerate, list, tuple, reversed)
_CHANGES_OR_CATCHES = (
    "STORE_GLOBAL",
    "STORE_ATTR",
    "IMPORT_NAME",
    "PUSH_EXC_INFO",
    "SETUP_FINALLY",
)
_NUMPY_IMPURE = ("random", "load", "save", "from", "genfrom", "memmap", "datetime", "empty")
_MOST_VALUES = 64


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    simple = isinstance(value, int | float | str | np.ufunc | None)
    return simple or any(value is each for each in _PURE)


class Captured:
    """The values that a function reads from outside itself, as they are now."""

    def __init__(self, function: Any) -> None:
        self._values: list[tuple[Callable[[], Any], Any]] = []
        self.arrays: list[tuple[Any, bytes]] = []
        self.pure = self._scan(function)

    @property
    def key(self) -> tuple[Any, ...]:
        """Equal for functions that one trace can serve."""
        values = (value for _, value in self._values if not isinstance(value, np.ndarray))
        return (*values, *((array.shape, data) for array, data in self.arrays))

    def unchanged(self) -> bool:
        """Return whether every value is still the same."""
        for read, value in self._values:
            if read() is not value:
                return False
        return all(array.tobytes() == data for array, data in self.arrays)

    def _scan(self, function: Any) -> bool:
        if not isinstance(function, FunctionType) or function.__kwdefaults__:
            return False
        code, readers = function.__code__, list[Callable[[], Any]]()
        for step in _instructions(code):
            rebinds = step.opname == "STORE_DEREF" and step.argval in code.co_freevars
            impure = "LOAD_" in step.opname and str(step.argval).startswith(_NUMPY_IMPURE)
            if step.opname in _CHANGES_OR_CATCHES or rebinds or impure:
                return False
            if step.opname == "LOAD_GLOBAL":
                builtin = function.__builtins__.get(step.argval, Ellipsis)
                readers.append(partial(function.__globals__.get, step.argval, builtin))
        readers += [partial(getattr, cell, "cell_contents") for cell in function.__closure__ or ()]
        defaults = function.__defaults__ or ()
        return all(map(self._note, readers + [partial(lambda x: x, x) for x in defaults]))

    def _note(self, read: Callable[[], Any]) -> bool:
        try:
            value = read()
        except ValueError:  # a variable that has no value yet
            return False
        self._values.append((read, value))
        if len(self._values) > _MOST_VALUES:
            return False
        if type(value) is np.ndarray and value.dtype != object:
            self.arrays.append((value, value.tobytes()))
            return True
        return _is_constant(value) or self._scan(value)
