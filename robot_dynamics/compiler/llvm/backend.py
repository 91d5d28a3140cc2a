"""Compile a program to an object file with llvmlite, and load one."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from robot_dynamics.compiler.llvm import cpython
from robot_dynamics.compiler.llvm.batch_entry import emit_batch_entry
from robot_dynamics.compiler.llvm.core import emit_core
from robot_dynamics.compiler.llvm.machine_code import MachineCode
from robot_dynamics.compiler.llvm.single_entry import emit_single_entry
from robot_dynamics.compiler.program import Program

_LOCK = threading.Lock()


@dataclass(frozen=True)
class Target:
    """A CPU, in LLVM's words."""

    triple: str
    cpu: str
    features: str

    @property
    def lanes(self) -> int:
        """How many doubles its vectors hold: 8 with AVX-512, 4 with AVX, 2 with SSE2 or NEON."""
        features = self.features.split(",")
        return 8 if "+avx512f" in features else 4 if "+avx" in features else 2

    def machine(self, level: int = 2) -> Any:
        """Return a new LLVM target machine, at that level of optimisation."""
        target = llvm.Target.from_triple(self.triple)
        relocation = "static" if self.triple.startswith("x86") else "default"
        return target.create_target_machine(self.cpu, self.features, level, relocation, jit=True)


@cache
def host() -> Target:
    """Return the CPU at hand."""
    if llvm.llvm_version_info[0] < 20:  # later versions initialise themselves, and refuse this
        llvm.initialize()
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    return Target(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


def compile_program(program: Program, batch: bool, target: Target | None = None) -> MachineCode:
    """Return machine code for one sample at a time, or for a batch."""
    target = target or host()
    lanes = target.lanes if batch else 1
    core = emit_core(program, lanes, target.lanes)
    signature = program.signature
    entry = (
        emit_batch_entry(signature, lanes) if batch else emit_single_entry(signature, core.slots)
    )
    with _LOCK:
        module = llvm.parse_assembly(f"{core.text}\n{entry}", llvm.create_context())
        machine = target.machine(0 if program.seldom else 2)
        module.triple, module.data_layout = target.triple, str(machine.target_data)
        image = machine.emit_object(module)
        module.close()
    return MachineCode(signature, lanes, core.slots, len(program.nodes), image)


def load(image: bytes) -> tuple[int, object]:
    """Return the address of an object file's `entry`, and what keeps it in memory."""
    with _LOCK:
        for symbol, address in cpython.numpy_symbols().items():
            llvm.add_symbol(symbol, address)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(image))
        engine.finalize_object()
        return engine.get_function_address("entry"), engine
