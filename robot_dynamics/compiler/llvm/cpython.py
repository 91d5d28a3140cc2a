"""What generated code needs to know of CPython and NumPy: field offsets and C functions."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

HEADER = object.__basicsize__
OBJECT_TYPE = HEADER - 8
TYPE_VECTORCALL_OFFSET = HEADER + 40
TUPLE_ITEMS = tuple.__basicsize__
ARRAY_DATA, ARRAY_NDIM, ARRAY_SHAPE, ARRAY_STRIDES, ARRAY_DTYPE = (
    HEADER + offset for offset in (0, 8, 16, 24, 40)
)
DTYPE_LETTER = HEADER + 9
DTYPE_BYTE_ORDER = HEADER + 10
FLOAT64 = np.dtype(np.float64)

_PYARRAY_NEW = 93  # its place in NumPy's table of C functions, the same in NumPy 1 and 2
_FASTCALL_WITH_KEYWORDS = 0x80 | 0x02


def layout_is_known() -> bool:
    """Return whether the offsets above hold in this interpreter, by reading real objects."""
    if sys.implementation.name != "cpython" or sys.byteorder != "little" or sys.maxsize < 2**32:
        return False

    def word(address: int) -> int:
        return ctypes.c_uint64.from_address(address).value

    probe = np.zeros(6)[::2]
    holder = (probe,)
    return (
        word(id(probe) + OBJECT_TYPE) == id(np.ndarray)
        and word(id(holder) + TUPLE_ITEMS) == id(probe)
        and word(id(probe) + ARRAY_DATA) == probe.ctypes.data
        and word(id(probe) + ARRAY_DTYPE) == id(probe.dtype)
        and word(word(id(probe) + ARRAY_SHAPE)) == 3
        and word(word(id(probe) + ARRAY_STRIDES)) == 16
        and ctypes.string_at(id(probe.dtype) + DTYPE_LETTER, 2) == b"d="
    )


def _api(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


def numpy_symbols() -> dict[str, int]:
    """Return where the parts of NumPy that generated code uses lie in this process."""
    modules = ("numpy._core._multiarray_umath", "numpy.core._multiarray_umath")
    capsule = next(sys.modules[name] for name in modules if name in sys.modules)._ARRAY_API
    get_pointer = _api("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    new = ctypes.c_uint64.from_address(get_pointer(capsule, None) + 8 * _PYARRAY_NEW).value
    return {"rd_ndarray": id(np.ndarray), "rd_PyArray_New": new}


class _MethodDef(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    ]


@cache
def _method_def(address: int, name: str, doc: str) -> _MethodDef:
    definition = _MethodDef(name.encode(), address, _FASTCALL_WITH_KEYWORDS, doc.encode())
    # CPython reads it while it destroys the function, as late as shutdown: it must never be freed.
    _api("Py_IncRef", None, ctypes.py_object)(definition)
    return definition


def builtin_function(
    address: int, state: tuple[Any, ...], name: str, doc: str
) -> Callable[..., Any]:
    """Return the code at `address` as a built-in function, which receives `state` as its self."""
    new = _api(
        "PyCFunction_NewEx", ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )
    function: Callable[..., Any] = new(
        ctypes.addressof(_method_def(address, name, doc)), state, None
    )
    return function
