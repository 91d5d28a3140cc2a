"""Text files, whichever encoding they were saved in."""

from __future__ import annotations

import json
from pathlib import Path

from robot_dynamics.errors import InputError

_PIECE_BYTES = 1 << 24


def decode(data: bytes) -> str:
    """Return bytes as text: Unicode in any form, what XML declares, or Windows-1252."""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    likely = [json.detect_encoding(data), EncodingDetector.find_declared_encoding(data[:500])]
    encodings = [*filter(None, likely), "windows-1252", "latin-1"]
    return str(UnicodeDammit(data, user_encodings=encodings).unicode_markup) if data else ""


def read_text(path: Path, most_bytes: int, kind: str = "such a file") -> str:
    """Return a file's text, with every line ending in a line feed. `kind` is for the refusal."""
    pieces = []
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            # A pipe or a device does not tell its size.
            while size <= most_bytes and (piece := file.read(_PIECE_BYTES)):
                pieces.append(piece)
                size = max(size, sum(map(len, pieces)))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if size > most_bytes:
        raise InputError(
            f"{path} is over {most_bytes / 1e6:,g} MB, the most that {kind} may be. "
            "Is it the right file?"
        )
    text = decode(b"".join(pieces)).replace("\ufeff", "")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
