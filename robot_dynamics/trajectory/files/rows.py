"""The rows below a table's header, parsed by pandas."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from robot_dynamics.compiler.parallel import cores
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files.header import SPACES, Header, split
from robot_dynamics.trajectory.files.stamps import Cells

_PIECE = 1 << 21
_STAMP = "S40"
"""Stamps that a float would round are kept as bytes, which costs no object for each."""
# A spreadsheet's #N/A or #VALUE! in the first column is a broken row, not a comment.
_COMMENT = re.compile(rb"^[ \t]*(```|#(?![A-Z/0]+[!?]|N/A|#+[,;\t])).*$", re.MULTILINE)


def _check_lengths(source: str, data: bytes, header: Header, least: int) -> None:
    """Refuse a row longer than the header, or short of a column that is used or usually filled."""
    needed = len(header.titles) - (not header.titles[-1].strip())
    lines = data.decode().split("\n")[header.last_row :]
    separator = header.separator
    lengths = {line.count(separator) + 1 for line in lines if line}
    if separator != SPACES and lengths <= {len(header.titles)}:
        return
    # A quoted cell may hold line breaks. Such a row is left to the parser.
    for row, line in enumerate(lines, start=header.last_row + 1):
        cells = split(line, separator)
        filled = [k for k, cell in enumerate(cells) if cell.strip()]
        if not filled or line.count('"') % 2:
            continue
        if filled[-1] >= len(header.titles) or len(cells) < min(least, needed):
            hint = "Correct or delete the row."
            if separator == "," and len(cells) > needed:
                hint = "If its numbers have decimal commas, separate the columns with semicolons."
            raise InputError(
                f"{source}, row {row}: it has {len(cells)} cells, but the header in row "
                f"{header.row} has {needed}. {hint}"
            )


def _pieces(data: bytes, start: int) -> Iterator[slice]:
    """Yield runs of whole rows. With quotes about, a line's end need not be a row's."""
    size = len(data) if data.find(b'"', start) >= 0 else _PIECE
    while (end := data.find(b"\n", start + size, -size) + 1) > 0:
        yield slice(start, end)
        start = end
    yield slice(start, None)


def parse_rows(
    source: str, data: bytes, header: Header, decimal: str, stamps: int | None
) -> tuple[Any, Cells | None]:
    """Return a data frame with a row for each line, and the cells of the column `stamps`."""
    import pandas

    width, start = len(header.titles), 0
    for _ in range(header.last_row):
        start = data.find(b"\n", start) + 1 or len(data)
    if data.find(b"#", start) >= 0 or data.find(b"`", start) >= 0:
        data = data[:start] + _COMMENT.sub(b"", data[start:])

    spaced = data.find(b" ", start) >= 0  # Skipping spaces slows the parser by a third.

    def parse(piece: slice) -> tuple[Any, Any]:
        frame = pandas.read_csv(
            io.BytesIO(data[piece]),
            sep=header.separator,
            decimal=decimal,
            header=None,
            names=range(width + 1),  # One to spare, which catches a cell too many.
            dtype=None if stamps is None else {stamps: _STAMP},
            skip_blank_lines=False,
            skipinitialspace=spaced,
        )
        if len(frame) and not isinstance(frame.index, pandas.RangeIndex):
            raise pandas.errors.ParserError("Expected fewer cells")
        if stamps is None:
            return frame, None
        cells = np.asarray(frame[stamps], dtype=_STAMP)
        frame[stamps] = np.where(cells == b"", np.nan, 0.0)
        return frame, cells

    try:
        with warnings.catch_warnings(), ThreadPoolExecutor(cores()) as pool:
            warnings.simplefilter("ignore")
            frames, cells = zip(*pool.map(parse, _pieces(data, start)), strict=True)
            frame = pandas.concat(frames, ignore_index=True)
    except pandas.errors.ParserError as error:
        if "Expected" not in str(error):
            raise InputError(f"{source}: a quote opens a cell and is never closed.") from None
        _check_lengths(source, data, header, max(header.columns) + 1)
        raise InputError(f"{source}: some rows have more separators than the header.") from None
    # A row of another length shifts its values into the wrong columns.
    if frame[width].notna().any() or frame[width - 1].isna().any():
        usual = [k for k in range(width) if frame[k].notna().mean() >= 0.5]
        _check_lengths(source, data, header, max([*header.columns, *usual]) + 1)
    return frame, None if stamps is None else np.concatenate(cells)
