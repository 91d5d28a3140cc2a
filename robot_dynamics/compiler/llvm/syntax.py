"""Spelling of LLVM IR.

The IR is written as text, which is many times quicker than llvmlite's builder, and with typed
pointers, which both old and new LLVM read.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable


def literal(value: float) -> str:
    """Return a double, exactly."""
    return "0x" + struct.pack(">d", value).hex().upper()


def vector_type(lanes: int, element: str = "double") -> str:
    """Return the type of `lanes` values side by side; one lane is the element itself."""
    return element if lanes == 1 else f"<{lanes} x {element}>"


def splat(lanes: int, text: str, element: str = "double") -> str:
    """Return a constant with `text` in every lane."""
    return text if lanes == 1 else "<" + ", ".join([f"{element} {text}"] * lanes) + ">"


def mask(indices: Iterable[int]) -> str:
    """Return the last operand of a shufflevector."""
    entries = [f"i32 {i}" for i in indices]
    return f"<{len(entries)} x i32> <{', '.join(entries)}>"


def intrinsic(name: str, lanes: int) -> str:
    """Return the name of an LLVM intrinsic on doubles."""
    return f"@llvm.{name}.{'' if lanes == 1 else f'v{lanes}'}f64"


def declarations(lanes: int) -> str:
    """Return the declarations of the intrinsics that programs use."""
    V = vector_type(lanes)
    return "\n".join(
        f"declare {V} {intrinsic(name, lanes)}({', '.join([V] * arity)})"
        for name, arity in (("fmuladd", 3), ("fabs", 1), ("sqrt", 1))
    )


class Function:
    """The lines of one function, with fresh names for its values."""

    def __init__(self, header: str) -> None:
        self._lines = [f"define {header} nounwind {{", "start:"]

    def value(self, instruction: str) -> str:
        """Add an instruction and return the name of its result."""
        name = f"%t{len(self._lines)}"
        self._lines.append(f"{name} = {instruction}")
        return name

    def add(self, *lines: str) -> None:
        """Add instructions or labels as they are."""
        self._lines += lines

    def require(self, condition: str, otherwise: str) -> None:
        """Go on if the comparison holds, and jump to a label if not."""
        holds, label = self.value(condition), f"ok{len(self._lines)}"
        self.add(f"br i1 {holds}, label %{label}, label %{otherwise}", f"{label}:")

    def at(self, address: str, offset: int | str, kind: str) -> str:
        """Return a pointer to a `kind` that lies `offset` bytes past an i8*."""
        byte = self.value(f"getelementptr i8, i8* {address}, i64 {offset}")
        return self.value(f"bitcast i8* {byte} to {kind}*")

    def load(self, address: str, offset: int | str, kind: str, align: int = 1) -> str:
        """Return the `kind` that lies `offset` bytes past an i8*."""
        return self.value(f"load {kind}, {kind}* {self.at(address, offset, kind)}, align {align}")

    def store(self, value: str, address: str, offset: int | str, kind: str, align: int = 1) -> None:
        """Write a `kind` at `offset` bytes past an i8*."""
        self.add(f"store {kind} {value}, {kind}* {self.at(address, offset, kind)}, align {align}")

    def begin_loop(self, name: str, first: str = "0") -> str:
        """Open a loop that runs at least once, and return its counter."""
        self.add(f"br label %{name}.before", f"{name}.before:", f"br label %{name}.top")
        self.add(f"{name}.top:")
        self.add(f"%{name} = phi i64 [{first}, %{name}.before], [%{name}.next, %{name}.bottom]")
        return f"%{name}"

    def end_loop(self, name: str, step: int, limit: int | str) -> None:
        """Close a loop, which goes round again while its counter is below `limit`."""
        self.add(f"br label %{name}.bottom", f"{name}.bottom:")
        self.add(f"%{name}.next = add i64 %{name}, {step}")
        again = self.value(f"icmp slt i64 %{name}.next, {limit}")
        self.add(f"br i1 {again}, label %{name}.top, label %{name}.after", f"{name}.after:")

    def __str__(self) -> str:
        return "\n".join([*self._lines, "}"])
