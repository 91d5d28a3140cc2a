"""Samples that a driver sent but that the arm never was in: zeros, outliers and stale repeats."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files.log import Log

_MIN_JUMP = 0.01
"""rad or m, or a unit of the file's own: above any encoder's count."""
_MAX_STALE_S = 0.05
"""Seconds. No arm stops dead, and is back at speed, within this."""
Mask = NDArray[np.bool_]


def _runs(mask: Mask) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where each run of True starts, and where it has ended."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _within(starts: NDArray[np.intp], stops: NDArray[np.intp], count: int) -> Mask:
    marks = np.bincount(starts, minlength=count + 1) - np.bincount(stops, minlength=count + 1)
    return np.asarray(np.cumsum(marks)[:count] > 0)


def _false_zeros(q: Array, all_zero: Mask) -> Mask:
    """Return the short runs of exact zeros that the joint jumps to and from."""
    starts, stops = _runs(q == 0)
    real = q[q != 0]
    if len(real) < 4 or not len(starts):
        return np.zeros(len(q), bool)
    steps = np.abs(np.diff(real))
    least = min(_MIN_JUMP, 5 * steps[steps > 0].min(initial=np.inf))
    after = stops - np.cumsum(stops - starts)  # The next real sample, counted among those.
    jumps = np.ones(len(starts), bool)
    for side, step in ((after - 1, after - 2), (after, after)):
        nearby = np.maximum(steps.take(step, mode="clip"), steps.take(after - 1, mode="clip"))
        far = np.abs(real.take(side, mode="clip")) > 10 * nearby + least
        jumps &= far | (side < 0) | (side == len(real))
    # A driver that has not heard from the arm yet may send zeros for a while.
    longest = np.where(all_zero[starts] & (starts == 0), max(3, len(q) // 4), 3)
    jumps &= stops - starts <= longest
    return _within(starts[jumps], stops[jumps], len(q))


def _outliers(q: Array) -> Mask:
    """Return the samples that lie far to one side of both their neighbours."""
    steps, outliers = np.diff(q), np.zeros(len(q), bool)
    excursion = np.minimum(np.abs(steps[:-1]), np.abs(steps[1:]))
    if excursion.max() > _MIN_JUMP:
        past = np.abs(q[2:] - q[:-2])
        usual = np.median(np.minimum(np.abs(steps[1:]), past))
        outliers[1:-1] = excursion > np.maximum(5 * past, max(_MIN_JUMP, 50 * usual))
        # Nor is an outlier the turning point of a quick move, whose next steps are as large.
        lone = np.abs(q[3:] - q[1:-2]) < excursion[:-1] / 5
        outliers[1:-2] &= lone | (np.abs(steps[2:]) < excursion[:-1] / 2)
    return outliers


def drop_false_samples(log: Log) -> None:
    """Leave out zeros and outliers. Raise where a log switches between two motions throughout."""
    if not log.is_recording:
        return
    all_zero = np.logical_and.reduce([q == 0 for q in log.positions.values()])
    zeros = np.logical_or.reduce([_false_zeros(q, all_zero) for q in log.positions.values()])
    if zeros.any() and (~zeros).sum() > 3:
        log.warn(
            f"Left out {log.named(zeros)}: positions jump to exactly zero there, as from a driver "
            "that has not heard from the arm, or from a second publisher."
        )
        log.keep(~zeros)
    outliers = np.logical_or.reduce([_outliers(q) for q in log.positions.values()])
    if not outliers.any():
        return
    named, most = log.named(outliers), outliers.mean() > 0.4 or (~outliers).sum() < 4
    if most or (
        outliers.sum() > 2 and any(_switches(q[~outliers]) for q in log.positions.values())
    ):
        raise InputError(
            f"{log.source}: the positions jump away and back at {named}. If two publishers send "
            "these joints, as a driver and joint_state_publisher, stop one and record again."
        )
    log.warn(
        f"Left out {named}: positions jump away and back there, as from a glitch or from a second "
        "publisher of the same joints."
    )
    log.keep(~outliers)


def _switches(q: Array) -> bool:
    """Return whether a joint often jumps far beyond the steps on both sides of the jump."""
    steps = np.abs(np.diff(q))
    return bool((steps[1:-1] > 20 * np.maximum(steps[:-2], steps[2:]) + _MIN_JUMP).sum() > 3)


def _resolution(steps: Array, after_repeats: Mask) -> float:
    """Return the size of an encoder's count or of its noise. A slow joint repeats those."""
    sizes = [np.abs(steps).min(), np.percentile(np.abs(np.diff(steps, 2)), 40)]
    if len(ending := np.sort(np.abs(steps[after_repeats]))) > 4:
        middle = ending[len(ending) // 2]
        sizes.append(middle * (np.isclose(ending, middle, rtol=0.02, atol=0).mean() > 0.3))
    return float(max(sizes))


def _stale(t: Array, q: Array) -> Mask:
    """Return the samples that repeat the one before while the joint is under way."""
    fresh = np.flatnonzero(np.diff(q, prepend=np.nan) != 0)
    if not 4 < len(fresh) < len(q):
        return np.zeros(len(q), bool)
    ends, steps = np.append(fresh[1:], len(q)), np.diff(q[fresh])
    # For each fresh sample: the step that led to it, the one that ends its repeats, and the next.
    padded = np.concatenate([steps[:1], steps, steps[-2:-1], steps[-2:-1]])
    before, jump, after = np.abs(padded[:-2]), np.abs(padded[1:-1]), np.abs(padded[2:])
    count = _resolution(steps, ends[:-1] - fresh[:-1] > 1)
    brief = t[ends - 1] - t[fresh] <= _MAX_STALE_S
    under_way = np.maximum.reduce([before, jump, after]) > 8 * count
    # Longer repeats are stale only if the jump then makes up for them.
    nearby = np.maximum(before, after)
    made_up = (jump > 1.8 * nearby) & (jump > 0.3 * (ends - fresh) * np.minimum(before, after))
    made_up &= (jump > 4 * count) | ((padded[:-2] * padded[2:] > 0) & (jump > 1e-4) & brief)
    stale = (ends - fresh > 1) & (brief & under_way | made_up)
    return _within(fresh[stale] + 1, ends[stale], len(q))


def drop_stale_samples(log: Log) -> None:
    """Leave out the rows that repeat a moving arm's last sample, and bridge one joint's repeats."""
    if not log.is_recording:
        return
    positions = log.positions
    stale = {name: _stale(log.time, q) for name, q in positions.items()}
    if not any(mask.any() for mask in stale.values()):
        return
    repeated = np.logical_and.reduce([np.diff(q, prepend=np.nan) == 0 for q in positions.values()])
    rows = repeated & np.logical_or.reduce(list(stale.values()))
    if rows.any():
        log.notes.append(f"Left out {log.named(rows)}: stale repeats of a moving arm's sample.")
        log.keep(~rows)
    for name, q in log.positions.items():
        if (own := _stale(log.time, q) if rows.any() else stale[name]).any():
            log.stale[name] = own
    if log.stale:
        named = log.named(np.logical_or.reduce(list(log.stale.values())))
        log.notes.append(f"Interpolated over stale repeats of {', '.join(log.stale)}, in {named}.")
        # The stamps are not to be trusted yet.
        bridge_stale_samples(log, np.abs(log.places - log.places[0]).astype(float))


def bridge_stale_samples(log: Log, time: Array) -> None:
    """Replace each joint's own stale samples by a cubic spline through its others."""
    for name, stale in log.stale.items():
        from scipy.interpolate import CubicSpline

        channel = log.channels[name, "position"]
        curve = CubicSpline(time[~stale], channel.values[~stale])
        channel.values = np.where(stale, curve(time), channel.values)
