"""Cells and numbers as editors and spreadsheets save them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from robot_dynamics.errors import InputError
from robot_dynamics.text_files import read_text

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,5})?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_ARCHIVES = ("PK\x03\x04", "ÐÏ\x11à", "\x1f‹", "\x1f\x8b")
MISSING = ("", "nan", "-nan", "n/a", "na", "null", "none")


def read_plain_text(path: Path, most_bytes: int, kind: str) -> str:
    """Return a file's text, or raise if it is none."""
    text = read_text(path, most_bytes, kind)
    if text.startswith(_ARCHIVES):
        raise InputError(f"{path} is a workbook or an archive. Save or unpack it as text.")
    if (at := text.find("\0")) >= 0:
        row = text.count("\n", 0, at) + 1
        raise InputError(
            f"{path}, row {row}: this is not text, so the file is damaged or of another kind. "
            "Give a CSV or TSV file, a bag, or YAML."
        )
    return text


def plain(cell: str) -> str:
    """Return a cell with typographic signs, digits and spaces made ordinary."""
    if not cell.isascii():
        cell = re.sub("[−–]", "-", unicodedata.normalize("NFKC", cell))
    return cell.strip()


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the marks that these cells show to be decimal: 0,125 does and 1,250 does not."""
    marks = set()
    for cell in (plain(cell[:100]) for cell in cells):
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
