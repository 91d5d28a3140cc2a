"""JointState messages as `ros2 topic echo --csv` prints them, with no header:

sec, nanosec, frame_id, the names, the positions, the velocities, the efforts
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files.log import Log
from robot_dynamics.trajectory.files.messages import Sample, log_of

_MESSAGE = re.compile(r"(\d{1,10}),(\d{1,9}),([^,]*),((?:(?!-?(?:nan|inf)\b)[^\W\d][^,]*,)+)(.*)")


def is_echo(lines: Sequence[str], joint_names: Sequence[str]) -> bool:
    """Return whether a file starts with such messages, but for the tool's warnings."""
    rows = [line for line in lines if line.count(",") > 3]
    matches = [_MESSAGE.match(row) for row in rows[:20]]
    named = {name for match in matches if match for name in match[4].split(",")}
    return bool(matches and matches[0] and named & set(joint_names))


def read_echo(source: str, text: str, joint_names: Sequence[str]) -> Log:
    """Return the log in such a text."""
    rows: list[int] = []

    def samples() -> Iterator[Sample]:
        for row, line in enumerate(text.split("\n"), start=1):
            if not line[:1].isdigit():
                continue
            match = _MESSAGE.match(line)
            names = match[4].split(",")[:-1] if match else []
            try:
                values = [float(cell) for cell in match[5].split(",") if cell] if match else []
            except ValueError:
                values = []
            if not match or len(values) / len(names) not in (1, 2, 3):
                raise InputError(
                    f"{source}, row {row}: this is no whole JointState. Delete the row, or record "
                    "with `ros2 topic echo --csv --full-length`."
                )
            q, v, effort = (values[k * len(names) : (k + 1) * len(names)] for k in range(3))
            rows.append(row)
            yield Sample(int(match[1]) * 10**9 + int(match[2]), names, (q, v, (), effort), match[3])

    log = log_of(source, "message", samples(), joint_names)
    log.places[:], log.place_name, log.interleaved = rows, "row", True
    return log
