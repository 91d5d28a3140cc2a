"""Cells and numbers as editors and spreadsheets save them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
MISSING = ("", "nan", "-nan", "n/a", "na", "null", "none")


def plain(cell: str) -> str:
    """Return a cell with typographic signs, digits and spaces made ordinary."""
    if not cell.isascii():
        cell = re.sub("[−–]", "-", unicodedata.normalize("NFKC", cell))
    return cell.strip()


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the marks that these cells show to be decimal: 0,125 does and 1,250 does not."""
    marks = set()
    for cell in map(plain, cells):
        shown = re.fullmatch(r"[-+]?[\d.,' ]*?([.,])\d+([eE][-+]?\d+)?", cell)
        if shown and cell.count(shown[1]) == 1 and not _MAYBE_THOUSANDS.fullmatch(cell):
            marks.add(shown[1])
    return marks


def number_text(cell: str, decimal: str | None) -> str:
    """Return a number in Python's spelling, or raise ValueError with the cause.

    `decimal` is the decimal mark of the cells around it, or None where they use both.
    """
    text = plain(cell)
    if _MAYBE_THOUSANDS.fullmatch(text):
        if decimal is None or decimal not in text:
            raise ValueError(
                f"'{text}' may have a decimal mark or a thousands separator. "
                "Use one decimal mark throughout, and no thousands separators."
            )
    elif grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if not _NUMBER.fullmatch(text) or math.isinf(float(text)):
        raise ValueError(f"'{cell.strip()[:40]}' is not a finite number.")
    return text
