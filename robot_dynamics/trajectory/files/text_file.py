"""A text file as UTF-8 with plain line ends, whatever it was saved as."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

import numpy as np

from robot_dynamics.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
_LINE_END = re.compile(b"\n")
_PIECE_BYTES = 1 << 21


def _read(path: Path) -> memoryview:
    """Return a file's bytes, as UTF-8 if they were UTF-16 or UTF-32."""
    try:
        # NumPy asks for huge pages, which fill several times faster. It cannot read a pipe.
        raw = np.fromfile(path, np.uint8).data if path.is_file() else memoryview(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    start = bytes(raw[:64])
    if start.startswith(_ARCHIVES):
        raise InputError(f"{path} is a workbook or an archive. Save or unpack it as CSV.")
    wide = next((name for mark, name in _MARKS if start.startswith(mark)), None)
    if not wide and start.count(0) > len(start) // 3:
        wide = "utf-16-be" if start[0] == 0 else "utf-16-le"
    return memoryview(str(raw, wide, errors="replace").encode()) if wide else raw


def _plain(data: bytes) -> bytes:
    if not data.isascii():
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
        data = text.replace("\ufeff", "").encode()
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


class TextFile:
    """A file in pieces of whole lines, which are small enough to stay in the processor's cache."""

    def __init__(self, path: Path) -> None:
        self.source, self._raw = str(path), _read(path)
        cuts, last = [0], len(self._raw) - _PIECE_BYTES
        while line_end := _LINE_END.search(self._raw, cuts[-1] + _PIECE_BYTES, last):
            cuts.append(line_end.end())
        self.pieces = list(map(slice, cuts, [*cuts[1:], None]))

    def text(self, piece: slice = slice(0, None)) -> bytes:
        """Return one of `pieces`, or the whole file."""
        data = _plain(bytes(self._raw[piece]))
        if (at := data.find(b"\0")) >= 0:
            row = (_plain(bytes(self._raw[: piece.start])) + data[:at]).count(b"\n") + 1
            raise InputError(
                f"{self.source}, row {row}: this is not text, so the file is damaged or of another "
                "kind. Give a CSV or TSV file, a bag, or a JointTrajectory as YAML."
            )
        return data
