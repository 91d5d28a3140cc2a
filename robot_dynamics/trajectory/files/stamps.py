"""Time stamps as seconds. Large ones are subtracted exactly, before they become floats."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files.text import number_text, plain

EPOCH = 1e8
"""A stamp above this many seconds counts from 1970, and not from the start of a run."""
_DAY = 86400
_CLOCK = re.compile(
    r"(?:(?P<date>\d{4}[-/.]\d\d?[-/.]\d\d?)[T _/]+|\d\d?[-/.]\d\d?[-/.]\d{2,4},? +"
    r"|(?:\d\d?[-. ]+[^\W\d]{3,9}|[^\W\d]{3,9}\.? \d\d?)[-., ]+\d{4},? +"
    r"|(?P<days>\d+) days?,? )?"
    r"(?:(?P<hour>\d+):)?(?P<minute>\d\d?):(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?",
    re.IGNORECASE,
)
Fault = Callable[[int, str], InputError]
"""Makes the error for a sample's index and a cause."""


def epoch_unit(first: float) -> str | None:
    """Return the only unit in which a stamp is a date between 2001 and 2128, if there is one."""
    sizes = {"s": 1e9, "ms": 1e12, "us": 1e15, "ns": 1e18}
    return next((unit for unit, size in sizes.items() if size <= first < 5 * size), None)


def number_offsets(cells: Sequence[str], decimal: str | None, fault: Fault) -> tuple[float, Array]:
    """Return the first number, and each number minus the first, with no digit lost."""

    def exact(sample: int, cell: str) -> Decimal:
        try:
            return Decimal(number_text(cell, decimal))
        except ValueError as error:
            raise fault(sample, str(error)) from None

    first = exact(0, cells[0])
    try:
        offsets = [float(Decimal(cell.replace(decimal or ".", ".")) - first) for cell in cells]
    except ArithmeticError:  # Some stamp is spelled another way, or is none.
        offsets = [float(exact(sample, cell) - first) for sample, cell in enumerate(cells)]
    return float(first), np.array(offsets)


def unlike_seconds(time: Array) -> str | None:
    """Return why stamps with no unit are probably not in seconds, if they are not."""
    steps = np.abs(np.diff(time[:99])) if len(time) > 1 else np.zeros(1)
    # A few waypoints may well be seconds apart.
    if (step := np.median(steps)) >= 1 and len(time) > 20:
        return f"time advances by {step:g} a row, which does not look like seconds."
    # Within a burst of messages, the stamps may well be that close.
    if 0 < (step := steps.mean()) < 2e-5:
        return f"time advances by {step:.3g} a row, as a spreadsheet's dates do, which count days."
    return None


@lru_cache(maxsize=16)
def _day_number(text: str) -> int:
    return date(*map(int, re.split("[-/.]", text))).toordinal()


def _clock_reading(cell: str) -> tuple[int, float]:
    match = _CLOCK.fullmatch(plain(cell)) if len(cell) < 100 else None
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
