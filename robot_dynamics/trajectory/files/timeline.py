"""Giving a log one increasing time line, with every channel complete on it."""

from __future__ import annotations

import numpy as np

from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files.log import Log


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


def _order(log: Log) -> None:
    if (log.time[1:] > log.time[:-1]).all():
        return
    steps = np.diff(log.time)
    if (steps < 0).all():
        log.keep(np.arange(len(log.time))[::-1])
        log.time = log.time - min(log.time[0], 0.0)
        log.notes.append("The file has its newest sample first, and was reversed.")
        return
    repeats = steps == 0
    for channel in log.channels.values():
        repeats &= np.diff(channel.values) == 0
    if (faults := (steps <= 0) & ~repeats).any():
        at = int(faults.argmax())
        before = f"{log.place_name} {log.places[at]}"
        cause = (
            f"it goes back by {-steps[at]:.6g} s from {before}. Sort the file, or split it here."
        )
        if steps[at] == 0:
            cause = f"it is that of {before}, with other values. Save the time with more digits."
        raise log.error(at + 1, "the time", cause)
    first = f"{log.place_name} {log.places[repeats.argmax() + 1]}"
    log.warn(f"Exact repeats of a sample were left out: {repeats.sum()}, the first in {first}.")
    log.keep(np.append(True, ~repeats))


def settle_timeline(log: Log) -> None:
    """Put the samples in order, and refuse holes and stamps that repeat or run backwards."""
    _drop_unused_channels(log)
    if log.interleaved:
        _merge_publishers(log)
    for channel in log.channels.values():
        if not (finite := np.isfinite(channel.values)).all():
            if not finite.any():
                raise InputError(f"{log.source}: {channel.label} has no values.")
            at = int(finite.argmin())
            what = "missing" if np.isnan(channel.values[at]) else "infinite"
            remedy = f"Correct it or delete the {log.place_name}."
            raise log.error(at, channel.label, f"the value is {what}. {remedy}")
    _order(log)
    steps = np.diff(log.time)
    if len(steps) > 20 and steps.max() > max(0.1, 20 * np.median(steps[:: len(steps) // 999 + 1])):
        where = f"{log.place_name} {log.places[steps.argmax() + 1]}"
        log.warn(f"There is a gap of {steps.max():.3g} s before {where}.")
