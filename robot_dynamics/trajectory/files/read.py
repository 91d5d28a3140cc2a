"""The one reader of trajectory files."""

from __future__ import annotations

import difflib
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.files import bag, units
from robot_dynamics.trajectory.files.column_map import ColumnMap
from robot_dynamics.trajectory.files.jumps import warn_of_jumps, warn_of_spikes
from robot_dynamics.trajectory.files.log import Log
from robot_dynamics.trajectory.files.message_yaml import read_yaml
from robot_dynamics.trajectory.files.rates import drop_unfit_rates
from robot_dynamics.trajectory.files.scaling import others_to_si, positions_to_si
from robot_dynamics.trajectory.files.table import read_table
from robot_dynamics.trajectory.files.timeline import settle_clock, settle_timeline
from robot_dynamics.trajectory.files.yaml_text import YAML_SUFFIXES
from robot_dynamics.trajectory.sampled import QUANTITIES, SampledTrajectory
from robot_dynamics.trajectory.smoothing.differentiate import differentiate

_GRIPPER = re.compile("finger|gripper|knuckle|jaw|thumb", re.IGNORECASE)
_Rows = Mapping[tuple[str, str], Array]
"""Where the samples of each joint and quantity belong."""


def _check_units(*given: str | None) -> None:
    for unit, known in zip(given, (units.ANGLE, units.LENGTH, units.TIME), strict=True):
        if unit is not None and unit not in known:
            raise InputError(f"the unit '{unit}' is not one of {', '.join(known)}")


def _open(
    path: Path, columns: ColumnMap, topic: str | None, time_unit: str | None, timed: bool
) -> Log:
    if not os.path.exists(path):
        raise InputError(f"{path} does not exist.")
    is_bag = path.is_dir() or path.suffix.lower() in bag.SUFFIXES or path.name == "metadata.yaml"
    if not is_bag and path.suffix.lower() not in YAML_SUFFIXES:
        return read_table(path, columns, topic, time_unit, timed)
    if columns.given:
        raise InputError(f"--column is for tables, and {path} names its joints itself.")
    names = columns.joint_names
    return bag.read_bag(path, names, topic) if is_bag else read_yaml(path, names)


def _column_map(
    model: Model, columns: Mapping[str, object] | None, hold: Mapping[str, float]
) -> ColumnMap:
    given = {
        key: ",".join(map(str, x)) if isinstance(x, list | tuple | range) else str(x)
        for key, x in (columns or {}).items()
    }
    names = model.joint_names
    groups = [
        [n for n in names if n not in hold],
        names,
        [n for n in names if not _GRIPPER.search(n)],
    ]
    return ColumnMap(given, names, groups)


def _missing(log: Log, model: Model, names: list[str]) -> InputError:
    others = list(dict.fromkeys(name[:80] for name in log.other_names))
    close = difflib.get_close_matches(names[0], others, n=1)
    hint = f" Is '{close[0]}' meant to be '{names[0]}'?" if close else ""
    if not close and others:
        hint = f" Not recognised: {', '.join(others[:12])}."
    remedy = (
        f"If a joint stays still, pass --hold {names[0]}=POSITION, or --hold-missing to hold all "
        "of them near zero."
    )
    if not log.positions and log.senders is None:
        numbered = next((re.sub(r"\d+", "*", x) for x in others if re.search(r"\d", x)), "2-7")
        remedy = f"Say which columns they are, as --column 'position={numbered}'."
    return InputError(
        f"{log.source} has no positions for these joints of robot '{model.name}': "
        f"{', '.join(names)}.{hint} {remedy}"
    )


def _held_joints(
    log: Log, model: Model, hold: Mapping[str, float], partial: bool, hold_missing: bool
) -> dict[str, float]:
    """Return where each joint that the file lacks stands, and drop that joint's other channels."""
    for name, position in hold.items():
        model.v_index(name)
        if not math.isfinite(position):
            raise InputError(f"joint '{name}' cannot be held at {position}")
    present = log.positions.keys() - set(hold)
    absent = [name for name in model.joint_names if name not in present and name not in hold]
    needed = [name for name in absent if not _GRIPPER.search(name)]
    if not present or (needed and not partial and not hold_missing):
        raise _missing(log, model, needed or absent or model.joint_names)
    log.channels = {key: channel for key, channel in log.channels.items() if key[0] in present}
    resting = {name: float(model.neutral()[model.q_index(name)]) for name in absent * (not partial)}
    if resting and hold_missing:
        where = ", ".join(f"{name} at {position:g}" for name, position in resting.items())
        log.notes.append(f"Not in the file, and held still: {where}.")
    else:
        for name, position in resting.items():
            log.warn(f"Joint '{name}' is not in the file: held at {position:g}. See --hold.")
    return {**hold, **resting}


def _estimate(log: Log, names: list[str], given: str, wanted: tuple[str, ...], rows: _Rows) -> None:
    """Write these joints' `wanted` quantities to their rows, as derivatives of the `given` one."""
    if not names:
        return
    what = " and ".join(wanted).capitalize()
    if len(log.time) < 3:
        raise InputError(
            f"{log.source}: {what} cannot be estimated from fewer than 3 samples. "
            f"Add samples, or give the {wanted[0]} of joint '{names[0]}'."
        )
    orders = tuple(QUANTITIES.index(quantity) - QUANTITIES.index(given) for quantity in wanted)
    signals = [log.channels[name, given].values for name in names]
    out = [[rows[name, quantity] for quantity in wanted] for name in names]
    window = differentiate(log.time, signals, orders, out)
    some = (
        "" if len(names) == len({name for name, _ in log.channels}) else f" of {', '.join(names)}"
    )
    log.notes.append(
        f"{what}{some} estimated from {given}, over windows of up to {window:.3g} s. "
        "Estimates are least sure at the two ends."
    )


def _stack(log: Log, names: list[str], quantity: str, rest: Mapping[str, float]) -> Array:
    """Return a column for each joint: its channel, or else its value in `rest`, or else zeros."""
    table = np.zeros((len(names), len(log.time)))
    for row, name in zip(table, names, strict=True):
        if channel := log.channels.get((name, quantity)):
            row[:] = channel.values
            channel.values = row  # This frees the file's own column.
        elif name in rest:
            row[:] = rest[name]
    return table.T


def _states(log: Log, names: list[str], held: Mapping[str, float]) -> list[Array]:
    """Return the positions, velocities and accelerations, with those that are missing estimated."""
    tables = {q: _stack(log, names, q, held if q == "position" else {}) for q in QUANTITIES[:3]}
    rows = {(n, q): table[:, k] for q, table in tables.items() for k, n in enumerate(names)}
    moving = [name for name, quantity in log.channels if quantity == "position"]
    no_v, no_a = ([n for n in moving if (n, q) not in log.channels] for q in QUANTITIES[1:3])
    _estimate(log, [n for n in no_a if n not in no_v], "velocity", ("acceleration",), rows)
    _estimate(log, [n for n in no_v if n not in no_a], "position", ("velocity",), rows)
    _estimate(log, [n for n in no_v if n in no_a], "position", ("velocity", "acceleration"), rows)
    return list(tables.values())


def read_trajectory(
    path: str | os.PathLike[str],
    model: Model,
    *,
    partial: bool = False,
    hold: Mapping[str, float] | None = None,
    angle_unit: str | None = None,
    length_unit: str | None = None,
    time_unit: str | None = None,
    topic: str | None = None,
    estimate: bool = False,
    columns: Mapping[str, object] | None = None,
    effort_scale: ArrayLike | None = None,
    hold_missing: bool = False,
) -> SampledTrajectory:
    """Return the motion in a CSV or TSV file, a ROS 1 or ROS 2 bag, or a JointTrajectory YAML.

    The result has the model's joints in its order, in SI units; with `partial`, only those that
    the file has. `hold` gives the positions of joints that stay still, and `hold_missing` holds
    all others that the file lacks. The units apply where the file states none. `columns` maps a
    table, as {"position": "q_*", "effort": "8-13"}, and `effort_scale` multiplies the efforts.
    Missing velocities and accelerations are estimated, and with `estimate` the file's own are
    ignored. The result's `notes` say what was done.
    """
    _check_units(angle_unit, length_unit, time_unit)
    log = _open(Path(path), _column_map(model, columns, hold or {}), topic, time_unit, timed=True)
    if estimate:
        log.channels = {k: c for k, c in log.channels.items() if k[1] in ("position", "effort")}
    held = _held_joints(log, model, hold or {}, partial, hold_missing)
    settle_timeline(log)
    sizes = positions_to_si(log, model, angle_unit, length_unit)
    settle_clock(log)
    jumps = warn_of_jumps(log, model)
    others_to_si(log, model, sizes, effort_scale)
    drop_unfit_rates(log)

    names = [n for n in model.joint_names if n in held or (n, "position") in log.channels]
    measured = any((name, "effort") in log.channels for name in names)
    position, velocity, acceleration = _states(log, names, held)
    if log.is_recording and not jumps:
        estimated = [name for name in log.positions if (name, "acceleration") not in log.channels]
        warn_of_spikes(log, {name: acceleration[:, names.index(name)] for name in estimated})
    return SampledTrajectory(
        tuple(names),
        log.time,
        position,
        velocity,
        acceleration,
        _stack(log, names, "effort", dict.fromkeys(names, math.nan)) if measured else None,
        tuple(log.notes),
        log.source,
        tuple(log.contradictions),
    )


def read_path(
    path: str | os.PathLike[str],
    model: Model,
    *,
    hold: Mapping[str, float] | None = None,
    angle_unit: str | None = None,
    length_unit: str | None = None,
    topic: str | None = None,
    columns: Mapping[str, object] | None = None,
    hold_missing: bool = False,
) -> Array:
    """Return only the positions that `read_trajectory` would. A table then needs no time."""
    _check_units(angle_unit, length_unit, None)
    log = _open(Path(path), _column_map(model, columns, hold or {}), topic, None, timed=False)
    if not log.interleaved:
        log.time = np.arange(float(len(log.time)))
    log.timed = False
    log.channels = {k: c for k, c in log.channels.items() if k[1] == "position"}
    held = _held_joints(log, model, hold or {}, False, hold_missing)
    settle_timeline(log)
    positions_to_si(log, model, angle_unit, length_unit)
    return _stack(log, model.joint_names, "position", held)


def motion_of(model: Model, given: SampledTrajectory | str | os.PathLike[str]) -> SampledTrajectory:
    """Return a trajectory, or the one in a file, with all the model's joints in its order."""
    if isinstance(given, str | os.PathLike):
        return read_trajectory(given, model)
    if not isinstance(given, SampledTrajectory):
        raise InputError(f"expected a SampledTrajectory or a file, not {type(given).__name__}")
    return given.select(model.joint_names)
