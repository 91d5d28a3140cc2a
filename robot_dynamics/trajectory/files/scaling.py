"""Bringing a log to SI units, and refusing values that do not fit the unit they seem to be in."""

from __future__ import annotations

import math

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import Joint
from robot_dynamics.trajectory.files.log import Channel, Log
from robot_dynamics.trajectory.files.units import joint_units

_TURN = 2 * math.pi
_FASTEST = 30.0
"""rad/s: faster than any arm's joint, for joints that state no limit."""


def _stride(log: Log) -> int:
    """Return how many samples make 20 ms: differences over that long are little hurt by noise."""
    span = log.time[-1] - log.time[0]
    return max(1, min(int(0.02 * len(log.time) / span), len(log.time) // 10)) if span else 1


def implausible(joint: Joint, values: Array) -> tuple[int, str] | None:
    """Return a sample that is implausible in SI units and why, if there is one."""
    prismatic = joint.kind == "prismatic"
    if math.isfinite(joint.upper - joint.lower):
        slack = joint.upper - joint.lower if prismatic else math.pi
        for extreme in (values.max(), values.min()):
            if not joint.lower - slack <= extreme <= joint.upper + slack:
                at = int((values == extreme).argmax())
                return at, f"is far outside the limits, {joint.lower:.4g} to {joint.upper:.4g}"
        return None
    at = int(np.abs(values).argmax())
    if abs(values[at]) <= 2 * _TURN or prismatic:
        return None
    return at, "is more than two turns"


def _check_unlabelled(log: Log, model: Model, unlabelled: dict[str, Channel]) -> None:
    doubts = {name: implausible(model.joint(name), c.values) for name, c in unlabelled.items()}
    # A continuous joint may wind up. Limited joints that look right vouch for its unit.
    vouched = any(
        model.joint(name).kind == "revolute" and not doubts[name] and np.ptp(channel.values) > 0
        for name, channel in unlabelled.items()
    )
    for name, doubt in doubts.items():
        joint, channel = model.joint(name), unlabelled[name]
        if doubt and not (vouched and joint.kind == "continuous"):
            words = ("millimetres", "mm", "length", "m")
            if joint.kind != "prismatic":
                words = ("degrees", "deg", "angle", "rad")
            raise log.error(
                doubt[0],
                channel.label,
                f"{channel.values[doubt[0]]:g} {doubt[1]}, so the values look like {words[0]}, "
                f"but no unit is given. Put it in the title, as '{name} [{words[1]}]', or pass "
                f"--{words[2]}-unit {words[1]} (or {words[3]}, if they are right as they are).",
            )


def _ratio(log: Log, values: Array, rate: Array) -> float | None:
    """Return by what factor `rate` must be scaled to be the derivative of `values`.

    It is None where the motion is too small, short or noisy to tell, and inf for a rate of zero.
    """
    stride = _stride(log)
    t, y, r = log.time[::stride], values[::stride], rate[::stride]
    if len(t) < 8:
        return None
    change, expected = np.diff(y), np.diff(t) * (r[1:] + r[:-1]) / 2
    if not expected.any():
        return math.inf if np.ptp(y) > 0.01 and change[1:] @ change[:-1] > 0 else None
    overlap = float(change @ expected)
    agrees = overlap**2 > 0.8 * (change @ change) * (expected @ expected)
    return overlap / float(expected @ expected) if agrees else None


def _scale_rates(log: Log, joint: Joint, position_size: float) -> None:
    """Scale a joint's velocity and acceleration, each checked against the quantity before it."""
    before: Channel | None = log.channels[joint.name, "position"]
    size = position_size
    for quantity in ("velocity", "acceleration"):
        channel = log.channels.get((joint.name, quantity))
        if channel:
            ratio = _ratio(log, before.values, channel.values) if before else None
            if channel.unit:
                size = joint_units(quantity, joint.kind == "prismatic")[channel.unit]
            elif position_size != 1:
                size = 1.0 if ratio and 0.8 < ratio < 1.25 else position_size
                unit = "SI units" if size == 1 else "the unit of its position"
                log.notes.append(f"With no unit of its own, {channel.label} was read in {unit}.")
            channel.values = channel.values * size if size != 1 else channel.values
            if before and ratio is not None and not 0.8 < ratio / size < 1.25:
                _mismatch(log, channel, before, ratio / size)
        before = channel


def _mismatch(log: Log, channel: Channel, before: Channel, ratio: float) -> None:
    remedy = "or pass --estimate to work from positions alone."
    if math.isinf(ratio):
        log.warn(f"While {before.label} changes, {channel.label} is all zero. Delete it, {remedy}")
        return
    raise InputError(
        f"{log.source}: {channel.label} is {1 / ratio:.3g} times the rate at which "
        f"{before.label} changes. Check the units of both and of the time, {remedy}"
    )


def _unwrap(log: Log, joint: Joint, channel: Channel) -> None:
    steps = np.diff(channel.values)
    if not len(steps):
        return
    # Sparse waypoints may really be a turn apart. A wrap comes in no time, or amid small steps.
    sudden = np.abs(steps) > _FASTEST * np.diff(log.time)
    if len(steps) > 20:
        sudden |= np.abs(steps[:: len(steps) // 999 + 1]).mean() < 0.5
    wraps = (np.abs(np.abs(steps) - _TURN) < 1) & sudden
    if wraps.any():
        turns = np.append(0, np.cumsum(np.sign(steps) * wraps))
        channel.values = channel.values - _TURN * turns
        log.notes.append(f"Joint '{joint.name}' wraps around by whole turns, and was unwrapped.")


def to_si(log: Log, model: Model, angle_unit: str | None, length_unit: str | None) -> None:
    """Convert every channel. The two units apply to positions whose title gives none."""
    for (name, quantity), channel in list(log.channels.items()):
        known = joint_units(quantity, model.joint(name).kind == "prismatic")
        if channel.unit and channel.unit not in known:
            cause = (
                f"{channel.label} is in '{channel.unit}', which is not one of {', '.join(known)}"
            )
            if quantity == "position":
                raise InputError(f"{log.source}: {cause}.")
            log.warn(f"Left out: {cause}.")
            del log.channels[name, quantity]
        elif quantity == "effort" and channel.unit:
            channel.values = channel.values * known[channel.unit]
    positions = {name: c for (name, quantity), c in log.channels.items() if quantity == "position"}
    for name, channel in positions.items():
        given = length_unit if model.joint(name).kind == "prismatic" else angle_unit
        channel.unit = channel.unit or given
    _check_unlabelled(log, model, {name: c for name, c in positions.items() if not c.unit})
    for name, channel in positions.items():
        joint = model.joint(name)
        size = joint_units("position", joint.kind == "prismatic").get(channel.unit or "", 1.0)
        channel.values = channel.values * size if size != 1 else channel.values
        if joint.kind == "continuous":
            _unwrap(log, joint, channel)
        _scale_rates(log, joint, size)
