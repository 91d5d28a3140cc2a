"""Where tuning will move the arm, worked out before anything moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.joints import PRISMATIC_UNIT, Joints
from robot_dynamics.control.core.robot import Snapshot
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.trajectory.spline import Spline

DEFAULT_REACH, LEAST_REACH = 0.25, 0.03
SWING_TIME = 14.0
_USED = 0.8
"""The share of the reach that the reference uses. The rest is for errors."""


@dataclass(frozen=True, eq=False)
class TuningPlan:
    """How far each commanded joint will move. Arrays are in command order, in rad or m."""

    joints: tuple[str, ...]
    tuned: NDArray[np.bool_]
    start: Array
    reach: Array
    """Tuning stops if a joint gets further than this from its start."""
    lowest: Array
    highest: Array
    top_speed: Array
    unit: Array
    top_acceleration: float
    top_jerk: float
    """What the limits of effort and of its rate allow all joints at once, in `unit`s."""

    @property
    def names(self) -> list[str]:
        """The joints that are tuned."""
        return [name for name, tuned in zip(self.joints, self.tuned, strict=True) if tuned]

    @property
    def seconds(self) -> float:
        """About how long it takes."""
        return 24.0 + 1.8 * int(self.tuned.sum())

    @property
    def centre(self) -> Array:
        """The middle of each joint's travel."""
        return (self.lowest + self.highest) / 2

    @property
    def amplitude(self) -> Array:
        """Half of each joint's travel."""
        return (self.highest - self.lowest) / 2

    def __str__(self) -> str:
        width = max(map(len, self.joints))
        lines = [
            f"Tuning takes about {self.seconds:.0f} s. From where it is now, each joint moves:"
        ]
        for i, name in enumerate(self.joints):
            low, high = self.lowest[i] - self.start[i], self.highest[i] - self.start[i]
            unit = "rad" if self.unit[i] == 1 else "m"
            way = f"{low:+.3f} to {high:+.3f} {unit}, and never beyond ±{self.reach[i]:.3g}"
            lines.append(f"  {name:<{width}}  {way if self.tuned[i] else 'not at all'}")
        return "\n".join(lines)

    def swings(self) -> Spline:
        """Return a slow and a quick sine on each joint, at frequencies of its own, faded in."""
        t = np.linspace(0, SWING_TIME, 351)[:, None]
        order = np.cumsum(self.tuned) - 1
        slow = 2 * np.pi * (0.23 + 0.25 * (order * 0.618 % 1))
        quick = 2 * np.pi * (0.8 + 0.7 * (order * 0.382 % 1))
        fastest = self.amplitude * (0.75 * slow + 0.25 * quick)
        size = self.amplitude * np.minimum(1, self.top_speed / np.maximum(fastest, 1e-9))
        wide, narrow = (
            np.minimum(
                share * size,
                0.5 * self.unit * np.minimum(self.top_acceleration / w**2, self.top_jerk / w**3),
            )
            for share, w in ((0.75, slow), (0.25, quick))
        )

        def at(t: Array) -> Array:
            waves = wide * np.sin(slow * t + order) + narrow * np.sin(quick * t + 2 * order)
            way = self.centre - self.start + waves
            return np.asarray(self.start + way * _step(t / 3.5) * _step((SWING_TIME - t) / 1.5))

        before, now, after = at(t - 1e-4), at(t), at(t + 1e-4)
        v, a = (after - before) / 2e-4, (after - 2 * now + before) / 1e-8
        v[[0, -1]] = a[[0, -1]] = 0
        return Spline(t[:, 0], now, v, a)

    def pushes(self, sizes: Array, period: float) -> Array:
        """Return efforts to add to the swings, a row each period, unrelated to their motion."""
        t = np.arange(0, SWING_TIME, period)[:, None]
        fade = _step(t / 2) * _step(SWING_TIME - period - t)
        hertz = 2.0 + np.arange(len(sizes)) * 0.618 % 1
        return np.asarray(self.tuned * sizes * fade * np.sin(2 * np.pi * hertz * t))

    def test_move(self, size: float = 1.0) -> Spline:
        """Return the move on which tracking is judged: out, a pause, back, a pause."""
        above = self.highest - self.start >= self.start - self.lowest
        way = 0.5 * size * (np.where(above, self.highest, self.lowest) - self.start)
        points = self.start + np.outer([0, 1, 1, 0, 0], way)
        seconds = max(self._seconds_for(way), 0.8 * size**0.5)
        times = np.cumsum([0, seconds, 0.4 * size, seconds, 0.4 * size])
        return Spline(times, points, np.zeros_like(points), np.zeros_like(points))

    def approach(self, here: Array, there: Array) -> Spline:
        """Return a gentle move from rest to rest."""
        return Spline.rest_to_rest(here, there, max(self._seconds_for(there - here), 0.6))

    def ramp_time(self, speed: Array) -> float:
        """Return how long getting up to a speed takes."""
        v = float((speed / self.unit).max())
        return float(max(0.15, 1.5 * v / self.top_acceleration, (6 * v / self.top_jerk) ** 0.5))

    def _seconds_for(self, way: Array) -> float:
        # A quintic peaks at 1.9 d / T, 5.8 d / T² and 60 d / T³.
        d = float(np.abs(way / self.unit).max())
        times = (5.8 * d / self.top_acceleration) ** 0.5, (60 * d / self.top_jerk) ** (1 / 3)
        return float(max(*times, 1.9 * np.abs(way / self.top_speed).max()))


def _step(x: Array) -> Array:
    s = np.clip(x, 0, 1)
    return np.asarray(s**3 * (10 - 15 * s + 6 * s * s))


def plan_tuning(
    joints: Joints, now: Snapshot, q: Array, reach: ArrayLike | None, names: Sequence[str] | None
) -> TuningPlan:
    """Return the plan for an arm at q. One number as `reach` is in rad, and a fifth of it in m."""
    names = [names] if isinstance(names, str) else joints.names if names is None else names
    for name in names:
        if name not in joints.names:
            hint = did_you_mean(str(name), joints.names)
            raise InputError(f"'{name}' is not a commanded joint, so it cannot be tuned. {hint}")
    if not len(names):
        raise InputError("'joints' is empty: name the joints to tune, or leave it out for all")
    tuned, unit = np.isin(joints.names, names), joints.unit
    far = _reaches(reach, tuned, unit)
    margin = np.minimum(0.03 * (joints.upper - joints.lower), 0.12 * unit)
    margin = np.minimum(margin, 0.25 * far)
    lowest = np.maximum(q - _USED * far, joints.lower + margin)
    highest = np.minimum(q + _USED * far, joints.upper - margin)
    for i in np.flatnonzero(tuned):
        name, (length, effort) = joints.names[i], joints.units(int(i))
        if joints.effort_limit[i] > 1e9:
            raise InputError(
                f"joint '{name}' has no effort limit, and tuning bounds its efforts by that: "
                f"set 'effort_limits', in {effort}"
            )
        if highest[i] - lowest[i] < 0.5 * LEAST_REACH * unit[i]:
            raise InputError(
                f"joint '{name}' is at {q[i]:.3f} {length}, and its limits of "
                f"{joints.lower[i]:.3f} and {joints.upper[i]:.3f} leave it no room to be tuned: "
                "move it, give a larger reach, or leave it out"
            )
    lowest, highest = np.where(tuned, lowest, q), np.where(tuned, highest, q)
    top_speed = np.minimum(0.5 * joints.velocity_limit, unit)
    inertia = np.abs(now.mass_matrix) @ (unit * tuned) + 1e-12
    tops = (
        (0.4 * most / inertia).min()
        for most in (joints.spare_effort(now.gravity), joints.rate_limit)
    )
    return TuningPlan(joints.names, tuned, q.copy(), far, lowest, highest, top_speed, unit, *tops)


def _reaches(reach: ArrayLike | None, tuned: NDArray[np.bool_], unit: Array) -> Array:
    try:
        given = np.array(DEFAULT_REACH if reach is None else reach, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"'reach' is a number, or one for each joint, not {reach!r}") from None
    if given.ndim == 0:
        far = given * (unit if (unit[tuned] == 1).any() or reach is None else np.ones(len(unit)))
    elif given.shape == unit.shape:
        far = given
    else:
        raise InputError(f"'reach' has {given.size} values for {len(unit)} commanded joints")
    if not ((far >= LEAST_REACH * unit - 1e-12) & (far <= 4 * DEFAULT_REACH * unit))[tuned].all():
        raise InputError(
            f"'reach' must be from {LEAST_REACH:g} to {4 * DEFAULT_REACH:g} rad, or on a prismatic "
            f"joint from {LEAST_REACH * PRISMATIC_UNIT:g} to {4 * DEFAULT_REACH * PRISMATIC_UNIT:g}"
            f" m, not {reach!s}"
        )
    return np.asarray(far)
