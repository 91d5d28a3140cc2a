"""The rows below a table's header, parsed by pandas."""

from __future__ import annotations

import io
import re
import warnings
from typing import Any

import numpy as np

from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files.header import SPACES, Header, split
from robot_dynamics.trajectory.files.stamps import Cells
from robot_dynamics.trajectory.files.text_file import TextFile

# A spreadsheet's #N/A or #VALUE! in the first column is a broken row, not a comment.
_COMMENT = re.compile(rb"^[ \t]*(```|#(?![A-Z/0]+[!?]|N/A|#+[,;\t])).*$", re.MULTILINE)


def _body(file: TextFile, header: Header) -> bytes:
    """Return the text below the header, with its comments made empty lines."""
    data = b"".join(file.text().split(b"\n", header.last_row)[header.last_row :])
    return _COMMENT.sub(b"", data) if b"#" in data or b"`" in data else data


def _check_lengths(file: TextFile, header: Header, least: int) -> None:
    """Refuse a row longer than the header, or short of a column that is used or usually filled."""
    needed = len(header.titles) - (not header.titles[-1].strip())
    lines = _body(file, header).decode().split("\n")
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
                f"{file.path}, row {row}: it has {len(cells)} cells, but the header in row "
                f"{header.row} has {needed}. {hint}"
            )


def _input(file: TextFile, header: Header) -> tuple[str | io.BytesIO, int, bool]:
    """Return what pandas is to read, how many lines it must skip, and whether the rest has spaces.

    A plain file goes by its name, since pandas can then map it and parse it on every core.
    """
    marks = file.marks_below(header.last_row, b"#` ")
    if marks is not None and marks <= {ord(" ")}:
        return str(file.path.absolute()), header.last_row, bool(marks)
    body = _body(file, header)
    return io.BytesIO(body), 0, b" " in body


def parse_rows(
    file: TextFile, header: Header, decimal: str, stamps: tuple[int, str] | None
) -> tuple[Any, Cells | None]:
    """Return a data frame with a row for each line, and the stamps' cells if they are asked for.

    `stamps` is their column, and the dtype of bytes to keep them in.
    """
    import pandas

    width, (readable, skipped, spaced) = len(header.titles), _input(file, header)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            frame = pandas.read_csv(
                readable,
                compression=None,
                skiprows=skipped,
                sep=header.separator,
                decimal=decimal,
                header=None,
                names=range(width + 1),  # One to spare, which catches a cell too many.
                dtype=stamps and dict([stamps]),
                skip_blank_lines=False,
                skipinitialspace=spaced,  # Skipping spaces slows the parser by a third.
            )
        if len(frame) and not isinstance(frame.index, pandas.RangeIndex):
            raise pandas.errors.ParserError("Expected fewer cells")
    except pandas.errors.ParserError as error:
        if "Expected" not in str(error):
            raise InputError(f"{file.path}: a quote opens a cell and is never closed.") from None
        _check_lengths(file, header, max(header.columns) + 1)
        raise InputError(f"{file.path}: some rows have more separators than the header.") from None
    cells = None
    if stamps:
        column, dtype = stamps
        cells = np.ascontiguousarray(frame[column], dtype=dtype)
        frame[column] = np.where(cells.view(np.uint8)[:: cells.itemsize] == 0, np.nan, 0.0)
    # A row of another length shifts its values into the wrong columns.
    if frame[width].notna().any() or frame[width - 1].isna().any():
        usual = [k for k in range(width) if frame[k].notna().mean() >= 0.5]
        _check_lengths(file, header, max([*header.columns, *usual]) + 1)
    return frame, cells
