"""Checks of the arrays that users pass: one sample of shape (n,), or a batch of shape (N, n)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.errors import InputError

Inputs = Sequence[tuple[str, int]]

_FLOAT64 = np.dtype(np.float64)


def real_array(name: str, value: Any) -> NDArray[Any]:
    """Return `value` as an array of real numbers, without copying one that is."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers with rows of one length") from None
    if array.dtype.kind not in "fiub":
        kind = "None" if value is None else f"{array.dtype.name} values"
        raise InputError(f"{name} must hold real numbers, not {kind}")
    if array is not value and isinstance(value, np.ndarray) and np.ma.is_masked(value):
        raise InputError(f"{name} has masked values: fill or drop them first")
    return array


def checked(inputs: Inputs, values: Sequence[Any]) -> tuple[list[NDArray[Any]], int | None]:
    """Return the arrays and the batch's length, or None for one sample.

    One sample is made contiguous float64. A batch is left as it is, since a copy could double the
    memory in use; a vector among its arguments serves every row.
    """
    if len(values) != len(inputs):
        names = ", ".join(name for name, _ in inputs)
        raise TypeError(f"expected {len(inputs)} arguments ({names}), got {len(values)}")
    arrays = []
    leader: tuple[str, tuple[int, ...]] | None = None
    for (name, size), value in zip(inputs, values, strict=True):
        plain = type(value) is np.ndarray and value.dtype is _FLOAT64
        if plain and value.shape == (size,) and value.strides == (8,):
            arrays.append(value)
            continue
        array = real_array(name, value)
        if array.shape == (size,):
            array = np.ascontiguousarray(array, dtype=np.float64)
        elif array.shape[1:] != (size,):
            raise InputError(
                f"{name} has shape {array.shape}, but must be ({size},) or (N, {size})"
            )
        elif leader is None:
            leader = (name, array.shape)
        elif len(array) != leader[1][0]:
            raise InputError(
                f"{name} has shape {array.shape}, but {leader[0]} has shape {leader[1]}: "
                "batches must have the same number of rows"
            )
        arrays.append(array)
    return arrays, None if leader is None else leader[1][0]
