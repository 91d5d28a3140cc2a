"""Finding a table's header, its separator and the columns that matter."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.trajectory.files.columns import TIME_TITLES, Column, Titles, array_item
from robot_dynamics.trajectory.files.units import canonical, quantity_of

SPACES = r"\s+"
_SEPARATORS = (",", ";", "\t", "|", SPACES)


@dataclass(frozen=True)
class Header:
    """A table's layout. `columns` holds the recognised ones, by index."""

    separator: str
    titles: list[str]
    columns: dict[int, Column]
    row: int
    last_row: int
    """The header's last row, counted from 1: a row of units may follow the titles."""


def split(line: str, separator: str) -> list[str]:
    """Return a line's cells."""
    if separator == SPACES:
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+(?: [\[(]\S*[\])])?', line)]
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def numbers_in(cells: Sequence[str]) -> int:
    """Return how many of the cells start as a number does."""
    return sum(bool(re.match(r"\s*[-+−]?[.,]?\d", cell)) for cell in cells)


def _is_data(cells: Sequence[str]) -> bool:
    return numbers_in(cells) >= 2


def _named_by_cells(titles: list[str], rows: list[list[str]], known: Titles) -> dict[int, Column]:
    """Return columns like position0, whose joint is the content of the column name0."""
    items = {index: item for index, title in enumerate(titles) if (item := array_item(title))}
    names: dict[tuple[str, str], set[str]] = {}
    for index, (topic, field, number) in items.items():
        if field == "name":
            names[topic, number] = {row[index] for row in rows if len(row) > index} - {""}
    columns = {}
    for index, (topic, field, number) in items.items():
        for name in sorted(names.get((topic, number), ()))[:1]:
            if column := known.meaning(name):
                columns[index] = Column(column.joint, field, None, topic)
    return columns


def with_units(header: Header, cells: list[str]) -> Header:
    """Return the header with the units in the row below it, if that row has units."""
    units = {k: canonical(cell[:100]) for k, cell in enumerate(cells)}
    blank = not any(units.get(k) for k in header.columns)
    if _is_data(cells) or not (blank or any(quantity_of(units.get(k, "")) for k in header.columns)):
        return header
    columns = {
        k: replace(column, unit=column.unit or units.get(k) or None)
        for k, column in header.columns.items()
    }
    return replace(header, columns=columns, last_row=max(header.last_row, header.row + 1))


def find_header(source: str, lines: list[str], joint_names: Sequence[str]) -> Header:
    """Return the line above the data that names most of the time and the joints."""
    known = Titles(joint_names)
    best: Header | None = None
    best_score = (0, 0)
    for row, line in enumerate(lines, start=1):
        if best and len(best.columns) > 1:
            cells = split(line, best.separator)
            full = len(cells) >= len(best.titles)
            if (
                full
                and _is_data(cells)
                and sum(map(bool, map(known.meaning, cells))) < len(best.columns)
            ):
                break
        for separator in _SEPARATORS:
            if separator not in line and separator not in (",", SPACES):
                continue
            titles = split(line.lstrip("# "), separator)
            if separator == SPACES and re.search("[,;]", line):
                continue
            columns = {k: c for k, title in enumerate(titles) if (c := known.meaning(title))}
            if columns and any(map(array_item, titles)):
                rows = [split(below, separator) for below in lines[row:]]
                columns |= _named_by_cells(titles, rows, known)
            score = (len(columns), len(titles) if separator != SPACES else 0)
            if columns and score > best_score:
                best, best_score = Header(separator, titles, columns, row, row), score
    if best is None:
        first = next((line for line in lines if line.strip()), None)
        found = f"It starts with '{first[:80]}'" if first else "It is empty"
        wanted = ",".join(["time", *joint_names])
        raise InputError(
            f"{source} has no header. {found}. It needs a row like: {wanted}. Or say which "
            "column is what, as --column time=1 --column position=2-7."
        )
    below = lines[best.row] if best.row < len(lines) else ""
    return with_units(best, split(below, best.separator))


def joint_columns(source: str, header: Header, topic: str | None) -> dict[int, Column]:
    """Return the one column of each joint and quantity."""
    found = {k: column for k, column in header.columns.items() if column.joint}
    topics = sorted({column.topic for column in found.values()} - {""})
    if topic is not None:
        found = {k: c for k, c in found.items() if c.topic.strip("/") == topic.strip("/")}
        if not found:
            raise InputError(f"{source} has no topic '{topic}'. {did_you_mean(topic, topics)}")
    chosen: dict[tuple[str, str], int] = {}
    # A title like "elbow (desired)" gives way to one whose unit is plain or absent.
    odd = {k for k, column in found.items() if column.unit and not quantity_of(column.unit)}
    for index in sorted(found, key=lambda k: k in odd):
        column = found[index]
        first = chosen.setdefault((column.joint, column.quantity), index)
        if first != index and (index not in odd or first in odd):
            remedy = "Remove or rename one."
            if found[first].topic != column.topic:
                remedy = f"Choose a topic with --topic: {', '.join(topics)}."
            raise InputError(
                f"{source}, row {header.row}: columns {first + 1} ('{header.titles[first]}') and "
                f"{index + 1} ('{header.titles[index]}') are both the {column.quantity} of joint "
                f"'{column.joint}'. {remedy}"
            )
    return {index: found[index] for index in chosen.values()}


def time_columns(source: str, header: Header, joints: dict[int, Column]) -> list[int]:
    """Return the columns that may hold the time of these joint columns, the best first."""
    topics = {column.topic.casefold() for column in joints.values()}
    usable = ("", *topics) if len(topics) == 1 else ("",)
    ranks = {
        index: TIME_TITLES.index(column.quantity)
        for index, column in header.columns.items()
        if not column.joint and column.quantity in TIME_TITLES and column.topic in usable
    }
    if not ranks:
        shown = ", ".join(header.titles[:8]) + (", ..." if len(header.titles) > 8 else "")
        raise InputError(
            f"{source}, row {header.row}: no column is named 'time'. The columns are: {shown}. "
            "Add one, in seconds, or pass --column time=TITLE, or the rate as --column time=500Hz."
        )
    return sorted(ranks, key=ranks.__getitem__)
