"""Compiled kernels on disk. Whatever is wrong with the cache, the cost is a recompile."""

from __future__ import annotations

import hashlib
import os
import threading
from contextlib import suppress
from pathlib import Path

_LIMIT_BYTES = 512 * 2**20
_SUFFIX = ".kernel"


def _folder() -> Path:
    chosen = os.environ.get("ROBOT_DYNAMICS_CACHE")
    if chosen:
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "robot_dynamics"


def _seal(key: str, data: bytes) -> bytes:
    """Return a checksum that also tells a whole file from another kernel's under this name."""
    return hashlib.sha256(key.encode() + data).digest()


def read(key: str) -> bytes | None:
    """Return what was written under `key`, or None if it is absent, damaged or someone else's."""
    try:
        with open(_folder() / (key + _SUFFIX), "rb") as file:
            owner, seal, data = os.fstat(file.fileno()).st_uid, file.read(32), file.read()
    except (OSError, RuntimeError):
        return None
    # The contents will be run, so another user must not be able to choose them.
    return data if owner in (0, os.geteuid()) and seal == _seal(key, data) else None


def write(key: str, data: bytes) -> None:
    """Keep `data` if the folder allows it. Readers see the whole file or none."""
    with suppress(OSError, RuntimeError):
        folder = _folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = folder / f"{key}.{os.getpid()}.{threading.get_ident()}{_SUFFIX}"
        try:
            partial.write_bytes(_seal(key, data) + data)
            partial.replace(folder / (key + _SUFFIX))
        finally:
            partial.unlink(missing_ok=True)
        _drop_oldest(folder)


def _drop_oldest(folder: Path) -> None:
    files = [(path.stat(), path) for path in folder.glob("*" + _SUFFIX)]
    excess = sum(status.st_size for status, _ in files) - _LIMIT_BYTES
    for status, path in sorted(files, key=lambda file: file[0].st_mtime):
        if excess <= 0:
            break
        path.unlink()
        excess -= status.st_size
