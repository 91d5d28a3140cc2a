"""Following a stream of short, overlapping trajectories, as MoveIt Servo sends them.

Their stamps jitter and their speeds jump, so a spline through their points asks for efforts that
no arm has. The reference instead chases p(t), a parabola fitted to the points around the time t:

    a = p'' + k_v (p' + approach(p - q) - v)

within the joints' limits of position, speed, effort and effort rate. Where those bind, it lags,
and then catches up. When the points run out, it brakes.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import linalg as m
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import Scalar, clamp, maximum, minimum, sqrt
from robot_dynamics.control.core.robot import ControlledRobot, Snapshot
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.control.reference.motion import Motion, Segment
from robot_dynamics.control.reference.plan import IMMINENT, START_TOLERANCE, too_far
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.featherstone.mechanism import Vector
from robot_dynamics.trajectory.spline import Sample

# A window starts and ends no further ahead than these, and comes no later than this, in s.
_LATEST_START, _LATEST_END, _MOST_OVERDUE = 0.15, 0.35, 0.25
_STEP, _POSITION_GAIN, _SPEED_GAIN = 0.02, 15.0, 45.0
_OFFSETS = np.linspace(-0.06, 0.06, 13)
_WEIGHTS = np.exp(-((_OFFSETS / 0.04) ** 2))
_FIT = np.linalg.pinv(np.vander(_OFFSETS, 3, True) * [1, 1, 0.5] * _WEIGHTS[:, None]) * _WEIGHTS
"""From the positions at `_OFFSETS` around a time to the position, speed and acceleration there."""
# Braking is planned on this share of the effort, and no harder than this, in rad/s².
_BRAKING_SHARE, _HARDEST_BRAKING = 0.5, 20.0
# How long a driver's torque rate limit may take to build up the full acceleration, in s.
_RISE = 0.04


@cache
def jerk_rule(n: int) -> Callable[..., Any]:
    """Return the kernel of the jerk for one step. `aim` is p, p' and p'' at the step's end."""

    def rule(*inputs: Vector) -> list[Scalar]:
        q, v, a, aim, limits, flat, spare, (grip,) = inputs
        inertia, h = m.square(flat, n), _STEP
        braking = _HARDEST_BRAKING
        for row, effort in zip(inertia, spare, strict=True):
            braking = minimum(braking, _BRAKING_SHARE * effort / sum(abs(x) for x in row))

        def approach(distance: Scalar) -> Scalar:
            """Return the speed that closes a distance: k_p d when near, sqrt(2 b d) when far."""
            knee = braking / _POSITION_GAIN
            return 2 * braking * distance / (sqrt(knee * knee + 2 * braking * abs(distance)) + knee)

        def within(acceleration: Vector, efforts: Vector) -> list[Scalar]:
            """Scale all joints alike, which keeps the direction."""
            excess = 1.0
            for effort, most in zip(m.times(inertia, acceleration), efforts, strict=True):
                excess = maximum(excess, abs(effort) / most)
            return m.scaled(acceleration, 1 / excess)

        wanted = []
        for i in range(n):
            (p, dp, ddp), (lower, upper, top, _) = aim[i::n], limits[i::n]
            # The step's end, but for the part that its own acceleration adds.
            x, speed = q[i] + h * (v[i] + h / 3 * a[i]), v[i] + h / 2 * a[i]
            asked = dp + ddp / _SPEED_GAIN + grip * approach(p - x)
            allowed = clamp(clamp(asked, approach(lower - x), approach(upper - x)), -top, top)
            wanted.append(_SPEED_GAIN * (allowed - speed))
        change = m.minus(within(wanted, spare), a)
        return within(m.scaled(change, 1 / h), limits[3 * n :])

    sizes = {"q": n, "v": n, "a": n, "aim": 3 * n, "limits": 4 * n, "inertia": n * n}
    return compile_kernel(rule, {**sizes, "spare": n, "grip": 1})


@dataclass(frozen=True)
class Window:
    """One message of a stream, for all commanded joints, in the time of the robot's stamps."""

    times: Array
    positions: Array
    speeds: Array
    """The speeds before its first point and after its last, of shape (2, n)."""

    def at(self, times: Array) -> Array:
        """Return a row of positions for each time."""
        inside = times.clip(self.times[0], self.times[-1])
        k = np.interp(inside, self.times, np.arange(len(self.times)))
        rows = np.maximum(1 - np.abs(k[:, None] - np.arange(len(self.times))), 0) @ self.positions
        speeds = self.speeds[(times > inside).astype(int)]
        return np.asarray(rows + (times - inside)[:, None] * speeds)


class Chase:
    """The motion after a window, in steps of constant jerk that are found as they are needed."""

    def __init__(self, robot: ControlledRobot, now: Snapshot, window: Window) -> None:
        joints, (q, v, _) = robot.joints, now.reference
        self.window, self.end = window, math.inf
        self._rule, self._tolerance = jerk_rule(joints.count), _tolerance(robot)
        share = 1 - robot.settings.feedback_margin
        # A joint that is already outside its limits may stay there or come back.
        self._range = np.minimum(joints.lower, q), np.maximum(joints.upper, q)
        limits = np.concatenate([*self._range, joints.velocity_limit, share * joints.rate_limit])
        bias = robot.dynamics.featherstone.inverse_dynamics(now.q, joints.spread(v), 0 * now.v)
        used = np.abs(joints.pick(bias)) + joints.coulomb + joints.viscous * np.abs(v)
        spare = np.maximum(share * joints.effort_limit - used, 0.05 * joints.effort_limit)
        inertia = now.mass_matrix.ravel()
        self._robot = (limits, inertia, np.minimum(spare, _RISE * joints.rate_limit))
        self._until: float
        self._begin_step(now.time, now.reference)

        lags = np.abs(window.at(np.array([now.time]))[0] - q) / self._tolerance
        self.warning = ""
        """Why the reference is not where the stream is; empty if it is."""
        if window.times[-1] < now.time:
            self.warning = "a stream's message came after its end: have it reach further ahead"
        elif lags.max() > 0.5:
            name = joints.names[lags.argmax()]
            self.warning = f"a stream asks more than the limits allow, so joint '{name}' lags"

    def segment(self, time: float) -> tuple[Segment, float]:
        """Return the step at a stamp, which never goes back, and the stamp until which it holds."""
        while time >= self._until:
            self._begin_step(self._until, self._step.sample(self._until))
        return self._step, self._until

    def _begin_step(self, time: float, state: Sample) -> None:
        window, over = self.window, time > self.window.times[-1]
        aim = _FIT.dot(window.at(time + _STEP + _OFFSETS).clip(*self._range))
        # Once a stream has ended, the arm goes on only to a last point that is near and at rest.
        arrives = not window.speeds[1].any() and (np.abs(aim[0] - state.q) < self._tolerance).all()
        grip = float(arrives or not over)
        jerk = self._rule(*state, grip * aim.ravel(), *self._robot, np.array([grip]))
        powers = np.zeros((6, len(jerk)))
        powers[:4] = state.q, state.v, state.a / 2, jerk / 6
        self._step, self._until = Segment(time, 0.0, powers), time + _STEP
        if over and np.abs(powers[1:4] * [[1], [_STEP], [_STEP**2]]).max() < 1e-5:
            powers[1:], self.end, self._until = 0.0, time, math.inf


def chase(
    robot: ControlledRobot,
    now: Snapshot,
    current: Motion | None,
    waypoints: Waypoints,
    start: float | None,
) -> Chase | None:
    """Return the motion after some waypoints, or None if they are no window but a whole motion.

    A window is refused only if it is malformed, or belongs neither to the arm nor to the stream.
    """
    joints, reference, stamp = robot.joints, now.reference, np.array([now.time])
    columns = waypoints.columns(joints.names)
    times, positions, velocities, _ = waypoints.tables()
    ahead = times if start is None else times + (start - now.time)
    if ahead[0] >= (_LATEST_START if len(times) > 1 else IMMINENT) or ahead[-1] > _LATEST_END:
        return None
    before = current.window if isinstance(current, Chase) else None
    if before and now.time > before.times[-1] + _MOST_OVERDUE:
        before = None
    speeds = velocities[[0, -1]]
    speeds[np.isnan(speeds)] = 0.0
    opens = ahead[-1] >= 0 and (speeds[1].any() or (ahead < 0).sum() > 1)
    if not (opens or (before and ahead[-1] > -_MOST_OVERDUE)):
        return None

    # However far the arm has fallen behind a stream, its next window belongs to it.
    here = before.at(np.minimum(stamp, before.times[-1] + IMMINENT))[0] if before else reference.q
    rest = reference.q + reference.v / _SPEED_GAIN
    q, v = np.tile(rest, (len(times), 1)), np.zeros((2, joints.count))
    q[:, columns], v[:, columns] = positions, speeds
    q += joints.continuous * math.tau * np.rint((here - q[0]) / math.tau)
    if len(times) > 1 and math.isnan(velocities[-1, 0]):
        v[1] = (q[-1] - q[-2]) / (times[-1] - times[-2])
    if len(times) > 1 and ahead[0] > _STEP:
        ahead, q, v[0] = np.append(0.0, ahead), np.vstack([reference.q, q]), reference.v
    window = Window(now.time + ahead, q, v)

    asked = reference.q.copy()
    asked[columns] = window.at(stamp)[0, columns]
    nearer = np.where(np.abs(asked - here) < np.abs(asked - reference.q), here, reference.q)
    if why := too_far(joints, now, asked, nearer):
        raise Refusal(f"{why}. Start it there, or give its first point time to be reached")
    reach = np.maximum(2 * joints.velocity_limit * ahead[-1], _tolerance(robot))
    if (np.abs(q[-1] - asked) > reach).any() and not before:
        return None
    return Chase(robot, now, window)


def _tolerance(robot: ControlledRobot) -> Array:
    return np.where(robot.joints.prismatic, START_TOLERANCE["m"], START_TOLERANCE["rad"])
