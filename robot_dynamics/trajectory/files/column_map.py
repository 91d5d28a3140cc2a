"""The user's word on which column is what, for tables with numbered titles or with none."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.trajectory.files.columns import Column, Titles, readings
from robot_dynamics.trajectory.files.header import SPACES, Header, numbers_in, split, with_units
from robot_dynamics.trajectory.files.limits import MAX_COLUMNS
from robot_dynamics.trajectory.sampled import QUANTITIES

# A comma comes late, since it may be a decimal mark.
_SEPARATORS = (";", "\t", "|", ",", SPACES)


@dataclass(frozen=True)
class ColumnMap:
    """`given` maps "time", a quantity, JOINT or JOINT.QUANTITY to titles or column numbers."""

    given: Mapping[str, str]
    joint_names: Sequence[str]
    groups: Sequence[Sequence[str]]
    """The lists of joints that a quantity's columns may stand for. Their number tells which."""

    @property
    def rate(self) -> float | None:
        """The rows a second, if the time is given as '500Hz'."""
        match = re.fullmatch(r"(\d+(?:\.\d*)?) ?hz", self.given.get("time", "").strip(), re.I)
        return float(match[1]) or None if match else None

    def _meanings(self, source: str, key: str, count: int) -> list[tuple[str, str]]:
        joint, _, quantity = key.rpartition(".")
        if key in self.joint_names:
            choices = [[(key, "position")]]
        elif joint in self.joint_names and quantity in QUANTITIES:
            choices = [[(joint, quantity)]]
        elif key == "time":
            choices = [[("", "header_stamp")], [("", "header_stamp"), ("", "nanosec")]]
        elif key in QUANTITIES:
            choices = [[(name, key) for name in group] for group in self.groups]
        else:
            hint = did_you_mean(key, ["time", *QUANTITIES, *self.joint_names])
            raise InputError(f"--column {key}: that is no quantity and no joint. {hint}")
        for choice in choices:
            if len(choice) == count:
                return choice
        raise InputError(
            f"{source}: --column {key}={self.given[key]} gives {count} columns, but must give "
            f"{len(choices[0])}: {', '.join(joint or 'time' for joint, _ in choices[0])}. "
            "To map joints one by one, pass --column JOINT.QUANTITY=COLUMN."
        )

    def header(self, source: str, lines: list[str]) -> Header:
        """Return the table's layout. Titles that the map leaves out keep their usual meaning."""
        separator, width, first = _layout(source, lines)
        above = [
            (row, split(lines[row - 1].lstrip("# "), separator)) for row in range(first, 0, -1)
        ]
        above = [(row, cells) for row, cells in above if abs(len(cells) - width) <= 1]
        failure = None
        # The row next above the numbers may hold units, and the one above that the titles.
        for row, titles in [*above[:2], (0, [str(k + 1) for k in range(width)])]:
            try:
                columns = self._columns(source, titles, titled=bool(row))
            except InputError as error:
                failure = error if row else failure or error
                continue
            header = Header(separator, titles, columns, row, first)
            return with_units(header, split(lines[row], separator)) if 0 < row < first else header
        assert failure
        raise failure

    def _columns(self, source: str, titles: list[str], titled: bool) -> dict[int, Column]:
        mapped: dict[int, Column] = {}
        for key, text in self.given.items():
            if key == "time" and self.rate:
                continue
            found = [x for word in text.split(",") for x in _find(source, word.strip(), titles)]
            meanings = self._meanings(source, key, len(found))
            for (index, unit), meaning in zip(found, meanings, strict=True):
                if index in mapped:
                    raise InputError(f"{source}: --column gives column {index + 1} two meanings.")
                mapped[index] = Column(*meaning, unit)
        taken, known = {(c.joint, c.quantity) for c in mapped.values()}, Titles(self.joint_names)
        usual = {
            index: column
            for index, title in enumerate(titles * titled)
            if (column := known.meaning(title))
            and (column.joint, column.quantity) not in taken
            and (column.joint or "time" not in self.given)
        }
        if not (columns := usual | mapped):
            raise InputError(f"{source}: say where the positions are, as --column position=1-6.")
        return columns


def _layout(source: str, lines: list[str]) -> tuple[str, int, int]:
    """Return the separator, the cells in a row, and how many lines lie above the numbers."""
    filled = [line for line in lines if re.search(r"\d", line) and line.lstrip()[0] != "#"]
    if not filled:
        raise InputError(f"{source} has no rows of numbers.")
    usual = filled[len(filled) // 2]
    separator = next((s for s in _SEPARATORS if numbers_in(split(usual, s)) > 1), ",")
    cells = split(usual, separator)
    counted = [str(k) for k in range(len(cells) + 1)]

    def is_data(line: str) -> bool:
        own = split(line, separator)
        numbered = own in (counted[:-1], counted[1:])  # pandas writes such titles.
        return line is usual or (not numbered and numbers_in(own) > max(numbers_in(cells) - 2, 1))

    return separator, len(cells), next(k for k, line in enumerate(lines) if is_data(line))


def _find(source: str, word: str, titles: list[str]) -> list[tuple[int, str | None]]:
    """Return the index and the unit of each column that a word names. In it, * is a number."""
    if span := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", word):
        low, high = int(span[1]), int(span[2] or span[1])
        if not 1 <= low <= high <= min(len(titles), MAX_COLUMNS):
            raise InputError(f"{source} has columns 1 to {len(titles)}, so not {word}.")
        return [(k, list(readings(titles[k]))[-1][1]) for k in range(low - 1, high)]
    pattern = re.compile(r"(\d{1,9})".join(map(re.escape, word.split("*"))), re.IGNORECASE)
    found = {}
    for index, title in enumerate(titles):
        for name, unit in readings(title.strip()):
            if match := pattern.fullmatch(name.strip()):
                found[index] = ([int(number) for number in match.groups()], index, unit)
    if not found:
        raise InputError(f"{source} has no column '{word}'. {did_you_mean(word, titles)}")
    return [(index, unit) for _, index, unit in sorted(found.values())]
