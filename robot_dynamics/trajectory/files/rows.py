"""The rows below a table's header, parsed by pandas."""

from __future__ import annotations

import io
import re
import warnings
from typing import Any

from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files.header import SPACES, Header, split
from robot_dynamics.trajectory.files.limits import check_shape

# A spreadsheet's #N/A or #VALUE! in the first column is a broken row, not a comment.
_COMMENT = re.compile(r"^[ \t]*(```|#(?![A-Z/0]+[!?]|N/A|#+[,;\t])).*$", re.MULTILINE)


def _check_lengths(source: str, body: str, header: Header, least: int) -> None:
    """Refuse a row longer than the header, or short of a column that is used or usually filled."""
    needed = len(header.titles) - (not header.titles[-1].strip())
    lines, separator = body.split("\n"), header.separator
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
            model = f"the header in row {header.row} has" if header.row else "the others have"
            raise InputError(
                f"{source}, row {row}: it has {len(cells)} cells, but {model} {needed}. {hint}"
            )


def parse_rows(source: str, text: str, header: Header, decimal: str, as_text: int | None) -> Any:
    """Return a data frame with a row for each line below the header. One column may stay text."""
    import pandas

    body, width = "".join(text.split("\n", header.last_row)[header.last_row :]), len(header.titles)
    check_shape(source, body.count("\n"), width, len(text))
    body = _COMMENT.sub("", body) if "#" in body or "`" in body else body
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            frame = pandas.read_csv(
                io.BytesIO(body.encode(errors="replace")),
                sep=header.separator,
                decimal=decimal,
                header=None,
                names=range(width + 1),  # One to spare, which catches a cell too many.
                dtype=None if as_text is None else {as_text: object},
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        if len(frame) and not isinstance(frame.index, pandas.RangeIndex):
            raise pandas.errors.ParserError("Expected fewer cells")
    except pandas.errors.ParserError as error:
        if "EOF" in str(error):
            raise InputError(f"{source}: a quote opens a cell and is never closed.") from None
        _check_lengths(source, body, header, max(header.columns) + 1)
        raise InputError(f"{source}: some rows have more separators than the header.") from None
    # A row of another length shifts its values into the wrong columns.
    if frame[width].notna().any() or frame[width - 1].isna().any():
        usual = [k for k, share in frame.notna().mean().items() if share >= 0.5 and k < width]
        _check_lengths(source, body, header, max([*header.columns, *usual]) + 1)
    return frame
