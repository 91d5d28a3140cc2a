"""Named records of numbers, and the flat vectors in which a kernel takes and gives them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Generic, TypeVar, cast

import numpy as np

from robot_dynamics.arrays import Array

Record = TypeVar("Record")


class Constants:
    """An object that traced code can use as a record, in the way that it can a named tuple.

    Its floats, float arrays and records become inputs, so changing them compiles nothing. Its
    integers, booleans, strings and plain tuples are structure, which is compiled in. The trace
    does not see any other attribute, and so cannot freeze a number that is later changed.
    """


def _is_record(value: Any) -> bool:
    return isinstance(value, Constants) or hasattr(value, "_fields")


def _is_input(value: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and value.dtype == float
    return is_array or isinstance(value, float) or _is_record(value)


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, Constants):
        # By name, so that the order in which a constructor's branches set them changes no layout.
        return {name: value for name, value in sorted(vars(record).items()) if _is_input(value)}
    return dict(zip(record._fields, record, strict=True))


def _structure(record: Any) -> dict[str, Any]:
    return {
        name: value
        for name, value in (vars(record) if isinstance(record, Constants) else {}).items()
        if isinstance(value, int | str | tuple | np.ndarray) and not _is_input(value)
    }


class Layout(Generic[Record]):
    """Where each number of records shaped like `example` lies in a flat vector."""

    def __init__(self, example: Record, start: int = 0) -> None:
        self._kind, self._structure = type(example), _structure(example)
        self._parts: dict[str, Layout[Any] | tuple[Any, tuple[int, ...]]] = {}
        self.end = start
        for name, value in _fields(example).items():
            if _is_record(value):
                self._parts[name] = part = Layout(value, self.end)
                self.end = part.end
            else:
                shape, first = np.shape(value), self.end
                self.end += np.size(value)
                self._parts[name] = (slice(first, self.end) if shape else first, shape)

    @property
    def key(self) -> tuple[Any, ...]:
        """Equal for layouts that one compiled program can serve."""
        parts = [(n, p.key if isinstance(p, Layout) else p[1]) for n, p in self._parts.items()]
        structure = [
            (name, tuple(value.tolist()) if isinstance(value, np.ndarray) else value)
            for name, value in self._structure.items()
        ]
        return (self._kind, *parts, *structure)

    def places(self) -> Iterator[tuple[str, Any]]:
        """Yield each field's dotted name, with its index or its slice."""
        for name, part in self._parts.items():
            if isinstance(part, Layout):
                yield from ((f"{name}.{inner}", place) for inner, place in part.places())
            else:
                yield name, part[0]

    def read(self, flat: Array) -> Record:
        """Return the record in a vector. Its arrays are views of that vector."""
        fields = {}
        for name, part in self._parts.items():
            if isinstance(part, Layout):
                fields[name] = part.read(flat)
            else:
                place, shape = part
                fields[name] = flat[place].reshape(shape) if len(shape) > 1 else flat[place]
        if not issubclass(self._kind, Constants):
            return self._kind(**fields)
        record = object.__new__(self._kind)
        vars(record).update(self._structure, **fields)
        return cast(Record, record)

    def write(self, record: Record, dtype: type = float) -> Array:
        """Return a record as a new vector. One number may stand for a whole array."""
        flat: Array = np.empty(self.end, dtype)
        self._fill(flat, record)
        return flat

    def _fill(self, flat: Array, record: Any) -> None:
        for name, part in self._parts.items():
            value = getattr(record, name)
            if isinstance(part, Layout):
                part._fill(flat, value)
            else:
                flat[part[0]] = np.ravel(value) if len(part[1]) > 1 else value
