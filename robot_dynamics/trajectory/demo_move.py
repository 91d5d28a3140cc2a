"""A brisk move of every joint that fits any robot's limits, for trying a controller."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.spline import Spline

_STROKE_RAD, _STROKE_M = 0.8, 0.2
_DURATIONS = (1.5, 1.75, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0, 8.0, 12.0)
_CLEARANCE = 0.1
"""The share of its range that a joint keeps from each limit."""
_LIMIT_SHARE = 0.75
"""Of each limit on speed and effort. The rest is left to the feedback."""
_POSES_TO_TRY = 300


def demo_move(model: Model, joints: Sequence[str]) -> Spline:
    """Return a quintic of 0.8 rad in 1.5 s, made shorter, slower or moved until it fits."""
    if not joints or model.nv != len(model.joint_names):
        why = "a floating or planar joint" if joints else "no joint that moves"
        raise InputError(f"robot '{model.name}' has {why}, and this needs an arm on a fixed base")
    index = [model.v_index(name) for name in joints]
    lower, upper = model.lower_limits[index], model.upper_limits[index]
    full = np.array(
        [_STROKE_M if model.joint(j).kind == "prismatic" else _STROKE_RAD for j in joints]
    )
    span = np.minimum(upper - lower, 8 * full)
    stroke = np.minimum(full, span / 2) * (-1) ** np.arange(len(index))
    first = lower + _CLEARANCE * span - np.minimum(stroke, 0)
    last = upper - _CLEARANCE * span - np.maximum(stroke, 0)

    dynamics, random = Dynamics(model), np.random.default_rng(0)
    best, lightest = np.clip(0.0, first, last), np.full(len(index), np.inf)
    start = best
    for _ in range(_POSES_TO_TRY):
        load = _load(dynamics, index, Spline.rest_to_rest(start, start + stroke, _DURATIONS[-1]))
        if load.max() <= 1:
            moves = (Spline.rest_to_rest(start, start + stroke, time) for time in _DURATIONS)
            return next(move for move in moves if _load(dynamics, index, move).max() <= 1)
        if np.sum(np.maximum(load, 1)) < np.sum(np.maximum(lightest, 1)):
            best, lightest = start, load
        # Changing a few joints of the best pose so far lets two arms find their ways separately.
        anew = np.clip(random.uniform(-span / 2, span / 2), first, last)
        start = np.where(random.random(len(index)) < 0.3, anew, best)
    worst = joints[int(lightest.argmax())]
    raise InputError(
        f"no move fits robot '{model.name}': even slowly, joint '{worst}' "
        f"needs {_LIMIT_SHARE * lightest.max():.0%} of its effort or speed limit. Check the limits"
    )


def _load(dynamics: Dynamics, index: list[int], move: Spline) -> Array:
    """Return what each joint needs, as a share of the speed or the effort that it may use."""
    model, times = dynamics.model, np.linspace(move.start, move.end, 51)
    q = np.tile(model.neutral(), (len(times), 1))
    v, a = np.zeros_like(q), np.zeros_like(q)
    q[:, index], v[:, index], a[:, index] = move.sample(times)
    effort = np.abs(dynamics.inverse_dynamics(q, v, a) + model.damping * v) + model.friction
    shares = np.maximum(np.abs(v) / model.velocity_limits, effort / model.effort_limits)
    return np.asarray(shares.max(axis=0)[index] / _LIMIT_SHARE)
