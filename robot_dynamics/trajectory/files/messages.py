"""JointState and JointTrajectory messages, from a bag or from YAML, as a log."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files import limits
from robot_dynamics.trajectory.files.log import Channel, Log
from robot_dynamics.trajectory.files.stamps import EPOCH
from robot_dynamics.trajectory.sampled import QUANTITIES

POINT_FIELDS = ("positions", "velocities", "accelerations", "effort")


class Sample(NamedTuple):
    """One message or point."""

    stamp: int
    """In nanoseconds."""
    names: Sequence[str]
    arrays: Sequence[Any]
    """One, maybe empty, for each of QUANTITIES."""
    sender: Hashable = None
    """Whatever else tells one publisher from another."""


def log_of(source: str, place: str, samples: Iterable[Sample], joint_names: Sequence[str]) -> Log:
    """Return the log of some messages or points. Each may name its own joints, in any order."""
    stamps, senders = array("q"), array("q")
    known: dict[Hashable, int] = {}
    groups: dict[tuple[tuple[str, ...], str], tuple[array[int], array[float]]]
    groups = defaultdict(lambda: (array("q"), array("d")))
    for index, (stamp, names, arrays, sender) in enumerate(samples):
        if abs(stamp) >= 2**62:
            raise InputError(f"{source}, {place} {index + 1}: its time is too large to be seconds.")
        limits.refuse_over(source, len(names), limits.MAX_COLUMNS, f"joints in a {place}")
        stamps.append(stamp)
        senders.append(known.setdefault((sender, *names, *map(len, arrays)), len(known)))
        for quantity, values in zip(QUANTITIES, arrays, strict=True):
            if len(values) == len(names):
                indices, flat = groups[tuple(names), quantity]
                indices.append(index)
                flat.extend(values)
            elif len(values):
                raise InputError(
                    f"{source}, {place} {index + 1}: it names {len(names)} joints, "
                    f"but has {len(values)} values of {quantity}."
                )
    if not stamps:
        raise InputError(f"{source} has no {place}s.")
    from_epoch = stamps[0] >= EPOCH * 1e9
    time = (np.array(stamps) - stamps[0] * from_epoch) / 1e9
    log = Log(source, time, np.arange(1, len(time) + 1), place, {}, [], senders=np.array(senders))
    log.notes += ["Time counts from the first stamp."] * from_epoch
    for (names, quantity), (indices, flat) in groups.items():
        table = np.array(flat).reshape(len(indices), len(names))
        first: dict[str, int] = {}
        for column, name in enumerate(names):
            if first.setdefault(name, column) != column:
                raise log.error(indices[0], f"joint '{name}'", "it is named twice.")
            if name not in joint_names:
                log.other_names.append(name)
                continue
            if (name, quantity) not in log.channels:
                label = f"the {quantity} of joint '{name}'"
                log.channels[name, quantity] = Channel(np.full(len(time), np.nan), label)
            log.channels[name, quantity].values[indices] = table[:, column]
    return log
