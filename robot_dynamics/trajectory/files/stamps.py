"""Time stamps as seconds. Large ones are subtracted exactly, before they become floats."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.parallel import map_on_cores
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files.text import number_text, plain

EPOCH = 1e8
"""A stamp above this many seconds counts from 1970, and not from the start of a run."""
_DAY = 86400
_AT_ONCE = 2**16
_CLOCK = re.compile(
    r"(?:(?P<date>\d{4}[-/.]\d\d?[-/.]\d\d?)[T _/]+|\d\d?[-/.]\d\d?[-/.]\d{2,4},? +"
    r"|(?:\d\d?[-. ]+[^\W\d]{3,9}|[^\W\d]{3,9}\.? \d\d?)[-., ]+\d{4},? +"
    r"|(?P<days>\d+) days?,? )?"
    r"(?:(?P<hour>\d+):)?(?P<minute>\d\d?):(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?",
    re.IGNORECASE,
)
Cells = NDArray[np.bytes_]
Fault = Callable[[int, str], InputError]
"""Makes the error for a sample's index and a cause."""


def dtype(first: str) -> str:
    """Return the type of bytes for stamps like this one, which a float would round or not hold."""
    return "S24" if re.fullmatch(r"\d{10}[.,]\d{0,10}|\d{10,20}", first) else "S40"


def epoch_unit(first: float) -> str | None:
    """Return the only unit in which a stamp is a date between 2001 and 2128, if there is one."""
    sizes = {"s": 1e9, "ms": 1e12, "us": 1e15, "ns": 1e18}
    return next((unit for unit, size in sizes.items() if size <= first < 5 * size), None)


def _eight_digits(words: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Return the number that each word's eight characters spell, with zero bytes as zeros.

    Each round joins neighbours with one multiplication: 1 2 3 4 5 6 7 8, 12 34 56 78, 1234 5678.
    """
    for digits, keep in ((1, 0x0F0F0F0F0F0F0F0F), (2, 0x00FF00FF00FF00FF), (4, 0x0000FFFF0000FFFF)):
        words = words & np.uint64(keep)
        words *= np.uint64((10**digits << 8 * digits) + 1)
        words >>= np.uint64(8 * digits)
    return words.view(np.int64)


def _aligned_offsets(first: bytes, cells: Cells) -> Array | None:
    """Return each stamp minus `first` fast, where all are digits with the mark in one place.

    They are read in words of eight characters. In 17000000|12.34567|8, the mark is at `point` 10,
    which is `place` 2 of word 1. Each word's change from the first stamp is exact.
    """
    if not (shape := re.fullmatch(rb"(\d{1,19})([.,]\d*)?", first)):
        return None
    point = len(shape[1])
    marked, place = divmod(point, 8)
    origin, words = (
        x.view("<u8").reshape(len(x), -1) for x in (np.array([first], cells.dtype), cells)
    )
    if not cells.view(np.uint8)[point - 1 :: cells.itemsize].all():
        return None
    whole, fraction = np.zeros((2, len(cells)))
    for k in range(words.shape[1]):
        word = np.concatenate([origin[:, k], words[:, k]])
        if k > marked and not word.any():
            break
        codes = word.view(np.uint8)
        if k == marked:
            mark = codes[place::8]
            if not ((mark == ord(".")) | (mark == ord(",")) | (mark == 0)).all():
                return None
            mark[:] = 0
        if np.count_nonzero(codes) != np.count_nonzero(codes - np.uint8(ord("0")) < 10):
            return None
        number = _eight_digits(word)
        if k < marked:
            whole += (number[1:] - number[0]) * 10.0 ** (point - 8 * (k + 1))
        elif k == marked:
            units = number // 10 ** (8 - place)
            whole += units[1:] - units[0]
            number -= units * 10 ** (8 - place)
        if k >= marked:
            fraction += (number[1:] - number[0]) / 10.0 ** (8 * (k + 1) - point - 1)
    return np.asarray(whole + fraction)


def number_offsets(cells: Cells, decimal: str | None, fault: Fault) -> tuple[float, Array]:
    """Return the first number, and each number minus the first, with no digit lost."""

    def exact(sample: int) -> Decimal:
        try:
            return Decimal(number_text(cells[sample].decode(errors="replace"), decimal))
        except ValueError as error:
            raise fault(sample, str(error)) from None

    def offsets(start: int) -> Array:
        rows = range(start, min(start + _AT_ONCE, len(cells)))
        fast = _aligned_offsets(cells[0], cells[start : rows.stop]) if first >= EPOCH else None
        return np.array([float(exact(row) - first) for row in rows]) if fast is None else fast

    first = exact(0)
    return float(first), np.concatenate(map_on_cores(offsets, range(0, len(cells), _AT_ONCE)))


def unlike_seconds(time: Array) -> str | None:
    """Return why stamps with no unit are probably not in seconds, if they are not."""
    step = np.median(np.abs(np.diff(time[:99]))) if len(time) > 1 else 0.0
    # A few waypoints may well be seconds apart.
    if step >= 1 and len(time) > 20:
        return f"time advances by {step:g} a row, which does not look like seconds."
    if 0 < step < 2e-5:
        return f"time advances by {step:.3g} a row, as a spreadsheet's dates do, which count days."
    return None


@lru_cache(maxsize=16)
def _day_number(text: str) -> int:
    return date(*map(int, re.split("[-/.]", text))).toordinal()


def _clock_reading(cell: str) -> tuple[int, float]:
    match = _CLOCK.fullmatch(plain(cell))
    if not match or int(match["second"]) > 60:
        raise ValueError(cell)
    hour = int(match["hour"] or 0)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].upper() == "PM")
    minutes = 60 * hour + int(match["minute"])
    if match["sign"]:
        zone = 60 * int(match["zone_hour"]) + int(match["zone_minute"] or 0)
        minutes -= zone if match["sign"] == "+" else -zone
    days = _day_number(match["date"]) if match["date"] else int(match["days"] or 0)
    return days * _DAY + 60 * minutes + int(match["second"]), float(f"0.{match['fraction'] or 0}")


def clock_offsets(cells: Sequence[str], fault: Fault) -> Array:
    """Return the seconds since the first of some ISO dates or times of day.

    A date such as 01/02/2024 can be read in two ways, so only its time of day is used.
    """
    readings = np.empty((len(cells), 2))
    for sample, cell in enumerate(cells):
        try:
            readings[sample] = _clock_reading(cell)
        except ValueError:
            cause = f"'{cell[:40]}' is not a time like 13:05:59.250 or 2024-03-01T13:05:59.250Z."
            raise fault(sample, cause) from None
    whole, fraction = (readings - readings[0]).T
    if readings[0, 0] < _DAY:
        whole[1:] += _DAY * np.cumsum(np.diff(whole) < -0.9 * _DAY)  # Midnight.
    return np.asarray(whole + fraction)
