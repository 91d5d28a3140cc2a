"""The units that people write in headers, and their size in SI."""

from __future__ import annotations

import math
import re
import unicodedata

TIME = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "days": 86400.0}
ANGLE = {"rad": 1.0, "deg": math.pi / 180, "mrad": 1e-3, "rev": 2 * math.pi}
LENGTH = {"m": 1.0, "mm": 1e-3, "cm": 1e-2, "in": 0.0254}

_TORQUE = {"nm": 1.0, "mnm": 1e-3, "nmm": 1e-3, "ncm": 1e-2, "knm": 1e3}
_FORCE = {"n": 1.0, "kn": 1e3}
_SPELLINGS = {
    r"°|degrees?|degs|grad$": "deg",
    r"radians?|rads(?![-\d])": "rad",
    r"revolutions?|revs|turns?": "rev",
    r"milli(sec(ond)?s?|s$)|msecs?": "ms",
    r"micro(sec(ond)?s?|s$)|[uμ]secs?|μs": "us",
    r"nano(sec(ond)?s?|s$)|nsecs?": "ns",
    r"sec(ond)?s?": "s",
    r"minutes?": "min",
    r"millimet(er|re)s?": "mm",
    r"met(er|re)s?": "m",
    r"inch(es)?": "in",
    r"/s/s$|(?<=[^/])s-2$": "/s2",
    r"(?<=[^/])s-1$": "/s",
    r"^rpm$": "rev/min",
}


def canonical(text: str) -> str:
    """Return one spelling of a unit: 'deg/s2' for '°/sec²'."""
    unit = unicodedata.normalize("NFKC", text.replace("º", "°")).casefold().replace("−", "-")
    unit = re.sub(r"[\s\[\]()^*·⋅.]|-(?!\d)", "", re.sub(r"[ _]per[ _]|_", "/", unit))
    for spelling, name in _SPELLINGS.items():
        unit = re.sub(spelling, name, unit)
    return unit


def joint_units(quantity: str, prismatic: bool) -> dict[str, float]:
    """Return the units that a quantity of a joint can be given in. The first is SI."""
    if quantity == "effort":
        return _FORCE if prismatic else _TORQUE
    suffix = {"position": "", "velocity": "/s", "acceleration": "/s2"}[quantity]
    units = {name + suffix: size for name, size in (LENGTH if prismatic else ANGLE).items()}
    if quantity == "velocity" and not prismatic:
        units["rev/min"] = 2 * math.pi / 60
    return units


def quantity_of(unit: str) -> str | None:
    """Return the quantity that a canonical unit measures, or None for an unknown unit."""
    if unit in TIME:
        return "time"
    for quantity in ("position", "velocity", "acceleration", "effort"):
        if unit in joint_units(quantity, False) or unit in joint_units(quantity, True):
            return quantity
    return None
