"""Run a program as machine code, compiled on first use or taken from the cache."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import disk_cache
from robot_dynamics.compiler.executable_memory import DENIED, may_run_new_code
from robot_dynamics.compiler.fingerprint import digest, toolchain_digest
from robot_dynamics.compiler.llvm import cpython
from robot_dynamics.compiler.llvm.machine_code import MachineCode
from robot_dynamics.compiler.parallel import for_blocks
from robot_dynamics.compiler.program import Program, Signature
from robot_dynamics.errors import RobotDynamicsError

_BATCH_ENTRY = ctypes.CFUNCTYPE(None, ctypes.py_object, *[ctypes.c_int64] * 4)
_CONVERTED_VALUES = 2**16  # how much of an array that is not float64 is copied at a time


def _llvm() -> Any:
    from robot_dynamics.compiler.llvm import backend

    return backend


def _is_direct(array: NDArray[Any]) -> bool:
    """Return whether machine code can read the array where it lies."""
    return bool(array.dtype == cpython.FLOAT64)


class _State(tuple[Any, ...]):
    """The `self` of a kernel's built-in function, which pickle stores as `getattr(self, name)`."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """Have the function come back as the Python one that it stands in for."""
        otherwise = self[0]
        return SimpleNamespace, (), {otherwise.__name__: otherwise}


class NativeEngine:
    """The two compiled forms of one program. `identity` must tell it from every other."""

    def __init__(self, identity: str, program: Callable[[], Program]) -> None:
        self._identity, self._program = identity, program

    def _load(self, batch: bool) -> tuple[MachineCode, int, object]:
        if not may_run_new_code():
            raise RobotDynamicsError(f"a compiled kernel cannot be loaded: {DENIED}")
        key = digest(self._identity, batch, toolchain_digest())
        data = disk_cache.read(key)
        if data is None:
            data = _llvm().compile_program(self._program(), batch).to_bytes()
            disk_cache.write(key, data)
        code = MachineCode.from_bytes(data)
        address, owner = _llvm().load(code.image)
        return code, address, owner

    @cached_property
    def _single(self) -> tuple[MachineCode, int, object]:
        return self._load(batch=False)

    @cached_property
    def _batch(self) -> tuple[MachineCode, Callable[..., None], object]:
        code, address, owner = self._load(batch=True)
        return code, _BATCH_ENTRY(address), owner

    def function(
        self, otherwise: Callable[..., Any], bound: tuple[Array, ...]
    ) -> Callable[..., Any]:
        """Return a built-in function of one sample, with `bound` as its last inputs.

        It hands any call that is not on plain float64 vectors of the right sizes to `otherwise`,
        which must be a Python function or method.
        """
        _, address, owner = self._single
        state = _State((otherwise, bound, owner))
        return cpython.builtin_function(address, state, otherwise.__name__, otherwise.__doc__ or "")

    @property
    def signature(self) -> Signature:
        """What the program takes and gives."""
        return self._batch[0].signature

    def run(
        self, arrays: Sequence[NDArray[Any]], out: Sequence[Array], steps: int, carried: int
    ) -> None:
        """Fill `out`. After each step, the first `carried` outputs replace the first inputs."""
        code, entry, _ = self._batch
        rows, values = len(out[0]), sum(code.signature.output_sizes[:carried])
        if values > sum(code.signature.input_sizes):
            raise ValueError("more values are carried from step to step than the inputs hold")
        awkward = [a for a in arrays if not _is_direct(a)]

        def work(first: int, end: int) -> None:
            scratch = np.empty(code.lanes * code.slots + 8)
            if not awkward:
                entry((*arrays, *out, scratch), first, end, steps, values)
                return
            blocks = [a if a.ndim == 1 else a[first:end] for a in (*arrays, *out)]
            blocks = [a if _is_direct(a) else np.array(a, np.float64, order="C") for a in blocks]
            entry((*blocks, scratch), 0, end - first, steps, values)

        most_rows = (
            _CONVERTED_VALUES // (sum(a[:1].size for a in awkward) or 1) if awkward else rows
        )
        for_blocks(rows, code.operations * steps, most_rows, work)
