"""Checking a command's output files together, before any work."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from robot_dynamics.errors import InputError
from robot_dynamics.outputs import PathLike, check_output


def check_outputs(paths: Sequence[PathLike | None], inputs: Sequence[PathLike | None]) -> None:
    """Refuse outputs that cannot be written, or that would overwrite an input or each other."""
    seen = set()
    for path in filter(None, paths):
        check_output(path, inputs)
        if (resolved := Path(path).resolve()) in seen:
            raise InputError(f"'{path}' is named for two outputs: give each a file of its own")
        seen.add(resolved)
