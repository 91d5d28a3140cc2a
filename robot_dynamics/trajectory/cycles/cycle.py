"""A duty cycle, its motion, and the robot as it is loaded along that motion."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model, link_frame
from robot_dynamics.model.parts import Payload
from robot_dynamics.trajectory.moves import joint_move, path_move
from robot_dynamics.trajectory.sampled import QUANTITIES, SampledTrajectory


@dataclass(frozen=True, eq=False)
class Step:
    """A move from rest to rest, or a dwell."""

    label: str
    path: Array
    """Configurations, evenly along the way. A dwell has one, and a move in joint space two."""
    duration: float | None
    profile: str
    payload: Payload | None


@dataclass(frozen=True, eq=False)
class Cycle:
    """Steps, each of which starts where the one before ends."""

    source: str
    steps: tuple[Step, ...]
    last_payload: Payload | None
    """What the tool holds at the end."""
    notes: tuple[str, ...]


def step_motion(model: Model, step: Step) -> SampledTrajectory:
    """Return a step's motion over its own duration."""
    if step.duration is None:
        raise InputError(f"{step.label} needs a 'duration', in s. `retime` finds the shortest.")
    if len(step.path) <= 2:
        return joint_move(model, step.path[0], step.path[-1], step.duration, step.profile)
    return path_move(model, step.path, step.duration, step.profile)


def end_to_end(parts: Sequence[Array]) -> Array:
    """Return the samples of steps in a row. The instant between two belongs to the later."""
    return np.concatenate([*(part[:-1] for part in parts), parts[-1][-1:]])


def joined(cycle: Cycle, motions: Sequence[SampledTrajectory]) -> SampledTrajectory:
    """Return the motions of a cycle's steps as one, with each change of its payload."""
    starts = np.cumsum([0.0, *(motion.duration for motion in motions[:-1])]).tolist()
    time = end_to_end([start + m.time for start, m in zip(starts, motions, strict=True)])
    q, v, a = (end_to_end([getattr(m, name) for m in motions]) for name in QUANTITIES[:3])
    loads = [None, *(step.payload for step in cycle.steps), cycle.last_payload]
    starts.append(float(time[-1]))
    payloads = tuple((t, loads[k + 1]) for k, t in enumerate(starts) if loads[k + 1] != loads[k])
    return SampledTrajectory(
        motions[0].joint_names, time, q, v, a, None, cycle.notes, cycle.source, payloads=payloads
    )


def cycle_motion(model: Model, cycle: Cycle) -> SampledTrajectory:
    """Return a cycle's motion with its own durations, sampled every millisecond."""
    return joined(cycle, [step_motion(model, step) for step in cycle.steps])


def with_own_payload(model: Model, pick: Payload) -> Payload:
    """Return a pick and the robot's own payload as one, since a controller knows only one."""
    if (own := model.payload) is None:
        return pick
    A, B = link_frame(model, own.frame), link_frame(model, pick.frame)
    if A.body != B.body:
        raise InputError(
            f"the cycle picks at '{pick.frame}', and the payload is at '{own.frame}', which moves "
            "apart from it. A controller knows one payload: put that one in the URDF."
        )
    return Payload(own.frame, own.inertia + pick.inertia.transformed(A.X_BF.inverse() @ B.X_BF))


def phases(motion: SampledTrajectory) -> Iterator[tuple[slice, Payload | None]]:
    """Yield each run of samples over which the payload stays the same, with that payload."""
    edges = np.searchsorted(motion.time, [time for time, _ in motion.payloads]).tolist()
    loads = [None, *(payload for _, payload in motion.payloads)]
    for start, end, payload in zip([0, *edges], [*edges, len(motion.time)], loads, strict=True):
        if start < end:
            yield slice(start, end), payload
