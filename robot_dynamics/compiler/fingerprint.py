"""Hashes of all that decides a kernel's machine code."""

from __future__ import annotations

import hashlib
import itertools
import platform
import sys
from functools import cache
from pathlib import Path

_CPU_FIELDS = ("vendor_id", "cpu family", "model", "flags", "Features", "CPU ")


def digest(*parts: object) -> str:
    """Return a hash of values whose repr tells them apart."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def source_digest(folder: Path) -> str:
    """Return a hash of the Python files in and below a folder."""
    files = sorted(folder.rglob("*.py"))
    return digest(*(hashlib.sha256(path.read_bytes()).digest() for path in files))


def _cpu() -> object:
    # Asking Linux spares a cached start the import of LLVM, which takes longer than all the rest.
    try:
        with open("/proc/cpuinfo", encoding="utf-8") as file:
            first_core = list(itertools.takewhile(str.strip, file))
    except OSError:
        first_core = []
    if any(line.startswith(("flags", "Features")) for line in first_core):
        return [line for line in first_core if line.startswith(_CPU_FIELDS)]
    from robot_dynamics.compiler.llvm.backend import host

    return host()


@cache
def toolchain_digest() -> str:
    """Return a hash of this compiler's source, llvmlite's version, the interpreter and the CPU."""
    import llvmlite

    compiler = source_digest(Path(__file__).parent)
    layout = (sys.implementation.cache_tag, object.__basicsize__, tuple.__basicsize__)
    return digest(compiler, llvmlite.__version__, layout, sys.platform, platform.machine(), _cpu())
