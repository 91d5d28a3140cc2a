"""What a column's title means: which joint, which quantity and which unit."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from robot_dynamics.trajectory.files.units import canonical, quantity_of

_WORDS = {
    "position": ("position", "positions", "pos", "angle", "q"),
    "velocity": ("velocity", "velocities", "vel", "speed", "qd", "dq"),
    "acceleration": ("acceleration", "accelerations", "accel", "acc", "qdd", "ddq"),
    "effort": ("effort", "efforts", "eff", "torque", "tau", "force"),
}
TIME_TITLES = (
    *("header_stamp", "time", "time_from_start", "t", "timestamp", "time_stamp", "stamp"),
    *("elapsed_time", "elapsed", "datetime", "date_time", "seconds", "sec", "secs"),
)
"""Best first. A message's own stamp is free of the jitter in the time it was received."""
_MAX_TITLE_LENGTH = 300
"""Anything longer is a line cut by the wrong separator, and would be slow to look into."""
_STAMP = re.compile(r"(?:^|(.*)[./_])header[./_]stamp(?:[./_](secs?|nanosec|nsecs?))?$")
_ARRAY_ITEM = re.compile(r"(.*?)[./]?(name|position|velocity|effort)[./\[]?(\d+)\]?$")


@dataclass(frozen=True)
class Column:
    """A recognised column. For the time, `joint` is empty and `quantity` is its title."""

    joint: str
    quantity: str
    unit: str | None = None
    topic: str = ""


def _key(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("°", " deg")
    return re.sub(r"[\W_]+", "_", plain).strip("_")


def readings(title: str) -> Iterator[tuple[str, str | None]]:
    """Yield the ways to split a title into a name and a unit, the likeliest first."""
    yield title, None
    if len(title) > _MAX_TITLE_LENGTH:
        return
    if bracket := re.fullmatch(r"(.*?)[\[({]([^\[({]*)[\])}]\s*", title):
        yield bracket[1], canonical(bracket[2]) or None
    for gap in re.finditer(r"\s+in\s+|[\s_/,.]+|(?=°)", title):
        if quantity_of(unit := canonical(title[gap.end() :])):
            yield title[: gap.start()], unit


class Titles:
    """Recognises the titles of one robot's columns."""

    def __init__(self, joint_names: Sequence[str]) -> None:
        self._exact = set(joint_names)
        self._known: dict[str, tuple[str, str]] = {}
        self._seen: dict[str, Column | None] = {}
        short = [re.sub(r"_joint$", "", _key(name)) for name in joint_names]
        for keys in (short, [_key(name) for name in joint_names]):
            counts = Counter(keys)
            unique = [pair for pair in zip(keys, joint_names, strict=True) if counts[pair[0]] == 1]
            for key, joint in unique:
                for quantity, words in _WORDS.items():
                    for word in words:
                        self._known[f"{key}_{word}"] = (joint, quantity)
                        self._known[f"{word}_{key}"] = (joint, quantity)
            self._known |= {key: (joint, "") for key, joint in unique}

    def meaning(self, title: str) -> Column | None:
        """Return what a title names, or None if it is no time and no joint of the robot."""
        if title not in self._seen:
            self._seen[title] = self._meaning(title.strip().removeprefix("'"))
        return self._seen[title]

    def _meaning(self, title: str) -> Column | None:
        joint, _, quantity = title.rpartition(".")
        if title in self._exact:
            return Column(title, "position")
        if joint in self._exact and quantity in _WORDS:
            return Column(joint, quantity)
        if len(title) > _MAX_TITLE_LENGTH or re.fullmatch(r"[-+]?\d*[.,]\d+(e[-+]?\d+)?", title):
            return None
        if stamp := _STAMP.fullmatch(title.casefold()):
            fraction = (stamp[2] or "").startswith("n")
            return Column("", "nanosec" if fraction else "header_stamp", None, stamp[1] or "")
        for name, unit in readings(title):
            if _key(name) in ("nanosec", "nsec", "nsecs"):
                return Column("", "nanosec")
            if _key(name) in TIME_TITLES:
                return Column("", _key(name), unit)
            # PlotJuggler leads with the topic, as in /joint_states/elbow/position.
            for start in (0, *(slash.end() for slash in re.finditer("/", name))):
                if found := self._known.get(_key(name[start:])):
                    implied = quantity_of(unit or "")
                    quantity = found[1] or (implied if implied in _WORDS else None) or "position"
                    return Column(found[0], quantity, unit, name[:start].rstrip("/"))
        return None


def array_item(title: str) -> tuple[str, str, str] | None:
    """Return the topic, field and index in a title like field.position0 or /topic/name[3]."""
    match = _ARRAY_ITEM.fullmatch(title.strip()) if len(title) <= _MAX_TITLE_LENGTH else None
    return (match[1], match[2], match[3]) if match else None
