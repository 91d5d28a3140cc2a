"""A generic function, made callable on NumPy arrays at the speed of machine code."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.arguments import checked
from robot_dynamics.compiler.executable_memory import DENIED, may_run_new_code
from robot_dynamics.compiler.fingerprint import digest
from robot_dynamics.compiler.llvm import cpython
from robot_dynamics.compiler.native_engine import NativeEngine
from robot_dynamics.compiler.program import Program, trace
from robot_dynamics.errors import RobotDynamicsWarning

if TYPE_CHECKING:
    from robot_dynamics.compiler.python_engine import PythonEngine


@cache
def _obstacle() -> str | None:
    """Return why this installation cannot compile kernels, if it cannot."""
    try:
        import llvmlite  # noqa: F401
    except ImportError:
        return "llvmlite is not installed (pip install llvmlite, or apt install python3-llvmlite)"
    if not cpython.layout_is_known():
        return "compiled kernels need 64-bit little-endian CPython"
    return None


@cache
def _warn_once(reason: str) -> None:
    message = f"{reason}, so the dynamics run as generated Python, about a hundred times slower"
    warnings.warn(message, RobotDynamicsWarning, stacklevel=2)


def _can_compile() -> bool:
    reason = _obstacle()
    # Asked each time, since a process may give up the right while it runs.
    if not reason and not may_run_new_code():
        reason = DENIED
    if reason:
        _warn_once(reason)
    return not reason


class Kernel:
    """A function of named vectors, traced and compiled on first use.

    `identity` must change whenever the traced program would; it lets the cache answer with no
    tracing. Without one, the program is traced and is its own identity. A program larger than
    `budget` raises `OverBudget` where it would be compiled.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        inputs: Mapping[str, int],
        identity: str | None = None,
        budget: float = math.inf,
        native: bool = True,
    ) -> None:
        self.inputs = tuple(inputs.items())
        self._function, self._identity, self._budget = function, identity, budget
        self._native = native

    def program(self) -> Program:
        """Return a new trace of the function."""
        return trace(self._function, dict(self.inputs), self._budget)

    @cached_property
    def _engine(self) -> NativeEngine | PythonEngine:
        if not (self._native and _can_compile()):
            from robot_dynamics.compiler.python_engine import PythonEngine

            return PythonEngine(self.program())
        if self._identity is not None:
            return NativeEngine(self._identity, self.program)
        program = self.program()
        return NativeEngine(digest(program), lambda: program)

    @cached_property
    def _single(self) -> Callable[..., Any]:
        engine = self._engine
        return self.function(_unreachable) if isinstance(engine, NativeEngine) else engine.single

    def __call__(self, *values: Any) -> Any:
        """Return the outputs for one sample, or stacked for a batch."""
        return self.evaluate(*checked(self.inputs, values))

    def evaluate(self, arrays: Sequence[NDArray[Any]], rows: int | None) -> Any:
        """Return the outputs for what `checked` returned."""
        return self._single(*arrays) if rows is None else self.run(arrays, rows)

    def run(self, arrays: Sequence[NDArray[Any]], rows: int, steps: int | None = None) -> Any:
        """Return the outputs for checked arrays, each of shape (n,) or (rows, n).

        With `steps`, run that many times, with each step's outputs as the next one's first inputs,
        and return them all. The other inputs may then have shape (rows, steps, n).
        """
        signature, leading = self._engine.signature, (rows,) if steps is None else (rows, steps)
        flat = [np.empty((*leading, size)) for size in signature.output_sizes]
        if steps != 0:
            self._engine.run(arrays, flat, steps or 1, len(flat) if (steps or 1) > 1 else 0)
        outputs = [a.reshape(leading + s) for a, s in zip(flat, signature.outputs, strict=True)]
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def run_into(self, out: Sequence[Array], arrays: Sequence[Array], steps: int = 1) -> None:
        """Write the outputs, flattened, to float64 arrays of any strides, over that many steps.

        An array of shape (rows, steps, n) has values for each step. An output of shape (rows, n)
        accumulates: it is the next step's input in the same place, so such outputs come first.
        """
        signature, rows = self._engine.signature, len(out[0])
        sizes = (*signature.input_sizes, *signature.output_sizes)
        for k, (array, size) in enumerate(zip((*arrays, *out), sizes, strict=True)):
            shapes = [(rows, size), (rows, steps, size), *[(size,)] * (k < len(arrays))]
            if array.shape not in shapes or array.dtype != np.float64:
                raise ValueError(f"array {k} is {array.dtype} {array.shape}, not float64 {shapes}")
        self._engine.run(arrays, out, steps, sum(a.ndim == 2 for a in out) if steps > 1 else 0)

    def function(
        self, otherwise: Callable[..., Any], bound: tuple[Array, ...] = ()
    ) -> Callable[..., Any]:
        """Return the quickest callable for one sample, with `bound` as its last inputs.

        `otherwise` is a Python function or method that serves every other kind of call.
        """
        return self._engine.function(otherwise, bound)


def _unreachable(*arrays: Array) -> None:
    raise AssertionError("a compiled kernel refused arguments that had passed its checks")


def compile_kernel(function: Callable[..., Any], inputs: Mapping[str, int]) -> Callable[..., Any]:
    """Return `function`, which takes lists of scalars, as a function of arrays, compiled now."""
    kernel = Kernel(function, inputs)
    return kernel.function(kernel.__call__)
