"""Writing files: whole or not at all, and never over an input."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from robot_dynamics.errors import InputError

PathLike = str | os.PathLike[str]


def _is_part_of(path: Path, source: PathLike | None) -> bool:
    """Tell whether `path` is the file `source`, or a file of the folder `source`, as of a bag."""
    if not source or not os.path.exists(source) or not path.exists():
        return False
    return path.samefile(source) or path.resolve().parent.samefile(source)


def check_output(
    path: PathLike, inputs: Iterable[PathLike | None] = (), overwrite: bool = True
) -> None:
    """Refuse now, before any long work, an output that could not be written later."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"'{path}' is a folder: give the name of a file to write")
    if any(_is_part_of(target, source) for source in inputs):
        raise InputError(f"'{path}' is an input, and would be lost: choose another output")
    if not overwrite and os.path.lexists(target):
        raise InputError(f"'{path}' already exists: move it away or choose another output")
    folder = target.resolve().parent
    if not target.exists() and not folder.is_dir():
        raise InputError(f"cannot write '{path}': there is no folder '{target.parent}'")
    if not os.access(target if target.exists() else folder, os.W_OK):
        raise InputError(f"cannot write '{path}': permission denied")


def check_outputs(paths: Sequence[PathLike | None], inputs: Sequence[PathLike | None]) -> None:
    """Refuse outputs that cannot be written, or that would overwrite an input or each other."""
    seen = set()
    for path in filter(None, paths):
        check_output(path, inputs)
        if (resolved := Path(path).resolve()) in seen:
            raise InputError(f"'{path}' is named for two outputs: give each a file of its own")
        seen.add(resolved)


@contextmanager
def atomic_output(
    path: PathLike, inputs: Iterable[PathLike | None] = (), overwrite: bool = True
) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if all goes well."""
    check_output(path, inputs, overwrite)
    target = Path(path)
    if target.exists() and not target.is_file():
        # A pipe or a device, such as /dev/stdout, must not be replaced by a file.
        yield target
        return
    resolved = target.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=resolved.parent) as folder:
            temporary = Path(folder, target.name)
            yield temporary
            if resolved.exists():
                shutil.copymode(resolved, temporary)
            temporary.replace(resolved)
    except OSError as error:
        raise InputError(f"cannot write '{path}': {error.strerror or error}") from None


def write_text(
    path: PathLike, text: str, inputs: Iterable[PathLike | None] = (), overwrite: bool = True
) -> None:
    """Write UTF-8 text through `atomic_output`."""
    with atomic_output(path, inputs, overwrite) as temporary:
        temporary.write_text(text, encoding="utf-8")
