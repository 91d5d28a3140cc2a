"""The most that a trajectory file may hold, and a quick look at a table before it is loaded."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from robot_dynamics.errors import InputError

MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 300_000_000
MAX_BYTES = 2_000_000_000
MAX_PIPED_BYTES = 200_000_000
MAX_SECONDS = 7 * 86400.0
PIECE_BYTES = 1 << 20


def refuse_over(source: object, count: float, most: float, what: str) -> None:
    """Raise if a file has more of something than it may."""
    if count > most:
        raise InputError(
            f"{source} has over {most:,.0f} {what}, the most that a trajectory may have. "
            "Cut it down to the part that you need."
        )


def check_duration(source: str, seconds: float) -> None:
    """Raise if a motion lasts so long that its stamps cannot be seconds."""
    if not seconds <= MAX_SECONDS:
        raise InputError(
            f"{source} lasts {seconds:.4g} s, and the most is {MAX_SECONDS / 86400:g} days. If its "
            "time is not in seconds, pass --time-unit, or write the title as 'time [us]'."
        )


def check_table(source: object, pieces: Iterator[bytes]) -> None:
    """Raise if a table's bytes, in pieces, have too many rows, columns or cells."""
    head = next(pieces, b"")
    marks = (b",", b";", b"\t", b"|")
    # Spaces separate columns only where nothing else does: titles have them too.
    columns = 1 + max(
        max(map(line.count, marks)) or len(line.split()) - 1
        for line in head.splitlines()[:300] or [b""]
    )
    check_shape(source, 0, columns, 0)
    end = b"\n" if b"\n" in head else b"\r"
    rows, size = head.count(end) - 1, len(head)
    while rows <= MAX_ROWS and (piece := next(pieces, b"")):
        rows += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord(end)))
        size += len(piece)
    check_shape(source, rows, columns, size)


def check_shape(source: object, rows: int, columns: int, size: int) -> None:
    """Raise if a table of `size` bytes has too many rows, columns or cells."""
    refuse_over(source, columns, MAX_COLUMNS, "columns")
    refuse_over(source, rows, MAX_ROWS, "rows")
    # Each row takes the memory of a full one, however short it is.
    refuse_over(source, rows * columns, min(MAX_CELLS, 10 * size + 10**7), "cells")


def check_table_file(path: Path) -> None:
    """Do `check_table` on a file, in little memory."""
    refuse_over(path, path.stat().st_size, MAX_BYTES, "bytes")
    with path.open("rb") as file:
        check_table(path, iter(partial(file.read, PIECE_BYTES), b""))
