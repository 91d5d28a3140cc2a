"""Hashes of all that decides a kernel's machine code."""

from __future__ import annotations

import hashlib
import sys
from functools import cache
from pathlib import Path


def digest(*parts: object) -> str:
    """Return a hash of values whose repr tells them apart."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def source_digest(folder: Path) -> str:
    """Return a hash of the Python files in and below a folder."""
    files = sorted(folder.rglob("*.py"))
    return digest(*(hashlib.sha256(path.read_bytes()).digest() for path in files))


@cache
def toolchain_digest() -> str:
    """Return a hash of this compiler's source, llvmlite's version, the interpreter and the CPU."""
    import llvmlite

    from robot_dynamics.compiler.llvm.backend import host

    compiler = source_digest(Path(__file__).parent)
    layout = (sys.implementation.cache_tag, object.__basicsize__, tuple.__basicsize__)
    return digest(compiler, llvmlite.__version__, layout, host())
