"""What would go wrong under torque control, judged from a few seconds of joint states."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robot_dynamics.analysis.finding import OK, PROBLEM, WARNING, Finding
from robot_dynamics.analysis.preflight_gravity import check_gravity
from robot_dynamics.arrays import Array
from robot_dynamics.control.core.gains import LONGEST_HOLD
from robot_dynamics.errors import did_you_mean
from robot_dynamics.model.model import Model

_MIN_RATE = 100.0
# The controller's default timeout, in s.
_STATE_TIMEOUT = 0.2
_MAX_CLOCK_OFFSET = 0.05
_LIMIT_ALLOWANCE = 1e-3


class Heard(NamedTuple):
    """One message. `received` is by this machine's clock, and `stamp` is 0 if it has none."""

    received: float
    stamp: float
    names: Sequence[str]
    position: Sequence[float]
    velocity: Sequence[float]
    effort: Sequence[float]


@dataclass(frozen=True)
class _Series:
    """One joint's samples. What a message lacks, or has too few of, is NaN."""

    received: Array
    stamp: Array
    position: Array
    velocity: Array
    effort: Array


def preflight(
    model: Model,
    joints: Sequence[str],
    messages: Sequence[Heard],
    rate: float = 1000.0,
    effort_scale: Array | float = 1.0,
) -> list[Finding]:
    """Return the findings for a controller that commands `joints` and expects `rate`."""
    heard = _by_joint(messages)
    findings = list(_names(model, joints, heard, messages))
    ours = {name: heard[name] for name in joints if name in heard}
    if not ours:
        return findings
    slowest = min(ours.values(), key=lambda series: len(series.received))
    findings += [*_timing(slowest, rate), _clock(slowest), _velocities(ours)]
    findings.append(positions := _positions(model, ours))
    if len(ours) == len(joints) and positions.level != PROBLEM:
        times = slowest.received
        q = np.tile(model.neutral(), (len(times), 1))
        for name in set(model.joint_names) & set(heard):
            if np.isfinite(heard[name].position).all():
                q[:, model.q_index(name)] = _at(times, heard[name], heard[name].position)
        effort = np.column_stack([_at(times, s, s.effort) for s in ours.values()])
        findings.append(check_gravity(model, joints, q, effort * effort_scale))
    return findings


def _at(times: Array, series: _Series, values: Array) -> Array:
    """Return the latest value at each time."""
    return values[np.maximum(np.searchsorted(series.received, times, side="right") - 1, 0)]


def _by_joint(messages: Sequence[Heard]) -> dict[str, _Series]:
    rows: dict[str, list[tuple[float, ...]]] = {}
    for message in sorted(messages, key=lambda message: message.received):
        count = len(message.names)
        columns = [x if len(x) == count else [np.nan] * count for x in message[3:]]
        for name, *values in zip(message.names, *columns, strict=True):
            rows.setdefault(name, []).append((message.received, message.stamp, *values))
    return {name: _Series(*np.array(samples).T) for name, samples in rows.items()}


def _names(
    model: Model, joints: Sequence[str], heard: dict[str, _Series], messages: Sequence[Heard]
) -> Iterator[Finding]:
    known = {joint.name for joint in model.joints}
    unknown = [name for name in heard if name not in known]
    twice = {n for names in {tuple(m.names) for m in messages} for n in names if names.count(n) > 1}
    if missing := [name for name in joints if name not in heard]:
        hint = f" Unknown names are published. {did_you_mean(missing[0], unknown)}"
        text = f"no state for {', '.join(missing)}.{hint if unknown else ''}"
        yield Finding("names", PROBLEM, text, {"missing": missing, "unknown": unknown})
    elif doubled := [name for name in joints if name in twice]:
        yield Finding("names", PROBLEM, f"a message names {', '.join(doubled)} twice")
    else:
        ignored = f"; ignored: {', '.join(unknown)}" if unknown else ""
        yield Finding("names", OK, f"all {len(joints)} joints are published{ignored}")
    if silent := [name for name in model.joint_names if name not in heard and name not in joints]:
        text = f"no state for {', '.join(silent)}, not commanded: taken to be nearest to zero"
        yield Finding("names", WARNING, text, {"silent": silent})


def _timing(series: _Series, wanted: float) -> Iterator[Finding]:
    gaps = np.diff(series.received)
    if len(gaps) < 2 or not gaps.any():
        yield Finding("rate", PROBLEM, f"only {len(gaps) + 1} states came: too few to control by")
        return
    rate = float(1 / gaps.mean())
    level, advice = OK, ""
    if rate < min(_MIN_RATE, 0.8 * wanted):
        level, advice = PROBLEM, ": too slow for torque control. Is this a republished topic?"
    elif not 0.8 * wanted <= rate <= 1.25 * wanted:
        level, advice = WARNING, f", not {wanted:g}: set the controller's 'rate' to match"
    yield Finding("rate", level, f"{rate:.4g} Hz{advice}", {"rate": rate})

    jitter, longest = float(gaps.std()), float(gaps.max())
    level, advice = OK, ""
    if longest > _STATE_TIMEOUT:
        level, advice = PROBLEM, ", which is a fault under the default 'state_timeout'"
    elif longest > max(LONGEST_HOLD, 2 / rate):
        level, advice = WARNING, ", longer than the default gains are made for"
    text = f"{1e3 * jitter:.2g} ms; the longest gap is {1e3 * longest:.3g} ms{advice}"
    yield Finding("jitter", level, text, {"jitter": jitter, "longest_gap": longest})


def _clock(series: _Series) -> Finding:
    if not series.stamp.all():
        return Finding("clock", WARNING, "states are not stamped: latency will show up as error")
    steps = np.diff(series.stamp)
    if (steps < 0).any():
        text = f"stamps ran backwards {(steps < 0).sum()} times: do two nodes publish these joints?"
        return Finding("clock", PROBLEM, text)
    if len(steps) and not steps.any():
        return Finding("clock", PROBLEM, "the stamp never changes, so no state counts as new")
    # The quickest message shows the offset with the least latency in it.
    offset = float((series.received - series.stamp).min())
    text = f"stamps are {abs(offset):.3g} s {'behind' if offset >= 0 else 'ahead of'} this clock"
    if abs(offset) <= _MAX_CLOCK_OFFSET:
        return Finding("clock", OK, text, {"offset": offset})
    text += ": synchronise the two, or set use_sim_time on every node if this is a simulation"
    return Finding("clock", WARNING, text, {"offset": offset})


def _velocities(ours: dict[str, _Series]) -> Finding:
    if lacking := [name for name, s in ours.items() if not np.isfinite(s.velocity).all()]:
        text = f"none for {', '.join(lacking)}: they will be estimated, which adds noise and lag"
        return Finding("velocities", WARNING, text, {"missing": lacking})
    if dead := [n for n, s in ours.items() if np.ptp(s.position) > 0.01 and not s.velocity.any()]:
        text = f"always 0 for {', '.join(dead)}, which moved: the arm would have no damping"
        return Finding("velocities", PROBLEM, text, {"zero": dead})
    return Finding("velocities", OK, "reported for every joint")


def _positions(model: Model, ours: dict[str, _Series]) -> Finding:
    if broken := [name for name, s in ours.items() if not np.isfinite(s.position).all()]:
        return Finding("positions", PROBLEM, f"missing or not finite for {', '.join(broken)}")
    outside = {}
    for name, series in ours.items():
        joint = model.joint(name)
        beyond = np.maximum(joint.lower - series.position, series.position - joint.upper)
        if beyond.max() > _LIMIT_ALLOWANCE:
            at = series.position[beyond.argmax()]
            outside[name] = f"{name} is at {at:.4g}, outside {joint.lower:.4g} to {joint.upper:.4g}"
    if not outside:
        return Finding("positions", OK, "inside their limits")
    text = f"{'; '.join(outside.values())}. Check units, signs and zero offsets"
    return Finding("positions", PROBLEM, text, {"outside": list(outside)})
