"""Piecewise polynomials through timed points, as joint_trajectory_controller interpolates them."""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError

_DIFFERENTIATE = np.diag(np.arange(1.0, 6.0), k=1)
_DERIVATIVES = np.array([np.eye(6), _DIFFERENTIATE, _DIFFERENTIATE @ _DIFFERENTIATE])
"""What turns a quintic's coefficients into those of its position, velocity and acceleration."""


class Sample(NamedTuple):
    """Positions, velocities and accelerations."""

    q: Array
    v: Array
    a: Array

    @staticmethod
    def at_rest(q: Array) -> Sample:
        """Return the sample of standing still at q."""
        return Sample(q, np.zeros(q.shape), np.zeros(q.shape))

    @staticmethod
    def of_quintic(coefficients: Array, s: float) -> Sample:
        """Return Σ cₖ sᵏ and its two derivatives, for coefficients of shape (6, n)."""
        s2 = s * s
        powers = np.array((1.0, s, s2, s2 * s, s2 * s2, s2 * s2 * s))
        return Sample(*(powers @ _DERIVATIVES @ coefficients))


class Spline:
    """A curve through `positions`, of shape (N, n), at `times`.

    A segment is linear, cubic if both of its ends supply velocities, and quintic if both supply
    accelerations too. A row of NaN supplies nothing. Outside its times the curve is at rest.
    """

    def __init__(
        self,
        times: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        accelerations: ArrayLike | None = None,
    ) -> None:
        self.times: Array = np.array(times, dtype=float)
        self.positions: Array = np.array(positions, dtype=float)
        shape = self.positions.shape
        v, a = (
            np.full(shape, np.nan) if given is None else np.asarray(given, dtype=float)
            for given in (velocities, accelerations)
        )
        if len(shape) != 2 or self.times.shape != shape[:1] or not v.shape == a.shape == shape:
            raise InputError(
                f"a spline takes N times and arrays of shape (N, n), not {self.times.shape} "
                f"times with {shape}, {v.shape} and {a.shape}"
            )
        finite = np.isfinite(self.times).all() and np.isfinite(self.positions).all()
        if not (shape[0] and finite and (np.diff(self.times) > 0).all()):
            raise InputError("a spline needs finite positions, at one or more increasing times")
        self._knots: list[float] = self.times.tolist()
        self.start, self.end = self._knots[0], self._knots[-1]
        self._coefficients = _coefficients(np.diff(self.times)[:, None], self.positions, v, a)
        self._rest = np.vstack([self.positions[-1], np.zeros((5, shape[1]))])

    @staticmethod
    def rest_to_rest(q0: ArrayLike, q1: ArrayLike, duration: float) -> Spline:
        """Return the quintic from q0 at time 0 to q1, with no speed or acceleration at its ends."""
        ends = np.array([q0, q1], dtype=float)
        return Spline([0.0, duration], ends, np.zeros_like(ends), np.zeros_like(ends))

    def sample(self, t: float | Array) -> Sample:
        """Return the curve at one time, or with a row for each of many."""
        if not isinstance(t, float | int):
            return self._sample_many(np.asarray(t, dtype=float))
        if not self.start <= t <= self.end or self.start == self.end:
            return Sample.at_rest(self.positions[0 if t < self.start else -1].copy())
        begins, _, coefficients = self.piece(t)
        return Sample.of_quintic(coefficients, t - begins)

    def piece(self, t: float) -> tuple[float, float, Array]:
        """Return the times between which one polynomial gives the curve at t, and that one.

        Its coefficients, of shape (6, n), are those of the powers of the time since it begins.
        """
        if t > self.end or self.start == self.end:
            return self.end, np.inf, self._rest
        k = max(bisect_right(self._knots, t, hi=len(self._knots) - 1), 1)
        return self._knots[k - 1], self._knots[k], self._coefficients[k - 1]

    def sample_segments(self, segments: NDArray[np.intp], elapsed: Array) -> Sample:
        """Return each of `segments` at a time since its start. Both sides of a corner exist."""
        basis = np.vander(elapsed, 6, increasing=True) @ _DERIVATIVES
        rows = basis.transpose(1, 0, 2) @ self._coefficients[segments]
        return Sample(rows[:, 0], rows[:, 1], rows[:, 2])

    def _sample_many(self, t: Array) -> Sample:
        if self.start == self.end:
            return Sample.at_rest(np.tile(self.positions, (len(t), 1)))
        inside = np.clip(t, self.start, self.end)
        segments = np.searchsorted(self.times[:-1], inside, side="right") - 1
        q, v, a = self.sample_segments(segments, inside - self.times[segments])
        moving = (inside == t)[:, None]
        return Sample(q.copy(), v * moving, a * moving)


def _coefficients(h: Array, q: Array, v: Array, a: Array) -> Array:
    """Return the polynomial of each segment of length h, of shape (N - 1, 6, n)."""
    slope, v0, v1, a0, a1 = np.diff(q, axis=0) / h, v[:-1], v[1:], a[:-1], a[1:]
    cubic = np.isfinite(v0 + v1).all(axis=1, keepdims=True)
    quintic = cubic & np.isfinite(a0 + a1).all(axis=1, keepdims=True)
    # A line is the cubic whose end speeds are its slope, and a cubic is the quintic whose end
    # accelerations are its own, so one formula serves all three.
    e0, e1 = np.where(cubic, v0 - slope, 0.0), np.where(cubic, v1 - slope, 0.0)
    a0 = np.where(quintic, a0, -(4 * e0 + 2 * e1) / h)
    a1 = np.where(quintic, a1, (2 * e0 + 4 * e1) / h)
    powers = (
        q[:-1],
        slope + e0,
        a0 / 2,
        (-12 * e0 - 8 * e1 - (3 * a0 - a1) * h) / (2 * h**2),
        (16 * e0 + 14 * e1 + (3 * a0 - 2 * a1) * h) / (2 * h**3),
        (-6 * e0 - 6 * e1 - (a0 - a1) * h) / (2 * h**4),
    )
    return np.stack(powers, axis=1)
