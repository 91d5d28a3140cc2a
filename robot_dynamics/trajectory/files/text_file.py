"""A text file as UTF-8 with plain line ends, whatever it was saved as."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.compiler.parallel import map_on_cores
from robot_dynamics.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
_PIECE_BYTES = 1 << 20


def _read(path: Path) -> NDArray[np.uint8]:
    try:
        if path.stat().st_size > _PIECE_BYTES:
            return np.asarray(np.memmap(path, np.uint8, "r"))
        return np.frombuffer(path.read_bytes(), np.uint8)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _wide_encoding(start: bytes) -> str | None:
    marked = next((name for mark, name in _MARKS if start.startswith(mark)), None)
    if not marked and start.count(0) > len(start) // 3:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return marked


class TextFile:
    """A file's bytes, which are made plain on demand."""

    def __init__(self, path: Path) -> None:
        self.path, self._raw = path, _read(path)
        start = self._raw[:64].tobytes()
        if start.startswith(_ARCHIVES):
            raise InputError(f"{path} is a workbook or an archive. Save or unpack it as CSV.")
        self._wide = _wide_encoding(start)

    def _made_plain(self, data: bytes) -> bytes:
        if self._wide or not data.isascii():
            try:
                text = data.decode(self._wide or "utf-8")
            except UnicodeDecodeError:
                text = data.decode(self._wide or "cp1252", errors="replace")
            data = text.replace("\ufeff", "").encode()
        if b"\r" in data:
            data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if (at := data.find(b"\0")) >= 0:
            row = data.count(b"\n", 0, at) + 1
            raise InputError(
                f"{self.path}, row {row}: this is not text, so the file is damaged or of another "
                "kind. Give a CSV or TSV file, a bag, or a JointTrajectory as YAML."
            )
        return data

    def text(self) -> bytes:
        """Return the whole file."""
        return self._made_plain(self._raw.tobytes())

    def first_lines(self, count: int) -> list[str]:
        """Return that many lines, or those in the first megabyte."""
        start = self._raw[:_PIECE_BYTES].tobytes()
        if len(start) < len(self._raw) and not self._wide:
            start = start.rstrip(bytes(range(128, 256)))  # The cut may have split a character.
        return self._made_plain(start).decode().split("\n", count)[:count]

    @property
    def ends_its_line(self) -> bool:
        """Whether the last line has a line end."""
        return self._raw[-4:].tobytes().rstrip(b"\0").endswith((b"\n", b"\r"))

    def marks_below(self, lines: int, marks: bytes) -> set[int] | None:
        """Return which of the marks occur below that many lines, or None unless the file is plain.

        One scan answers both. Plain is what any parser reads rightly as it lies: UTF-8 with no
        quotes in those lines, and ASCII below them, with LF or CRLF line ends, in a file that can
        be opened again.
        """
        above = self._raw[:_PIECE_BYTES].tobytes().split(b"\n", lines)[:-1]
        top = b"\n".join([*above, b""])
        if self._wide or len(above) < lines or not self.path.is_file():
            return None
        if re.search(rb'"|\r(?!\n)', top) or top.decode(errors="ignore").encode() != top:
            return None

        def scan(start: int) -> set[int] | None:
            codes = self._raw[start : start + _PIECE_BYTES + 1]
            if codes.max() > 127 or b"\0" in (piece := codes.tobytes()):
                return None
            if b"\r" in piece and ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any():
                return None
            return {mark for mark in marks if mark in piece}

        found = map_on_cores(scan, range(len(top), len(self._raw), _PIECE_BYTES))
        return None if None in found else set().union(*filter(None, found))
