"""CSV and TSV files. Cells that pandas leaves as text are read here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files import limits, stamps, units
from robot_dynamics.trajectory.files.column_map import ColumnMap
from robot_dynamics.trajectory.files.echo_csv import is_echo, read_echo
from robot_dynamics.trajectory.files.header import (
    Header,
    find_header,
    joint_columns,
    split,
    time_columns,
)
from robot_dynamics.trajectory.files.log import Channel, Log
from robot_dynamics.trajectory.files.rows import parse_rows
from robot_dynamics.trajectory.files.text import (
    MISSING,
    decimal_marks,
    number_text,
    plain,
    read_plain_text,
)

_HEAD_LINES = 300
_TREND_SAMPLES = 20


@dataclass
class _Table:
    """A table's body, as a data frame with one column to spare, and the log being filled."""

    header: Header
    frame: Any
    decimal: str
    log: Log

    def label(self, index: int) -> str:
        return f"column '{self.header.titles[index].strip()}'"

    def mark(self, cells: Sequence[str]) -> str | None:
        marks = decimal_marks(cells[:_HEAD_LINES]) or {self.decimal}
        return marks.pop() if len(marks) == 1 else None

    def numbers(self, index: int) -> Array:
        """Return a column as floats, with NaN where it is empty."""
        column = self.frame[index]
        if column.dtype.kind in "fiu":
            return np.asarray(column.to_numpy(dtype=float))
        cells = column.tolist()
        mark = self.mark([cell for cell in cells if isinstance(cell, str)])
        values = np.full(len(cells), np.nan)
        for sample, cell in enumerate(cells):
            if isinstance(cell, float):
                values[sample] = cell
            elif plain(str(cell)).casefold() not in MISSING:
                try:
                    values[sample] = float(number_text(str(cell), mark))
                except ValueError as error:
                    raise self.log.error(sample, self.label(index), str(error)) from None
        return values


def _is_small_number(cell: str, decimal: str) -> bool:
    try:
        return abs(float(number_text(cell, decimal))) < stamps.EPOCH / 100
    except ValueError:
        return False


def _seconds(table: _Table, index: int, as_text: bool, time_unit: str | None) -> Array:
    log, label, column = table.log, table.label(index), table.header.columns[index]

    def fault(sample: int, cause: str) -> InputError:
        return log.error(sample, label, cause)

    if (empty := table.frame[index].isna().to_numpy()).any():
        raise fault(int(empty.argmax()), "the time is missing. Fill it in or delete the row.")
    first = 0.0
    if as_text:
        cells = table.frame[index].tolist()
        if ":" in cells[0]:
            log.notes.append("Time counts from the first stamp.")
            return stamps.clock_offsets(cells, fault)
        first, time = stamps.number_offsets(cells, table.mark(cells), fault)
    else:
        time = table.numbers(index)
    if not (finite := np.isfinite(time)).all():
        raise fault(int(finite.argmin()), "the time is not a finite number.")
    if column.quantity in ("header_stamp", "sec", "secs"):
        for other, part in table.header.columns.items():
            if (part.quantity, part.topic) == ("nanosec", column.topic):
                time, time_unit = time + np.nan_to_num(table.numbers(other)) * 1e-9, "s"
    unit = column.unit or time_unit or stamps.epoch_unit(first)
    if unit is None and (doubt := stamps.unlike_seconds(time)):
        remedy = "Put the unit in the title, as 'time [ms]', or pass --time-unit (s, ms, us or ns)."
        raise fault(1, f"{doubt} {remedy}")
    if (size := units.TIME.get(unit or "s")) is None:
        raise InputError(f"{log.source}, {label}: '{unit}' is not one of {', '.join(units.TIME)}.")
    if first * size >= stamps.EPOCH:
        log.notes.append(f"Time counts from the first stamp, read as {unit or 's'} since 1970.")
        first = -time[0]
    time = time + first
    return np.asarray(time / round(1 / size) if size < 1 else time * size if size > 1 else time)


def _check_names_stay(table: _Table) -> None:
    """Refuse a dump of JointState messages whose joints change places from row to row."""
    for index, column in table.header.columns.items():
        if column.quantity == "name" and (names := table.frame[index].dropna()).nunique() > 1:
            sample = table.frame.index.get_loc((names != names.iloc[0]).idxmax())
            cause = "the joints change places here. Read the bag itself, which allows that."
            raise table.log.error(sample, table.label(index), cause)


def _warn_if_cut_short(log: Log, channel: Channel) -> None:
    """Point out a last value that is far off its course, as a logger that was killed leaves it."""
    *before, last = channel.values[-_TREND_SAMPLES:].tolist()
    if len(before) < _TREND_SAMPLES - 1:
        return
    if abs(2 * before[-1] - before[-2] - last) > 10 * np.abs(np.diff(before, 2)).max() + 1e-12:
        log.warn(
            f"The file has no line end after row {log.places[-1]}, where {channel.label} is "
            f"{last:g} after {before[-1]:g}. If the row was cut short, delete it."
        )


def _text(path: Path) -> str:
    if not path.is_file():
        text = read_plain_text(path, limits.MAX_PIPED_BYTES, "a table from a pipe")
        limits.check_table(path, iter([text.encode(errors="replace")]))
        return text
    try:
        limits.check_table_file(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    return read_plain_text(path, limits.MAX_BYTES, "a table")


def read_table(
    path: Path, columns: ColumnMap, topic: str | None, time_unit: str | None, timed: bool
) -> Log:
    """Return the log in a CSV or TSV file. Unless `timed`, its rows are counted for time."""
    source, text = str(path), _text(path)
    lines = text[: limits.PIECE_BYTES].split("\n", _HEAD_LINES)[:_HEAD_LINES]
    if columns.given:
        header = columns.header(source, lines)
    elif is_echo(lines, columns.joint_names):
        return read_echo(source, text, columns.joint_names)
    else:
        header = find_header(source, lines, columns.joint_names)
    joints, last = joint_columns(source, header, topic), max(header.columns)
    rows = [split(line, header.separator) for line in lines[header.last_row :]]
    rows = [row for row in rows if len(row) > last and row[0][:1] != "#"]
    timed = timed and not columns.rate
    clocks = time_columns(source, header, joints) if timed else [min(header.columns)]
    # Some drivers leave their messages' stamps at zero.
    clock = next((k for k in clocks if {row[k].strip("0., ") for row in rows} - {""}), clocks[0])
    marks = decimal_marks(row[k] for row in rows[:50] for k in (clock, *joints))
    decimal = "," if marks == {","} else "."
    first = next((row[clock] for row in rows if row[clock].strip()), "0")
    # A float would round a stamp since 1970.
    as_text = timed and not _is_small_number(first, decimal)
    parsed_mark = "." if header.separator == "," else decimal
    frame = parse_rows(source, text, header, parsed_mark, clock if as_text else None)
    ended = text.endswith("\n")
    del text

    joints = {k: column for k, column in joints.items() if column.quantity != "name"}
    interleaved = any(column.topic for column in joints.values())
    content = [k for k in joints if joints[k].quantity == "position"]
    content += [clock] * ((timed and not interleaved) or not content)
    if frame[content[0]].isna().any():
        frame = frame[frame[content].notna().any(axis=1)]
    if not len(frame):
        raise InputError(f"{source} has no rows of data below its header in row {header.row}.")
    places = (frame.index + (header.last_row + 1)).to_numpy()
    others = [title for k, title in enumerate(header.titles) if k not in header.columns]
    log = Log(source, np.empty(0), places, "row", {}, others, interleaved)
    table = _Table(header, frame, decimal, log)
    _check_names_stay(table)
    log.time = (
        _seconds(table, clock, as_text, time_unit)
        if timed
        else np.arange(len(frame)) / (columns.rate or 1.0)
    )
    if len(clocks) > 1:
        log.notes.append(f"Time is taken from {table.label(clock)}.")
    for index, column in joints.items():
        channel = Channel(table.numbers(index), table.label(index), column.unit)
        log.channels[column.joint, column.quantity] = channel
        if not ended and index == len(header.titles) - 1:
            _warn_if_cut_short(log, channel)
    return log
