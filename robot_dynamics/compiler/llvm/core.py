"""A program as the function `@core(memory)`, for one sample or for a vector of them.

`memory` is an array of slots, each one value wide: the inputs, then the outputs, then the values
that one piece of the program leaves for another.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from robot_dynamics.compiler.graph import Node, Ref
from robot_dynamics.compiler.llvm.sincos import sincos
from robot_dynamics.compiler.llvm.syntax import (
    Function,
    declarations,
    intrinsic,
    literal,
    splat,
    vector_type,
)
from robot_dynamics.compiler.program import Program
from robot_dynamics.compiler.schedule import Schedule, Store, Trigonometry, schedule


@dataclass(frozen=True)
class Core:
    """The IR, and how many slots of memory it needs."""

    text: str
    slots: int


class _Slots:
    """Where each value that outlives its piece is kept. A slot is reused after its last read."""

    def __init__(self, plan: Schedule) -> None:
        self.home, self.count = dict(plan.homes), plan.slots
        self.last_reader = {
            abs(ref): number
            for number, piece in enumerate(plan.pieces)
            if isinstance(piece, list)
            for step in piece
            for ref in ((step.ref,) if isinstance(step, Store) else step[1][1:])
        }
        self._free: list[int] = []
        self._expiring: dict[int, list[int]] = defaultdict(list)

    def keep(self, node: int) -> int:
        if not self._free:
            self._free.append(self.count)
            self.count += 1
        slot = self.home[node] = self._free.pop()
        self._expiring[self.last_reader[node]].append(slot)
        return slot

    def end_piece(self, number: int) -> None:
        self._free += self._expiring.pop(number, [])


class _PieceWriter:
    """One piece as a function of the memory and of the table of constants."""

    def __init__(
        self, name: str, lanes: int, values: dict[int, float], home: dict[int, int]
    ) -> None:
        self.V = V = vector_type(lanes)
        self.function = Function(f"internal void @{name}({V}* noalias %m, double* %k) noinline")
        self.constants: list[float] = []
        self._lanes, self._values, self._home = lanes, values, home
        self._names: dict[Ref, str] = {}

    def _slot(self, slot: int) -> str:
        address = self.function.value(f"getelementptr {self.V}, {self.V}* %m, i64 {slot}")
        return f"{self.V}* {address}, align {8 * self._lanes}"

    def _constant(self, value: float) -> str:
        if value == 0:
            return splat(self._lanes, "0.0")
        f, V = self.function, self.V
        address = f.value(f"getelementptr double, double* %k, i64 {len(self.constants)}")
        self.constants.append(value)
        x = f.value(f"load double, double* {address}, align 8, !invariant.load !0")
        if self._lanes == 1:
            return x
        first = f.value(f"insertelement {V} undef, double {x}, i32 0")
        return f.value(
            f"shufflevector {V} {first}, {V} undef, <{self._lanes} x i32> zeroinitializer"
        )

    def read(self, ref: Ref) -> str:
        name = self._names.get(ref)
        if name is None:
            value = self._values.get(abs(ref))
            if value is not None:
                name = self._constant(-value if ref < 0 else value)
            elif ref < 0:
                name = self.function.value(f"fneg {self.V} {self.read(-ref)}")
            else:
                name = self.function.value(f"load {self.V}, {self._slot(self._home[ref])}")
            self._names[ref] = name
        return name

    def write(self, ref: Ref, slot: int) -> None:
        # Volatile only keeps LLVM from looking for stores to merge, which takes quadratic time.
        self.function.add(f"store volatile {self.V} {self.read(ref)}, {self._slot(slot)}")

    def compute(self, index: int, node: Node) -> None:
        V, operation = self.V, node[0]
        x = [self.read(ref) for ref in node[1:]]
        if operation == "add":
            text = f"fadd {V} {x[0]}, {x[1]}"
        elif operation in ("multiply", "scale"):
            text = f"fmul {V} {x[0]}, {x[1]}"
        elif operation == "reciprocal":
            text = f"fdiv {V} {splat(self._lanes, '1.0')}, {x[0]}"
        elif operation == "select":
            positive = self.function.value(f"fcmp ogt {V} {x[0]}, {self.read(0)}")
            text = f"select {vector_type(self._lanes, 'i1')} {positive}, {V} {x[1]}, {V} {x[2]}"
        else:
            name = {"fma": "fmuladd", "abs": "fabs", "sqrt": "sqrt"}[operation]
            text = f"call {V} {intrinsic(name, self._lanes)}({', '.join(f'{V} {a}' for a in x)})"
        self._names[index] = self.function.value(text)


def emit_core(program: Program, lanes: int, cpu_lanes: int) -> Core:
    """Return `@core` on slots of `lanes` doubles, for a CPU whose vectors hold `cpu_lanes`."""
    wide = 2 * cpu_lanes  # a sine is one long chain, so two at a time keep the CPU busy
    plan = schedule(program, wide // lanes)
    slots = _Slots(plan)
    numbers = {i: node[1] for i, node in enumerate(program.nodes) if node[0] == "constant"}

    core = Function("internal void @core(i8* %memory) noinline")
    memory = core.value(f"bitcast i8* %memory to {vector_type(lanes)}*")
    parts = [declarations(width) for width in sorted({1, lanes, wide})] + [sincos(wide)]
    for number, piece in enumerate(plan.pieces):
        if isinstance(piece, Trigonometry):
            angles = core.value(f"getelementptr i8, i8* %memory, i64 {8 * lanes * piece.first}")
            core.add(f"call void @sincos_all(i8* {angles}, i64 {8 * lanes * piece.count})")
            continue
        writer = _PieceWriter(f"piece{number}", lanes, numbers, slots.home)
        for step in piece:
            if isinstance(step, Store):
                writer.write(step.ref, step.slot)
                continue
            index, node = step
            writer.compute(index, node)
            if slots.last_reader[index] > number:
                writer.write(index, slots.keep(index))
        slots.end_piece(number)
        writer.function.add("ret void")
        table = f"[{len(writer.constants)} x double]"
        values = ", ".join(f"double {literal(x)}" for x in writer.constants)
        parts += [str(writer.function), f"@k{number} = internal constant {table} [{values}]"]
        constants = core.value(f"bitcast {table}* @k{number} to double*")
        core.add(f"call void @piece{number}({writer.V}* {memory}, double* {constants})")
    core.add("ret void")
    return Core("\n".join([*parts, str(core), "!0 = !{}"]), slots.count)
