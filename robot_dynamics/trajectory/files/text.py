"""Text and numbers as editors and spreadsheets save them."""

from __future__ import annotations

import codecs
import math
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from robot_dynamics.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
MISSING = ("", "nan", "-nan", "n/a", "na", "null", "none")


def read_utf8(path: Path) -> bytes:
    """Return a text file as UTF-8 with plain line ends, whatever it was saved as."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError(f"{path} is a workbook or an archive. Save or unpack it as CSV.")
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if not encoding and data[:64].count(0) > len(data[:64]) // 3:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    if encoding or not data.isascii():
        try:
            text = data.decode(encoding or "utf-8")
        except UnicodeDecodeError:
            text = data.decode(encoding or "cp1252", errors="replace")
        data = text.replace("\ufeff", "").encode()
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (at := data.find(b"\0")) >= 0:
        row = data.count(b"\n", 0, at) + 1
        raise InputError(
            f"{path}, row {row}: this is not text, so the file is damaged or of another kind. "
            "Give a CSV or TSV file, a bag, or a JointTrajectory as YAML."
        )
    return data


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
