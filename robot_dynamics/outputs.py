"""Writing files: whole or not at all, and never over an input."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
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
def _naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write '{path}': {error.strerror or error}") from None


@contextmanager
def _draft_of(path: PathLike) -> Iterator[Path]:
    """Yield a path with the same name, in a folder beside the file that is removed afterwards."""
    beside = Path(path).resolve().parent
    with _naming(path), tempfile.TemporaryDirectory(prefix=".writing-", dir=beside) as folder:
        yield Path(folder, Path(path).name)


def _is_stream(path: PathLike) -> bool:
    """Tell a pipe or a device, such as /dev/stdout, which must not be replaced by a file."""
    return os.path.exists(path) and not os.path.isfile(path)


def _put_in_place(draft: Path, target: Path) -> None:
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


@contextmanager
def atomic_output(
    path: PathLike, inputs: Iterable[PathLike | None] = (), overwrite: bool = True
) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if all goes well."""
    check_output(path, inputs, overwrite)
    if _is_stream(path):
        yield Path(path)
        return
    with _draft_of(path) as draft:
        yield draft
        _put_in_place(draft, Path(path).resolve())


def write_text(
    path: PathLike, text: str, inputs: Iterable[PathLike | None] = (), overwrite: bool = True
) -> None:
    """Write UTF-8 text through `atomic_output`."""
    with atomic_output(path, inputs, overwrite) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_texts(
    texts: Mapping[Path, str], inputs: Sequence[PathLike | None] = (), overwrite: bool = True
) -> None:
    """Write files that belong together: all of them, or none, with the old ones as they were."""
    for path in texts:
        check_output(path, inputs, overwrite)
    with ExitStack() as folders, ExitStack() as undo:
        drafts = {}
        for path, text in texts.items():
            with _naming(path):
                if _is_stream(path):
                    path.write_text(text, encoding="utf-8")
                    continue
                drafts[path] = folders.enter_context(_draft_of(path))
                drafts[path].write_text(text, encoding="utf-8")
        for path, draft in drafts.items():
            target = path.resolve()
            with _naming(path):
                if target.exists():
                    undo.callback(os.replace, shutil.copy2(target, f"{draft}~"), target)
                else:
                    undo.callback(target.unlink, missing_ok=True)
                _put_in_place(draft, target)
        undo.pop_all()
