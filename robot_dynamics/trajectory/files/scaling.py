"""Bringing a log to SI units, and refusing values that do not fit the unit they seem to be in."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import Joint
from robot_dynamics.trajectory.files.jumps import MAX_SPEED
from robot_dynamics.trajectory.files.log import Channel, Log
from robot_dynamics.trajectory.files.rates import compare
from robot_dynamics.trajectory.files.units import ANGLE, LENGTH, joint_units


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
    if abs(values[at]) <= 2 * math.tau or prismatic:
        return None
    return at, "is more than two turns"


def typed_positions(
    model: Model,
    what: str,
    values: Mapping[str, float],
    angle_unit: str | None,
    length_unit: str | None,
    remedy: str,
) -> dict[str, float]:
    """Return joint positions in SI units. `remedy` says how to state a {unit} of some {kind}."""
    found = {}
    for name, value in values.items():
        slides = model.joint(name).kind == "prismatic"
        unit, sizes = (length_unit, LENGTH) if slides else (angle_unit, ANGLE)
        if not unit and (doubt := implausible(model.joint(name), np.array([value]))):
            how = remedy.format(
                kind="length" if slides else "angle", unit="mm" if slides else "deg"
            )
            raise InputError(
                f"{what}: {value:g} for joint '{name}' {doubt[1]}. Say which unit it is in, as "
                f"with {how}"
            )
        found[name] = value * sizes[unit] if unit else value
    return found


def _check_unlabelled(log: Log, model: Model, unlabelled: dict[str, Channel]) -> None:
    doubts = {name: implausible(model.joint(name), c.values) for name, c in unlabelled.items()}
    # A continuous joint may wind up. Limited joints that look right vouch for its unit.
    vouched = any(
        model.joint(name).kind == "revolute" and not doubts[name] and np.ptp(channel.values) > 0
        for name, channel in unlabelled.items()
    )
    for name, doubt in doubts.items():
        joint, channel = model.joint(name), unlabelled[name]
        if not doubt or (vouched and joint.kind == "continuous"):
            continue
        # A planner's output, which has accelerations, is in radians unless it is far too fast.
        speeds = log.channels.get((name, "velocity"))
        planned = speeds and (name, "acceleration") in log.channels and math.isinf(joint.upper)
        if speeds and planned and np.abs(speeds.values).max() <= 1.1 * joint.velocity_limit:
            log.warn(f"Joint '{name}' makes more than two turns, if {channel.label} is in radians.")
        else:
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


def _scale_rates(log: Log, joint: Joint, position_size: float) -> None:
    """Scale a joint's velocity and acceleration, each checked against the quantity before it."""
    before: Channel | None = log.channels[joint.name, "position"]
    size = position_size
    for quantity in ("velocity", "acceleration"):
        if channel := log.channels.get((joint.name, quantity)):
            found = None
            if before and len(log.time) > 7:
                found = compare(log.time, before.values, channel.values)
            ratio = found.factor if found else None
            if channel.unit:
                size = joint_units(quantity, joint.kind == "prismatic")[channel.unit]
            elif position_size != 1:
                size = 1.0 if ratio and 0.8 < ratio < 1.25 else position_size
                unit = "SI units" if size == 1 else "the unit of its position"
                log.notes.append(f"With no unit of its own, {channel.label} was read in {unit}.")
            channel.values = channel.values * size if size != 1 else channel.values
            if before and found and ratio and not 0.8 < ratio / size < 1.25:
                found = found.scaled(size)
                excess = np.sort(found.excess(found.change - found.expected))
                if found.share(excess[:-2]) > 0.1:
                    raise InputError(
                        f"{log.source}: {channel.label} is {size / ratio:.3g} times the rate at "
                        f"which {before.label} changes. Check the units of both and of the time, "
                        "or pass --estimate to work from positions alone."
                    )
        before = channel


def _unwrap(log: Log, joint: Joint, channel: Channel) -> None:
    q, steps = channel.values, np.diff(channel.values)
    if not (wraps := np.abs(np.abs(steps) - math.tau) < 1).any():
        return
    # Sparse waypoints may really be a turn apart. A wrap comes in no time, or amid small steps.
    sudden = np.abs(steps) > MAX_SPEED * np.diff(log.time)
    if len(steps) > 20 and np.abs(steps[:: len(steps) // 999 + 1]).mean() < 0.5:
        # A joint with limits may really unwind, but hardly from just where angles are cut.
        sudden |= (np.abs(np.sin((q[1:] + q[:-1]) / 2)) < 0.1) | (joint.kind == "continuous")
    if not (wraps := wraps & sudden).any():
        return
    q = q - math.tau * np.append(0, np.cumsum(np.sign(steps) * wraps))
    text = f"Joint '{joint.name}' wraps around by whole turns, and was unwrapped"
    if joint.kind == "continuous":
        log.notes.append(f"{text}.")
    else:
        fitting = [
            n
            for n in (0, -1, 1)
            if joint.lower <= q.min() + n * math.tau <= joint.upper - np.ptp(q)
        ]
        q = q + math.tau * next(iter(fitting), 0)
        log.warn(
            f"{text} at {log.named(np.append(False, wraps))}: "
            f"it spans {q.min():.4g} to {q.max():.4g} rad."
        )
    channel.values = q


def _scale_efforts(log: Log, model: Model, effort_scale: ArrayLike | None) -> None:
    joints = [name for name in model.joint_names if (name, "effort") in log.channels]
    if effort_scale is None or not joints:
        return
    try:
        scales = np.ravel(np.asarray(effort_scale, dtype=float))
    except (TypeError, ValueError):
        scales = np.zeros(0)
    if len(scales) == model.nv:
        scales = scales[[model.v_index(name) for name in joints]]
    if len(scales) not in (1, len(joints)) or not (np.isfinite(scales) & (scales != 0)).all():
        raise InputError(
            "the effort scale must be one number, or one for each of "
            f"{', '.join(joints)}, and none 0; got {effort_scale}"
        )
    for name, scale in zip(joints, np.broadcast_to(scales, len(joints)), strict=True):
        channel = log.channels[name, "effort"]
        channel.values, channel.unit = channel.values * scale, None
    log.notes.append(f"Efforts are the file's values times {', '.join(f'{x:g}' for x in scales)}.")


def positions_to_si(
    log: Log, model: Model, angle_unit: str | None, length_unit: str | None
) -> dict[str, float]:
    """Convert and unwrap the positions, and return the size of each joint's unit.

    The two units apply where a title gives none.
    """
    positions = {name: c for (name, quantity), c in log.channels.items() if quantity == "position"}
    sizes = {}
    for name, channel in positions.items():
        prismatic = model.joint(name).kind == "prismatic"
        channel.unit = channel.unit or (length_unit if prismatic else angle_unit)
        known = joint_units("position", prismatic)
        if channel.unit and channel.unit not in known:
            raise InputError(f"{log.source}: {_unknown_unit(channel, known)}.")
        sizes[name] = known.get(channel.unit or "", 1.0)
    _check_unlabelled(log, model, {name: c for name, c in positions.items() if not c.unit})
    for name, channel in positions.items():
        channel.values = channel.values * sizes[name] if sizes[name] != 1 else channel.values
        if model.joint(name).kind != "prismatic":
            _unwrap(log, model.joint(name), channel)
    return sizes


def _unknown_unit(channel: Channel, known: Iterable[str]) -> str:
    return f"{channel.label} is in '{channel.unit}', which is not one of {', '.join(known)}"


def others_to_si(
    log: Log, model: Model, sizes: Mapping[str, float], effort_scale: ArrayLike | None
) -> None:
    """Convert the rates and efforts, given the `sizes` of the positions' units."""
    _scale_efforts(log, model, effort_scale)
    for (name, quantity), channel in list(log.channels.items()):
        known = joint_units(quantity, model.joint(name).kind == "prismatic")
        if channel.unit and channel.unit not in known:
            remedy = " For currents, pass --effort-scale." * (quantity == "effort")
            log.warn(f"Left out: {_unknown_unit(channel, known)}.{remedy}")
            del log.channels[name, quantity]
        elif quantity == "effort" and channel.unit:
            channel.values = channel.values * known[channel.unit]
    for name, size in sizes.items():
        _scale_rates(log, model.joint(name), size)
