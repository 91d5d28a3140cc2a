"""A trajectory_msgs/JointTrajectory as YAML: alone, or inside a goal or a MoveIt plan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.trajectory.files.log import Log
from robot_dynamics.trajectory.files.messages import POINT_FIELDS, Sample, log_of
from robot_dynamics.trajectory.files.text import number_text
from robot_dynamics.trajectory.files.yaml_text import load_yaml

MAX_CYCLE_BYTES = 250_000
_NANOSECONDS = {"sec": 10**9, "secs": 10**9, "nanosec": 1, "nsec": 1, "nsecs": 1}


def _trajectories(node: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict) and "joint_names" in node and "points" in node:
        if node["points"] and node["joint_names"]:
            yield node
    elif isinstance(node, dict | list) and depth < 6:
        for child in node.values() if isinstance(node, dict) else node:
            yield from _trajectories(child, depth + 1)


def holds_cycle(documents: list[Any]) -> bool:
    """Tell whether a YAML file is a duty cycle, and no message."""
    keys = (key.lower() for top in documents if isinstance(top, dict) for key in top)
    return "cycle" in keys and not any(_trajectories(documents))


def _number(value: Any) -> Decimal:
    if value == "...":
        raise ValueError("the list was cut short. Record with `ros2 topic echo --full-length`.")
    return Decimal(number_text(str(value), "."))


def _sample(point: Any, names: list[str]) -> Sample:
    if not isinstance(point, dict) or not {"positions", "time_from_start"} <= point.keys():
        raise ValueError("it needs both 'positions' and 'time_from_start'.")
    when = point["time_from_start"]
    when = when if isinstance(when, dict) else {"sec": when}
    for keys, known in ((point, (*POINT_FIELDS, "time_from_start")), (when, _NANOSECONDS)):
        for key in keys.keys() - set(known):
            raise ValueError(f"'{key}' is not a field of a point. {did_you_mean(key, known)}")
    arrays = []
    for field in POINT_FIELDS:
        if not isinstance(values := point.get(field) or [], list):
            raise ValueError(f"'{field}' must be a list, as [0.0, 1.5].")
        try:
            arrays.append([float(_number(value)) for value in values])
        except ValueError as error:
            raise ValueError(f"in '{field}', {error}") from None
    stamp = round(sum(_number(value) * _NANOSECONDS[key] for key, value in when.items()))
    return Sample(stamp, names, arrays)


def read_yaml(path: Path, joint_names: Sequence[str]) -> Log:
    """Return the log in a YAML or JSON file."""
    if holds_cycle(documents := load_yaml(path)):
        raise InputError(
            f"{path} is a duty cycle. Only `torques`, `retime` and `simulate` take one, of up to "
            f"{MAX_CYCLE_BYTES // 1000} kB. `retime --output` writes its motion as a trajectory."
        )
    found = list(_trajectories(documents))
    if len(found) != 1:
        raise InputError(
            f"{path} must hold one JointTrajectory, with 'joint_names' and 'points', "
            f"but it has {len(found) or 'none'}. (A duty cycle has its steps under 'cycle'.)"
        )
    names, points = found[0]["joint_names"], found[0]["points"]
    if not isinstance(names, list) or not isinstance(points, list):
        raise InputError(f"{path}: 'joint_names' and 'points' must be lists.")
    samples, names = [], [str(name).strip() for name in names]
    for number, point in enumerate(points, start=1):
        try:
            samples.append(_sample(point, names))
        except ValueError as error:
            raise InputError(f"{path}, point {number}: {error}") from None
    return log_of(str(path), "point", samples, joint_names)
