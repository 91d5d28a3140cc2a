"""JointState messages as `ros2 topic echo --csv` prints them, with no header:

sec, nanosec, frame_id, the names, the positions, the velocities, the efforts
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files.header import split
from robot_dynamics.trajectory.files.log import Log
from robot_dynamics.trajectory.files.messages import Sample, log_of
from robot_dynamics.trajectory.files.text import number_text

_STAMP = re.compile(r"""\s*"?(\d{1,10})(?:\.0)?"?([,;\t])\s*"?(\d{1,9})(?:\.0)?"?\2""")
"""The separator may be another, once a spreadsheet has saved the file."""
_NAME = re.compile(r"(?!(?:nan|inf)$)[^\W\d]", re.IGNORECASE)


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return float(number_text(cell, ","))


def _message(line: str) -> Sample | None:
    """Return the message in a line, or None if it has no stamp. Raise ValueError if it is cut."""
    if not (stamp := _STAMP.match(line)):
        return None
    frame, *cells = (cell.strip() for cell in split(line[stamp.end() :], stamp[2]) or [""])
    count = next((k for k, cell in enumerate(cells) if not _NAME.match(cell)), 0)
    while cells and not cells[-1]:
        cells.pop()
    # An empty array takes one empty cell.
    fields, rest = [], cells[count:]
    for _ in range(3):
        size = count if rest and rest[0] else 0
        fields.append([_number(cell) for cell in rest[:size]])
        rest = rest[max(size, 1) :]
    if rest or not fields[0] or any(len(field) not in (0, count) for field in fields):
        raise ValueError(line)
    q, v, effort = fields
    return Sample(int(stamp[1]) * 10**9 + int(stamp[3]), cells[:count], (q, v, (), effort), frame)


def is_echo(lines: Sequence[str], joint_names: Sequence[str]) -> bool:
    """Return whether the first row of numbers is such a message, about one of these joints."""
    for line in lines:
        if stamp := _STAMP.match(line):
            cells = [cell.strip() for cell in split(line, stamp[2])]
            return bool(set(cells[3:]) & set(joint_names)) and not _has_titles(lines, line)
    return False


def _has_titles(lines: Sequence[str], first: str) -> bool:
    """Return whether a line above names the joints' columns, as `rostopic echo -p` does."""
    return any("name" in line and "position" in line for line in lines[: lines.index(first)])


def read_echo(source: str, text: str, joint_names: Sequence[str]) -> Log:
    """Return the log in such a text. Lines with no stamp, as the tool's warnings, are skipped."""
    rows: list[int] = []

    def samples() -> Iterator[Sample]:
        for row, line in enumerate(text.split("\n"), start=1):
            try:
                if message := _message(line):
                    rows.append(row)
                    yield message
            except ValueError:
                raise InputError(
                    f"{source}, row {row}: this is no whole JointState. Delete the row, or record "
                    "with `ros2 topic echo --csv --full-length`."
                ) from None

    log = log_of(source, "message", samples(), joint_names)
    log.places[:], log.place_name, log.interleaved = rows, "row", True
    return log
