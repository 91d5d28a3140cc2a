"""From waypoints to a motion: slow checking first, then a quick hand-over at the current tick."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.robot import ControlledRobot, Snapshot
from robot_dynamics.control.reference.braking import Braking
from robot_dynamics.control.reference.feasibility import check_fade, check_path
from robot_dynamics.control.reference.goal import OLD_HEADER_TIMESTAMP, Refusal
from robot_dynamics.control.reference.motion import Splines, fading_spline
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.trajectory.spline import Sample, Spline

START_TOLERANCE = {"rad": 0.1, "m": 0.02}
_LEAST_FINAL_SPEED = 0.01
# A first point nearer than this is a stream's. A polynomial to it would turn every jitter in
# its arrival into a large acceleration.
IMMINENT = 0.075
_LONGEST_WAIT = 600.0
_FADE_SAMPLES = 41


@dataclass(frozen=True)
class Plan:
    """A checked path of all commanded joints."""

    path: Spline
    named: Sequence[str]
    start: float | None
    """The stamp at which the path's clock reads zero; None for whenever it is followed."""
    ends_moving: bool
    learned: tuple[Any, Any] = (None, None)
    """What had been learned last when it was made, and what learning has for this path."""


def make_plan(
    robot: ControlledRobot,
    now: Snapshot,
    waypoints: Waypoints,
    start: float | None,
    may_end_moving: bool,
    turns: Array | float = 0.0,
) -> Plan:
    """Return the plan of some waypoints, or raise the Refusal that explains why there is none.

    `turns` is what has been added to each position that the driver reports, to unwrap it.
    """
    joints = robot.joints
    columns = waypoints.columns(joints.names)
    times, positions, velocities, accelerations = waypoints.tables()
    elapsed = 0.0 if start is None else _elapsed(now.time - start, times[-1])
    final_speed = np.nan_to_num(np.abs(velocities[-1]))
    ends_moving = bool(final_speed.max() > (0.0 if may_end_moving else _LEAST_FINAL_SPEED))
    if ends_moving and not may_end_moving:
        i = int(final_speed.argmax())
        raise Refusal(
            f"a goal must end at rest, but joint '{waypoints.names[i]}' ends at "
            f"{velocities[-1, i]:.3g} {joints.units(columns[i])[0]}/s"
        )

    # Joints that are not named stay where braking would leave them.
    rest = Braking.of(joints, now, now.reference.q, now.reference.v).rest
    here = Sample.at_rest(rest.copy())
    if elapsed >= 0:
        for own, current in zip(here, now.reference, strict=True):
            own[columns] = current[columns]
    q, v, a = (np.tile(row, (len(times), 1)) for row in Sample.at_rest(rest))
    q[:, columns], v[:, columns], a[:, columns] = positions, velocities, accelerations
    begin = max(elapsed, 0.0)
    q += _whole_turns(joints, here.q, q[0], times[0] - begin >= IMMINENT, turns)

    if (lead := times[0] - begin) > 1e-6:
        speed = np.nan_to_num(v[0])
        earlier = Sample(q[0] - speed * lead, speed, np.full(joints.count, np.nan))
        if lead < IMMINENT and not too_far(joints, now, earlier.q, here.q):
            here = earlier
        times = np.append(begin, times)
        q, v, a = (np.vstack(rows) for rows in zip(here, (q, v, a), strict=True))
    plan = Plan(Spline(times, q, v, a), waypoints.names, start, ends_moving)
    _splice(robot, now, plan)
    check_path(robot, now, plan.path, since=elapsed)
    return plan


def _whole_turns(
    joints: Joints, here: Array, first: Array, is_destination: bool, turns: Array | float
) -> Array:
    """Return what brings each continuous joint's first point to the nearest turn.

    A destination beyond ±π is no mere angle: it counts its turns, and stays where it is.
    """
    shift = joints.continuous * math.tau * np.round((here - first) / math.tau)
    counts = is_destination & (np.abs(first) > math.pi + 1e-3) & (np.abs(shift - turns) > 1)
    if (unclear := counts & (shift != 0) & (turns != 0)).any():
        i = int(unclear.argmax())
        raise Refusal(
            f"the driver wraps joint '{joints.names[i]}', so it is unclear which turn "
            f"{first[i]:.4g} rad is on: begin with a point at time 0, where the joint is"
        )
    return np.where(counts, 0.0, shift)


def join(
    robot: ControlledRobot, now: Snapshot, plan: Plan
) -> tuple[Splines, Splines | None, float]:
    """Return the motion that takes up a plan, a fade, and the stamp of the path's time 0.

    The fade is added to the motion: it takes the jump from the present reference smoothly to zero.
    Their sum is what runs, so it must keep to the limits too.
    """
    motion, fade, zero = _splice(robot, now, plan)
    if fade:
        times = np.linspace(max(now.time, zero + plan.path.start), fade.end, _FADE_SAMPLES)
        both = map(np.add, motion.samples(times), fade.samples(times))
        check_fade(robot, now, times - zero, Sample(*both))
    return motion, fade, zero


def _splice(
    robot: ControlledRobot, now: Snapshot, plan: Plan
) -> tuple[Splines, Splines | None, float]:
    joints, path, current = robot.joints, plan.path, now.reference
    zero = now.time if plan.start is None else plan.start
    pieces, begin = [(zero, path)], max(now.time, zero + path.start)
    if begin > now.time + 1e-6:
        waiting = Braking.of(joints, now, current.q, current.v).spline()
        pieces.insert(0, (now.time, waiting))
        current = waiting.sample(begin - now.time)
    if plan.ends_moving:
        # A path of one point has no segment to give a speed, and so is at rest already.
        last = path.sample(path.end)
        pieces.append((zero + path.end, Braking.of(joints, now, last.q, last.v).spline()))
    wanted = Splines(*pieces).sample(begin)
    named = [name in plan.named for name in joints.names]
    if why := too_far(joints, now, np.where(named, wanted.q, current.q), current.q):
        raise Refusal(
            f"{why}. Start it there, or give its first point time to be reached; "
            "a long trajectory needs the arm to stand still while it is checked"
        )
    # From rest, a step in acceleration is the path's own, and smoothing it would leave the path.
    gap = Sample(
        current.q - wanted.q, current.v - wanted.v, (current.a - wanted.a) * current.v.any()
    )
    if max(np.abs(part).max() for part in gap) < 1e-12:
        return Splines(*pieces), None, zero
    return Splines(*pieces), Splines((begin, fading_spline(joints, now, gap))), zero


def _elapsed(elapsed: float, duration: float) -> float:
    if elapsed > duration + (IMMINENT if duration == 0 else 0.0):
        raise Refusal(
            f"the trajectory ended {elapsed - duration:.3g} s ago by its stamp. Stamp it 0 to "
            "start now, and check that the sender's clock and use_sim_time agree with the robot's",
            OLD_HEADER_TIMESTAMP,
        )
    if elapsed < -_LONGEST_WAIT:
        raise Refusal(
            f"the trajectory would start in {-elapsed:.3g} s by its stamp. Stamp it 0 to start "
            "now, and check that the sender's clock and use_sim_time agree with the robot's"
        )
    return elapsed


def too_far(joints: Joints, now: Snapshot, start: Array, reference: Array) -> str:
    """Say which joint starts far from both its reference and where it is, if one does."""
    gaps = np.minimum(np.abs(start - reference), np.abs(start - now.position))
    for i, gap in enumerate(gaps.tolist()):
        unit = joints.units(i)[0]
        if gap > START_TOLERANCE[unit]:
            return (
                f"the trajectory starts joint '{joints.names[i]}' at {start[i]:.4g} {unit}, but "
                f"it is at {now.position[i]:.4g} {unit}, more than {START_TOLERANCE[unit]} away"
            )
    return ""
