"""Whether the arm can follow a path: its positions, its speeds and the efforts it would take."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot, Snapshot
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.trajectory.spline import Sample, Spline

# Planners go right up to a limit, and interpolating their points overshoots it a little.
_POSITION_ALLOWANCE = 1e-3
_SPEED_ALLOWANCE = 1.05
_SPACING, _FEWEST, _MOST = 0.01, 4, 100
"""Each segment is sampled every `_SPACING` seconds, in no fewer and no more steps than these."""
# Short pieces of work let the control loop's thread run between them.
_CHUNK = 1024
# A rate limit smooths quicker ripples than this, and does no harm by it.
_RATE_WINDOW = 0.04


@dataclass
class _Worst:
    """The sample that needs the most slowing down."""

    slowdown: float = 0.0
    text: str = ""


def check_path(robot: ControlledRobot, now: Snapshot, path: Spline, since: float = 0.0) -> None:
    """Raise a Refusal that says, in numbers, why the arm cannot follow `path` from `since` on."""
    worst = _Worst()
    for times, sample in _samples(path):
        if not (ahead := times >= min(since, path.end)).any():
            continue
        times, sample = times[ahead], Sample(*(rows[ahead] for rows in sample))
        _check_positions(robot, now, times, sample.q)
        _note_speeds(robot, times, sample.v, worst)
        _note_efforts(robot, now, times, sample, worst, robot.settings.feedback_margin)
    if worst.slowdown == math.inf:
        raise Refusal(f"{worst.text}. Gravity and friction alone need that, so no speed would fit")
    if worst.slowdown:
        factor = math.ceil(worst.slowdown * 100.5) / 100
        raise Refusal(f"{worst.text}. It would fit {factor:g} times slower")


def check_fade(robot: ControlledRobot, now: Snapshot, times: Array, sample: Sample) -> None:
    """Raise a Refusal unless the arm can follow a path with the fade onto it added.

    Closing that gap is what feedback would do, so it may use the margin that is kept for feedback.
    """
    worst = _Worst()
    try:
        _check_positions(robot, now, times, sample.q)
    except Refusal as refusal:
        worst.text = str(refusal)
    else:
        _note_speeds(robot, times, sample.v, worst)
        _note_efforts(robot, now, times, sample, worst, margin=0.0)
    if worst.text:
        raise Refusal(
            f"on the way from the present motion onto the trajectory, {worst.text}. Start it at "
            "the arm's position and speed, or give its first point time to be reached"
        )


def warm_up(robot: ControlledRobot) -> None:
    """Compile the batch kernel now, so that the first trajectory need not wait for it."""
    q = np.tile(robot.model.neutral(), (_CHUNK, 1))
    robot.dynamics.featherstone.inverse_dynamics(q, q, q)


def _samples(path: Spline) -> Iterator[tuple[Array, Sample]]:
    lengths = np.diff(path.times)
    if not len(lengths):
        yield path.times, path.sample(path.times)
        return
    steps = np.clip(np.ceil(lengths / _SPACING), _FEWEST, _MOST).astype(int)
    segments = np.repeat(np.arange(len(lengths)), steps + 1)
    firsts = np.cumsum(steps + 1) - (steps + 1)
    elapsed = (np.arange(len(segments)) - firsts[segments]) * (lengths / steps)[segments]
    for k in range(0, len(segments), _CHUNK):
        which, when = segments[k : k + _CHUNK], elapsed[k : k + _CHUNK]
        yield path.times[which] + when, path.sample_segments(which, when)
    # At a corner between straight segments the speed must change within the time around it.
    for k in range(1, len(lengths), _CHUNK):
        after = np.arange(k, min(k + _CHUNK, len(lengths)))
        leaving = path.sample_segments(after, np.zeros(len(after)))
        change = leaving.v - path.sample_segments(after - 1, lengths[after - 1]).v
        if np.abs(change).max() > 1e-6:
            around = (lengths[after - 1] + lengths[after])[:, None] / 2
            yield path.times[after], leaving._replace(a=leaving.a + change / around)


def _check_positions(robot: ControlledRobot, now: Snapshot, times: Array, q: Array) -> None:
    joints = robot.joints
    # A joint that is already outside its limits may stay there or come back.
    lower = np.minimum(joints.lower, np.minimum(now.position, now.reference.q))
    upper = np.maximum(joints.upper, np.maximum(now.position, now.reference.q))
    beyond = np.maximum(lower - q, q - upper)
    k, i = divmod(int(beyond.argmax()), joints.count)
    if beyond[k, i] > _POSITION_ALLOWANCE:
        unit = joints.units(i)[0]
        raise Refusal(
            f"joint '{joints.names[i]}' would reach {q[k, i]:.4g} {unit} at {times[k]:.3f} s, "
            f"outside its limits of {joints.lower[i]:.4g} to {joints.upper[i]:.4g} {unit}"
        )


def _note_speeds(robot: ControlledRobot, times: Array, v: Array, worst: _Worst) -> None:
    joints = robot.joints
    shares = np.abs(v) / joints.velocity_limit
    k, i = divmod(int(shares.argmax()), joints.count)
    if shares[k, i] > max(_SPEED_ALLOWANCE, worst.slowdown):
        unit = joints.units(i)[0]
        worst.slowdown = float(shares[k, i])
        worst.text = (
            f"joint '{joints.names[i]}' would need {abs(v[k, i]):.4g} {unit}/s at "
            f"{times[k]:.3f} s, and its limit is {joints.velocity_limit[i]:.4g} {unit}/s"
        )


def _note_efforts(
    robot: ControlledRobot,
    now: Snapshot,
    times: Array,
    sample: Sample,
    worst: _Worst,
    margin: float,
) -> None:
    joints = robot.joints
    inverse_dynamics = robot.dynamics.featherstone.inverse_dynamics
    q = np.tile(now.q, (len(times), 1))
    v, a, rest = np.zeros_like(q), np.zeros_like(q), np.zeros_like(q)
    q[:, joints.index], v[:, joints.index], a[:, joints.index] = sample
    rigid = inverse_dynamics(q, v, a)[:, joints.index]
    viscous, coulomb = joints.viscous * sample.v, joints.coulomb * np.sign(sample.v)
    effort, allowed = rigid + viscous + coulomb, (1 - margin) * joints.effort_limit
    over = np.abs(effort) > allowed
    if not (over.any() or joints.rate_limited):
        return
    # Slowing by s leaves gravity, divides viscous friction by s and the rest by s².
    gravity, sign = inverse_dynamics(q, rest, rest)[:, joints.index], np.sign(effort)
    if joints.rate_limited:
        _note_effort_rates(robot, times, rigid - gravity, worst)
    room, linear = allowed - sign * (gravity + coulomb), sign * viscous
    root = np.sqrt(np.maximum(linear**2 + 4 * sign * (rigid - gravity) * room, 0.0))
    slowdown = np.full(room.shape, math.inf)
    np.divide(linear + root, 2 * room, out=slowdown, where=room > 0)
    slowdown[~over] = 0.0
    k, i = divmod(int(slowdown.argmax()), joints.count)
    if slowdown[k, i] > worst.slowdown:
        unit = joints.units(i)[1]
        worst.slowdown = float(slowdown[k, i])
        worst.text = (
            f"joint '{joints.names[i]}' would need {abs(effort[k, i]):.4g} {unit} at "
            f"{times[k]:.3f} s, and has {allowed[i]:.4g} {unit}"
        )
        if margin:
            worst.text += (
                f": its limit of {joints.effort_limit[i]:.4g} less {margin:.0%} for feedback"
            )


def _note_effort_rates(robot: ControlledRobot, times: Array, effort: Array, worst: _Worst) -> None:
    joints, margin, h = robot.joints, robot.settings.feedback_margin, _RATE_WINDOW
    at = times[(times >= times[0] + h) & (times <= times[-1] - h)]
    if not len(at):
        return
    areas = np.diff(times)[:, None] * (effort[1:] + effort[:-1]) / 2
    impulses = np.vstack([np.zeros(joints.count), np.cumsum(areas, axis=0)])
    for i, impulse in enumerate(impulses.T):
        before, now, after = (np.interp(at + shift, times, impulse) for shift in (-h, 0.0, h))
        rates, allowed = (
            np.abs(before - 2 * now + after) / h**2,
            (1 - margin) * joints.rate_limit[i],
        )
        k, unit = int(rates.argmax()), joints.units(i)[1]
        # Slowing by s divides a step in effort by s², and a smooth change by more.
        if (slowdown := math.sqrt(rates[k] / allowed)) > max(1.0, worst.slowdown):
            worst.slowdown = slowdown
            worst.text = (
                f"joint '{joints.names[i]}' would need {rates[k]:.4g} {unit}/s at {at[k]:.3f} s, "
                f"and has {allowed:.4g} {unit}/s: its rate limit less {margin:.0%} for feedback"
            )
