"""Giving a log one increasing time line, with every channel complete on it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files import limits
from robot_dynamics.trajectory.files.log import Log
from robot_dynamics.trajectory.files.repairs import (
    bridge_stale_samples,
    drop_false_samples,
    drop_stale_samples,
)
from robot_dynamics.trajectory.smoothing.clock import gaps_in
from robot_dynamics.trajectory.smoothing.receipt_stamps import roughness, steady_stamps

_MAX_MAGNITUDE = 1e30
"""Of a position or its rates, in any unit. Beyond it, their squares' products overflow."""


def _drop_unused_channels(log: Log) -> None:
    """Drop the optional channels that have no value at all, as drivers publish them."""
    for key, channel in list(log.channels.items()):
        if key[1] != "position" and np.isnan(channel.values[0]) and np.isnan(channel.values).all():
            del log.channels[key]


def _merge_publishers(log: Log) -> None:
    """Keep the stamps of the joint that has most, and interpolate other publishers onto them."""
    present = {key: ~np.isnan(channel.values) for key, channel in log.channels.items()}
    positions = [mask for (_, quantity), mask in present.items() if quantity == "position"]
    lead = max(positions, key=lambda mask: (mask.sum(), sum((mask == m).all() for m in positions)))
    slower = []
    for (joint, quantity), channel in log.channels.items():
        own = present[joint, quantity] & present.get((joint, "position"), lead)
        # Only a joint that is published apart is filled in. A hole in a message is a fault.
        if own.any() and not (own & lead).any():
            order = np.argsort(log.time[own], kind="stable")
            channel.values = np.interp(log.time, log.time[own][order], channel.values[own][order])
            slower += [joint] * (quantity == "position")
    if slower:
        log.notes.append(f"Published apart, and interpolated linearly: {', '.join(slower)}.")
    if lead.any() and not lead.all():
        filled = [joint for joint, quantity in present if quantity == "position"]
        together = [present[joint, "position"] for joint in filled if joint not in slower]
        log.keep(np.logical_or.reduce(together))


def _one_publisher(log: Log) -> None:
    """Where several publishers send a joint and do not agree, keep one that sees it move."""
    if log.senders is None or not log.senders.any():
        return
    dropped: list[str] = []
    for joint, q in log.positions.items():
        sent = np.flatnonzero(~np.isnan(q))
        counts = np.bincount(log.senders[sent], minlength=1)
        own = [sent[log.senders[sent] == k] for k in np.argsort(-counts)[:8] if counts[k] > 4]
        if not own:
            continue
        best = max(own, key=lambda rows: (np.ptp(q[rows]) > 0, len(rows)))
        others = np.setdiff1d(sent, best)
        # One that takes over from another, as after a restart, is no rival.
        if ((others > best[0]) & (others < best[-1])).sum() < 2 or _agree(log.time, q, best, sent):
            continue
        for (name, _), channel in log.channels.items():
            if name == joint:
                channel.values[others] = np.nan
        dropped.append(joint)
        named = log.named(np.isin(np.arange(len(q)), others))
    if dropped:
        log.warn(
            f"Two publishers send {', '.join(dropped)}, and they differ. The busier of those that "
            f"move was kept, and {named} left out. Stop one publisher when you record."
        )


def _agree(t: Array, q: Array, own: NDArray[np.intp], everyone: NDArray[np.intp]) -> bool:
    """Return whether all publishers' samples together are as smooth as one publisher's."""
    if (np.diff(t[everyone]) <= 0).any():
        return False
    alone, together = (roughness(t[rows], [q[rows]]).mean() for rows in (own, everyone))
    return bool(together <= 2 * alone + 1e-9)


def _order(log: Log) -> None:
    if (log.time[1:] > log.time[:-1]).all():
        return
    steps = np.diff(log.time)
    if (steps < 0).all():
        log.keep(np.arange(len(log.time))[::-1])
        log.time = log.time - min(log.time[0], 0.0)
        log.notes.append("The file has its newest sample first, and was reversed.")
        return
    if (steps < 0).any():
        at = int((steps < 0).argmax())
        remedy = "Sort the file, or split it here."
        if log.interleaved:
            remedy = "If two publishers send these joints, stop one and record again."
        cause = f"it goes back by {-steps[at]:.6g} s from {log.place(at)}. {remedy}"
        raise log.error(at + 1, "the time", cause)
    repeats = steps == 0
    for channel in log.channels.values():
        repeats &= np.diff(channel.values) == 0
    if repeats.any():
        first = log.place(repeats.argmax() + 1)
        log.warn(f"Exact repeats of a sample were left out: {repeats.sum()}, the first in {first}.")
        log.keep(np.append(True, ~repeats))


def settle_clock(log: Log) -> None:
    """Replace stamps that were taken on receipt, refuse those that repeat, and point out gaps."""
    if log.is_recording and log.time[-1] > log.time[0]:
        steady = steady_stamps(log.time, list(log.positions.values()), log.places.astype(float))
        if steady is not None:
            moved = np.abs(steady - log.time)
            log.notes.append(
                "The stamps look taken on receipt: the positions are smoother on a steady clock, "
                f"which is used. It differs by up to {moved.max():.2g} s, at "
                f"{log.place(moved.argmax())}."
            )
            log.time = steady
    steps = np.diff(log.time)
    if (steps == 0).any():
        at = int((steps == 0).argmax())
        cause = f"it is that of {log.place(at)}, with other values. Save the time with more digits."
        raise log.error(at + 1, "the time", cause)
    bridge_stale_samples(log, log.time)
    if (gaps := gaps_in(log.time)).any():
        at = int((steps * gaps).argmax())
        log.warn(f"There is a gap of {steps[at]:.3g} s before {log.place(at + 1)}.")


def settle_timeline(log: Log) -> None:
    """Order the samples, leave out false ones, and refuse holes and time that goes back."""
    _drop_unused_channels(log)
    if log.interleaved:
        _one_publisher(log)
        _drop_unused_channels(log)
        _merge_publishers(log)
    for (_, quantity), channel in log.channels.items():
        largest = np.inf if quantity == "effort" else _MAX_MAGNITUDE
        if not (sound := np.abs(channel.values) < largest).all():
            if not np.isfinite(channel.values).any():
                raise InputError(f"{log.source}: {channel.label} has no values.")
            value = channel.values[at := int(sound.argmin())]
            what = "missing" if np.isnan(value) else "infinite" if np.isinf(value) else "too large"
            remedy = f"Correct it or delete the {log.place_name}."
            raise log.error(at, channel.label, f"the value is {what}. {remedy}")
    if log.timed:
        limits.check_duration(log.source, float(np.ptp(log.time)))
    drop_false_samples(log)
    _order(log)
    drop_stale_samples(log)
