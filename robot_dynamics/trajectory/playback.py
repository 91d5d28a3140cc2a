"""A file's trajectory as one goal: a gentle move to its start, a pause, and then the file."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.sampled import SampledTrajectory

_METRES_PER_RADIAN = 0.25
"""Metres that count as much as one radian."""
_QUINTIC_PEAK = 15 / 8
_MIN_APPROACH_S, _PAUSE_S = 1.0, 0.3
_LIMIT_SHARE = 0.25
# Ends that move no faster than this, as estimated ones do, are eased in and out.
_MAX_END_SPEED, _EASING_S = 0.1, 0.2
# Closer points would only make the goal heavy, and turn noise into acceleration.
_MIN_POINT_SPACING_S = 0.0099


class Playback(NamedTuple):
    """The points of the goal, and the stretch of its time that is the file's."""

    times: Array
    q: Array
    v: Array
    a: Array
    file_start: float
    file_end: float


def playback(
    model: Model, trajectory: SampledTrajectory, now: Array, approach_speed: float, slower: float
) -> Playback:
    """Return the goal for an arm at `now`. No joint approaches faster than `approach_speed`."""
    joints = [model.joint(name) for name in trajectory.joint_names]
    unit = np.array([_METRES_PER_RADIAN if joint.kind == "prismatic" else 1.0 for joint in joints])
    time = (trajectory.time - trajectory.time[0]) * slower
    kept = _thinned(time)
    q = trajectory.position[kept]
    v, a = trajectory.velocity[kept] / slower, trajectory.acceleration[kept] / slower**2
    for row, end in ((0, "starts"), (-1, "ends")):
        k = int((np.abs(v[row]) / unit).argmax())
        if abs(v[row, k]) > _MAX_END_SPEED * unit[k]:
            raise InputError(
                f"{trajectory.source} {end} with joint '{joints[k].name}' moving at "
                f"{v[row, k]:.3g} per second, and the arm must start and end at rest. Trim it, "
                "give it a new timing with `robot-dynamics retime`, or pass --taught if it was "
                "shown by hand"
            )

    first, last = q[0] - v[0] * _EASING_S / 2, q[-1] + v[-1] * _EASING_S / 2
    # The controller takes a continuous joint the short way round.
    distance = [
        math.remainder(way, math.tau) if joint.kind == "continuous" else way
        for joint, way in zip(joints, first - now, strict=True)
    ]
    limits = np.array([joint.velocity_limit for joint in joints])
    speed = np.minimum(approach_speed * unit, _LIMIT_SHARE * limits)
    arrival = max(_MIN_APPROACH_S, float((_QUINTIC_PEAK * np.abs(distance) / speed).max()))
    start, rest = arrival + _PAUSE_S + _EASING_S, np.zeros_like(first)
    end_time = start + float(time[-1])
    return Playback(
        np.hstack([arrival, arrival + _PAUSE_S, start + time[kept], end_time + _EASING_S]),
        np.vstack([first, first, q, last]),
        np.vstack([rest, rest, v, rest]),
        np.vstack([rest, rest, a, rest]),
        start,
        end_time,
    )


def _thinned(time: Array) -> list[int]:
    """Return the rows to send: the first, the last, and none too close together between."""
    kept, last = [0], len(time) - 1
    while (row := int(np.searchsorted(time, time[kept[-1]] + _MIN_POINT_SPACING_S))) < last:
        if time[last] - time[row] < _MIN_POINT_SPACING_S:
            break
        kept.append(row)
    return [*kept, last] if last else kept
