"""Writing tables and trajectories: atomically, and never over an input."""

from __future__ import annotations

import csv
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import ArrayLike

from robot_dynamics import yaml_limits
from robot_dynamics.errors import InputError, RobotDynamicsWarning
from robot_dynamics.outputs import PathLike, atomic_output, write_text
from robot_dynamics.trajectory.files import limits
from robot_dynamics.trajectory.files.messages import POINT_FIELDS
from robot_dynamics.trajectory.files.stamps import unlike_seconds
from robot_dynamics.trajectory.sampled import QUANTITIES, SampledTrajectory

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ROWS_AT_ONCE = 4096
_NUMBER_BYTES = 22


def as_text(title: str) -> str:
    """Return a title, led by an apostrophe if a spreadsheet would run it. Our reader drops that."""
    return f"'{title}" if title.startswith(_FORMULA_STARTS) else title


def write_csv(
    path: PathLike, header: Sequence[str], table: ArrayLike, inputs: Sequence[PathLike | None] = ()
) -> None:
    """Write a header and rows of numbers, with every digit that they have."""
    rows = np.asarray(table, dtype=float).reshape(-1, len(header))
    with (
        atomic_output(path, inputs) as temporary,
        open(temporary, "w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file, lineterminator="\n").writerow(map(as_text, header))
        line = ",".join(["%r"] * len(header)) + "\n"
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = rows[start : start + _ROWS_AT_ONCE]
            file.write(line * len(block) % tuple(block.ravel().tolist()))


def _message(trajectory: SampledTrajectory) -> dict[str, Any]:
    """Return a JointTrajectory. Efforts stay out: a controller would add them to its own."""
    points = []
    for row, time in enumerate(trajectory.time - trajectory.time[0]):
        fields = zip(POINT_FIELDS[:3], QUANTITIES, strict=False)
        point = {field: getattr(trajectory, name)[row].tolist() for field, name in fields}
        sec, nanosec = divmod(round(float(time) * 1e9), 10**9)
        points.append({**point, "time_from_start": {"sec": sec, "nanosec": nanosec}})
    return {"joint_names": list(trajectory.joint_names), "points": points}


def _refuse_unreadable(path: PathLike, size: int, most: int) -> None:
    if size > most:
        raise InputError(
            f"{path} would be over {most // 10**6:,} MB, and could not be read back. Use fewer "
            "samples; a .csv holds more than a .yaml."
        )


def write_trajectory(
    path: PathLike, trajectory: SampledTrajectory, inputs: Sequence[PathLike | None] = ()
) -> None:
    """Write a trajectory as CSV, or as a JointTrajectory if the name ends in .yaml or .yml."""
    if trajectory.payloads:
        text = (
            f"{path} has the cycle's motion, but no place for its payload: efforts that are "
            "computed from it leave that out, unless --payload is given."
        )
        warnings.warn(text, RobotDynamicsWarning, stacklevel=2)
    if Path(path).suffix.lower() in (".yaml", ".yml"):
        _refuse_unreadable(path, 3 * 5 * trajectory.position.size, yaml_limits.MAX_BYTES)
        text = yaml.safe_dump(_message(trajectory), default_flow_style=None, sort_keys=False)
        _refuse_unreadable(path, len(text), yaml_limits.MAX_BYTES)
        write_text(path, text, inputs)
        return
    # The reader asks for the unit of stamps that are very far apart, or very close.
    header, blocks = ["time [s]" if unlike_seconds(trajectory.time) else "time"], [trajectory.time]
    for quantity in QUANTITIES:
        if (values := getattr(trajectory, quantity)) is not None:
            suffix = "" if quantity == "position" else f".{quantity}"
            header += [name + suffix for name in trajectory.joint_names]
            blocks.append(values)
    _refuse_unreadable(path, _NUMBER_BYTES * len(header) * len(trajectory.time), limits.MAX_BYTES)
    write_csv(path, header, np.column_stack(blocks), inputs)
