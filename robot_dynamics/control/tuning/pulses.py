"""Proving each joint's sign with short pulses, before anything relies on it.

The pulses alternate in sign and grow until the encoder answers. The first would barely move the
description's own inertia, and none lasts long or nears the effort limit.
"""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.tuning.arm import Arm, CannotHold, Steps, TuningStopped
from robot_dynamics.control.tuning.log import Log, interpolated, resolution
from robot_dynamics.trajectory.spline import Spline

PULSE_TIME, LARGEST_SHARE = 0.02, 0.4
_ANSWER = 0.001
_MOST_ROUNDS = 30
_LONGEST_RAMP, _LONGEST_PAUSE = 0.12, 0.2


def prove_signs(arm: Arm, inertia: Array) -> Steps[Array]:
    """Return the pulse to which each joint answered, twice and the right way."""
    joints, plan, ticks = arm.joints, arm.plan, max(round(PULSE_TIME / arm.period), 2)
    width = ticks * arm.period
    steepest = 0.8 * joints.rate_limit
    inverse = np.linalg.inv(inertia)
    largest = np.minimum(LARGEST_SHARE * joints.effort_limit, steepest * _LONGEST_RAMP)
    size = np.minimum(_ANSWER * plan.unit / (np.abs(inverse).max(axis=0) * width**2), largest / 16)
    score, count = np.zeros(joints.count), np.zeros(joints.count)
    ever, silent = np.zeros(joints.count, bool), np.zeros(joints.count)
    pause = 0.0
    for turn in range(_MOST_ROUNDS):
        if not len(waiting := np.flatnonzero(plan.tuned & (score < 2))):
            break
        # Under a limit on the effort's rate, a pulse needs time to rise.
        ramp = 1 + int((size / steepest)[waiting].max() / arm.period)
        shape = np.convolve(np.ones(ticks + ramp - 1), np.ones(ramp) / ramp)
        watched = (len(shape) + 3) * arm.period + 0.005
        slot = round((2.2 * watched + pause) / arm.period)
        sign, firsts = (-1) ** turn, slot // 2 + slot * np.arange(len(waiting))
        efforts = np.zeros((slot * len(waiting) + slot // 4, joints.count))
        for i, first in zip(waiting, firsts, strict=True):
            efforts[first : first + len(shape), i] = sign * size[i] * shape
        still = Spline.rest_to_rest(plan.start, plan.start, len(efforts) * arm.period)
        log = yield from arm.play(still, efforts)
        steps = resolution(log.q[:, joints.index])
        count = np.where((count == 0) | ((steps > 0) & (steps < count)), steps, count)
        restless = False
        for i, first in zip(waiting, firsts, strict=True):
            moved, drift = _answer(log, joints.index[i], first * arm.period, watched)
            least = np.clip(2.5 * count[i], _ANSWER * plan.unit[i], 10 * _ANSWER * plan.unit[i])
            if abs(moved) > max(least, 2 * (drift - count[i])):
                score[i] += np.sign(moved) * sign
                ever[i] = True
                continue
            # With no friction the arm still swings from the last pulse, and harder ones add to it.
            if max(abs(moved), drift) > least + count[i] and pause < _LONGEST_PAUSE:
                restless = True
                continue
            silent[i] += size[i] >= largest[i]
            faint = size[i] < 0.005 * joints.effort_limit[i] and abs(moved) < least / 8
            size[i] = min(size[i] * (1.3 if ever[i] else 4 if faint else 1.8), largest[i])
        pause += restless * _LONGEST_PAUSE / 2
        if score.min() <= -2:
            raise CannotHold(
                f"joint '{joints.names[score.argmin()]}' moves against its effort. Its motor or "
                "its encoder is reversed: check its axis in the description, and the sign of "
                "'effort_scale'"
            )
        if (silent * (score < 2)).max() >= 4:
            break
    if len(waiting := np.flatnonzero(plan.tuned & (score < 2))):
        i = waiting[silent[waiting].argmax()]
        raise TuningStopped(
            f"joint '{joints.names[i]}' does not answer to pulses of {size[i]:.3g} "
            f"{joints.units(i)[1]}. Check that its motor is on, its brake open and its encoder "
            "live, and the order of 'joints'"
        )
    return np.asarray(size)


def _answer(log: Log, column: int, start: float, watched: float) -> tuple[float, float]:
    """Return how far a pulse moved a joint beyond its drift, and that drift's own bend."""
    times = start + watched * np.array([-1, -0.5, 0, 1])
    first, middle, now, after = interpolated(times, log.time, log.q[:, [column]])[:, 0]
    return after - 2 * now + first, 2 * abs(now - 2 * middle + first)
