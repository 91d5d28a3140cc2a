"""Run a program as generated Python: on floats for one sample, on NumPy columns for a batch."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.program import Program
from robot_dynamics.compiler.source_code import listing

_SPELLINGS = {"abs": "abs({})", "select": "where({} > 0, {}, {})"}
_ON_FLOATS = {"where": lambda condition, a, b: a if condition else b, **vars(math)}
_ON_COLUMNS = {name: getattr(np, name) for name in ("where", "sin", "cos", "sqrt", "inf", "nan")}
_LIVE_VALUES = 2**22  # every temporary lives to the end, so long programs take fewer rows at a time


class PythonEngine:
    """The same services as `NativeEngine`, with no compiler."""

    def __init__(self, program: Program) -> None:
        self.signature = signature = program.signature
        inputs = tuple((f"x{k}", size) for k, size in enumerate(signature.input_sizes))
        code = listing(replace(program, signature=replace(signature, inputs=inputs)), _SPELLINGS)
        lines = [f"def kernel({', '.join(name for name, _ in inputs)}):"]
        lines += [f"    {name} = {expression}" for name, expression in code.assignments]
        lines.append(f"    return [{', '.join(code.results)}]")
        module = compile("\n".join(lines), "<generated kernel>", "exec")
        spaces: list[dict[str, Any]] = [dict(_ON_FLOATS), dict(_ON_COLUMNS)]
        for space in spaces:
            exec(module, space)
        self._on_floats, self._on_columns = (space["kernel"] for space in spaces)
        self._block = max(16, min(4096, _LIVE_VALUES // len(lines)))

    def _split(self, values: Array) -> list[Array]:
        """Return each output from the last axis of all their values."""
        outputs, start = [], 0
        for shape in self.signature.outputs:
            end = start + math.prod(shape)
            outputs.append(values[..., start:end].reshape((*values.shape[:-1], *shape)).copy())
            start = end
        return outputs

    def single(self, *arrays: Array) -> Any:
        """Return the outputs for one sample."""
        try:
            values = self._on_floats(*(array.tolist() for array in arrays))
        except (ArithmeticError, ValueError):  # floats raise where machine code gives inf or NaN
            with np.errstate(all="ignore"):
                values = self._on_columns(*arrays)
        outputs = [a if a.ndim else float(a) for a in self._split(np.array(values, dtype=float))]
        return tuple(outputs) if self.signature.returns_tuple else outputs[0]

    def function(
        self, otherwise: Callable[..., Any], bound: tuple[Array, ...]
    ) -> Callable[..., Any]:
        """Return `otherwise`: this engine has no shorter way in."""
        return otherwise

    def run(
        self, arrays: Sequence[NDArray[Any]], out: Sequence[Array], steps: int, carried: int
    ) -> None:
        """Fill `out`. After each step, the first `carried` outputs replace the first inputs."""
        for first in range(0, len(out[0]), self._block):
            block = slice(first, first + self._block)
            current = [a if a.ndim == 1 else a[block] for a in arrays]
            for step in range(steps):
                now = (a[:, step] if a.ndim == 3 else a for a in current)
                with np.errstate(all="ignore"):
                    columns = iter(
                        self._on_columns(*(np.array(a.T, float, order="C") for a in now))
                    )
                written = [a[block, step] if a.ndim == 3 else a[block] for a in out]
                for output in written:
                    for k in range(output.shape[1]):
                        output[:, k] = next(columns)
                current[:carried] = written[:carried]
