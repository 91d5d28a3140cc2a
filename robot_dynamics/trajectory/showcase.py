"""A brisk move of every joint that fits any robot's limits, for trying a controller."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.spline import Spline

_TURN, _SLIDE, _DURATION = 0.8, 0.2, 1.5
_LONGEST = 12.0
_CLEARANCE = 0.1
"""The share of its range that a joint keeps from each limit."""
_SPEED_SHARE, _EFFORT_SHARE = 0.7, 0.75
_POSES_TO_TRY = 200


def showcase_move(model: Model, joints: Sequence[str]) -> Spline:
    """Return a quintic of 0.8 rad in 1.5 s, made shorter, slower or moved until it fits."""
    if not joints or model.nv != len(model.joint_names):
        why = "a floating or planar joint" if joints else "no joint that moves"
        raise InputError(f"robot '{model.name}' has {why}, and this needs an arm on a fixed base")
    index = [model.v_index(name) for name in joints]
    lower, upper = model.lower_limits[index], model.upper_limits[index]
    full = np.array([_SLIDE if model.joint(j).kind == "prismatic" else _TURN for j in joints])
    span = np.minimum(upper - lower, 8 * full)
    stroke = np.minimum(full, span / 2) * (-1) ** np.arange(len(index))
    first = lower + _CLEARANCE * span - np.minimum(stroke, 0)
    last = upper - _CLEARANCE * span - np.maximum(stroke, 0)

    dynamics, random = Dynamics(model), np.random.default_rng(0)
    start, lightest = np.clip(0.0, first, last), np.full(len(index), np.inf)
    for _ in range(_POSES_TO_TRY):
        duration = _DURATION
        while duration <= _LONGEST:
            move = Spline.rest_to_rest(start, start + stroke, duration)
            speed, effort = _shares(dynamics, index, move)
            if speed.max() <= _SPEED_SHARE and effort.max() <= _EFFORT_SHARE:
                return move
            duration += 0.25 * (duration // _DURATION)
        lightest = min(lightest, np.maximum(speed, effort), key=np.max)
        start = np.clip(random.uniform(-span / 2, span / 2), first, last)
    worst = joints[int(lightest.argmax())]
    raise InputError(
        f"no move fits robot '{model.name}': even slowly, joint '{worst}' "
        f"needs {lightest.max():.0%} of its effort or velocity limit. Check the limits and masses"
    )


def _shares(dynamics: Dynamics, index: list[int], move: Spline) -> tuple[Array, Array]:
    """Return the share of its velocity limit and of its effort limit that each joint needs."""
    model, times = dynamics.model, np.linspace(move.start, move.end, 51)
    q = np.tile(model.neutral(), (len(times), 1))
    v, a = np.zeros_like(q), np.zeros_like(q)
    q[:, index], v[:, index], a[:, index] = move.sample(times)
    effort = np.abs(dynamics.inverse_dynamics(q, v, a) + model.damping * v) + model.friction
    return (
        (np.abs(v).max(axis=0) / model.velocity_limits)[index],
        (effort.max(axis=0) / model.effort_limits)[index],
    )
