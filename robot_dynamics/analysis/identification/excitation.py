"""A motion that shows the most about a robot's parameters, within its limits.

Each joint follows a short Fourier series (Swevers and others, 1997) that fades in from rest and
out again. A seeded search picks the coefficients with the largest determinant of the information:

    q(t) = centre + fade(t) Σ (a_k sin(k ω t) + b_k cos(k ω t)),  maximising log det(Aᵀ A + 1)

where A is d tau / d z along the motion, over each joint's expected noise.
"""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError, RobotDynamicsWarning
from robot_dynamics.fitting.regression import sensitivities
from robot_dynamics.fitting.unknowns import drive_unknowns, link_unknowns
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.efforts import TOTAL, effort_terms
from robot_dynamics.trajectory.moves import PROFILES, joint_values, require_fixed_base
from robot_dynamics.trajectory.sampled import SampledTrajectory

NO_COLLISION_CHECK = (
    "Collisions are NOT checked, with the surroundings or with the robot itself. "
    "Watch this motion in simulation before you run it."
)
_PERIOD_S = 10.0
_HARMONICS = np.array([1, 2, 3, 5, 8])
_FADE_S = 1.5
_RATE_HZ = 100
_SEARCH_STEPS = 120
_DEFAULT_SPEED = 2.0
_MIN_INERTIAL_SHARE = 0.001
"""The share of its effort limit below which a joint's inertial effort is lost in its friction."""


def _waves(time: Array, duration: float) -> Array:
    """Return the faded sines and cosines with their two derivatives: (3, times, waves)."""
    rates = np.tile(2 * math.pi * _HARMONICS / min(_PERIOD_S, duration), 2)
    phases = time[:, None] * rates + np.repeat([0, math.pi / 2], len(_HARMONICS))
    f, df, ddf = np.sin(phases), rates * np.cos(phases), -(rates**2) * np.sin(phases)
    share = np.minimum(np.minimum(time, duration - time) / _FADE_S, 1)[:, None]
    rate = np.where(time < duration / 2, 1, -1)[:, None] / _FADE_S
    w, dw, ddw = (PROFILES["seventh"].deriv(order)(share) * rate**order for order in range(3))
    return np.array([w * f, dw * f + w * df, ddw * f + 2 * dw * df + w * ddf])


@dataclass(frozen=True, eq=False)
class _Bounds:
    """Where the motion may go, about its centre."""

    dynamics: Dynamics
    centre: Array
    reach: Array
    speeds: Array
    efforts: Array

    def fill(self, waves: Array, coefficients: Array) -> tuple[Array, Array, Array] | None:
        """Return q, v and a, each joint as large as its limits allow, or None if nothing fits."""
        shape = waves @ coefficients
        extents = np.abs(shape[:2]).max(axis=1)
        shape = shape * np.minimum(self.reach / extents[0], self.speeds / extents[1])
        for _ in range(12):
            q, v, a = self.centre + shape[0], shape[1], shape[2]
            tau = effort_terms(self.dynamics.model)(q, v, a)[:, TOTAL]
            if (np.abs(tau) <= self.efforts).all():
                return q, v, a
            shape = 0.8 * shape
        return None


def default_reach(model: Model) -> Array:
    """Return how far each joint goes unless it is told: 1 rad or 0.2 m."""
    return np.array([0.2 if model.joint(x).kind == "prismatic" else 1.0 for x in model.joint_names])


def _bounds(
    model: Model, around: ArrayLike | None, reach: ArrayLike | None, share: float
) -> _Bounds:
    lower, upper = model.lower_limits, model.upper_limits
    spans = default_reach(model) if reach is None else np.asarray(reach, dtype=float)
    spans = joint_values(
        model, "the reach", spans.ravel().repeat(model.nv) if spans.size == 1 else spans
    )
    if spans.min() < 0 or not 0 < share <= 1:
        raise InputError(
            f"reach cannot be negative, and share is in (0, 1]; got {reach!s}, {share}"
        )
    if around is None:
        inset = np.minimum(spans / 0.9, (upper - lower) / 2)
        centre = np.clip(0.0, lower + inset, upper - inset)
    else:
        centre = joint_values(model, "the centre", around)
    clearance = np.minimum(centre - lower, upper - centre)
    if clearance.min() < 0:
        name = model.joint_names[clearance.argmin()]
        raise InputError(f"the centre puts joint '{name}' outside its limits")
    if (cornered := (spans > 0) & (clearance < 0.01 * np.minimum(spans, upper - lower))).any():
        message = f"the centre puts joint '{model.joint_names[cornered.argmax()]}' at a limit"
        warnings.warn(f"{message}, so it will stay still", RobotDynamicsWarning, stacklevel=3)
    speeds = np.where(
        np.isinf(model.velocity_limits), _DEFAULT_SPEED * spans, model.velocity_limits
    )
    dynamics = Dynamics(model)
    holding = np.abs(dynamics.gravity_torque(centre))
    # A joint that gravity already loads heavily gets its share of what is left.
    efforts = np.minimum(holding + share * (model.effort_limits - holding), model.effort_limits)
    return _Bounds(dynamics, centre, np.minimum(spans, 0.9 * clearance), share * speeds, efforts)


def _may_stay_still(bounds: _Bounds, a: Array) -> list[str]:
    """Return a note on the joints whose links take less effort to swing than friction holds."""
    model = bounds.dynamics.model
    swinging = np.diag(bounds.dynamics.mass_matrix(bounds.centre)) * np.abs(a).max(axis=0)
    light = (
        (swinging > 0)
        & (swinging < _MIN_INERTIAL_SHARE * model.effort_limits)
        & ~np.isinf(bounds.efforts)
    )
    names = ", ".join(name for name, flag in zip(model.joint_names, light, strict=True) if flag)
    text = (
        f"Gains made from the description may be too soft to move {names} against friction. "
        "Run `tune` first, and play this with its parameters."
    )
    return [text] if names else []


def exciting_trajectory(
    model: Model,
    duration: float = 20.0,
    *,
    around: ArrayLike | None = None,
    reach: ArrayLike | None = None,
    share: float = 0.5,
    seed: int = 0,
) -> SampledTrajectory:
    """Return a motion to log for `identify`. It does not check collisions.

    It starts and ends at rest at `around`, by default the pose nearest zero that leaves room. Each
    joint stays within `reach` of that (1 rad or 0.2 m by default; 0 keeps it still), and within
    `share` of its speed limit and of the effort that is left after holding that pose.
    """
    require_fixed_base(model)
    if not 2 * _FADE_S <= duration <= 3600:
        raise InputError(f"the duration must be from {2 * _FADE_S:g} to 3600 s, not {duration}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    bounds = _bounds(model, around, reach, share)
    if not bounds.reach.any():
        raise InputError("no joint has room to move: raise the reach, or move off the limits")
    inertias = np.diag(bounds.dynamics.mass_matrix(bounds.centre))
    loads = np.abs(bounds.dynamics.gravity_torque(bounds.centre)) + 5 * inertias + 1e-3
    unknowns = link_unknowns(model, None)
    unknowns += drive_unknowns(model, dict(zip(model.joint_names, loads, strict=True)))
    coarse = _waves(np.linspace(0, min(duration, _PERIOD_S + _FADE_S), 150), duration)

    def information(coefficients: Array) -> float:
        if (states := bounds.fill(coarse, coefficients)) is None:
            return -math.inf
        A = sensitivities(bounds.dynamics, unknowns, *states) / (0.01 * loads[:, None])
        A = A.reshape(-1, A.shape[2])
        return float(np.linalg.slogdet(A.T @ A + np.eye(A.shape[1]))[1])

    random, sizes = np.random.default_rng(seed), 1 / np.tile(_HARMONICS, 2)[:, None]
    best = sizes * random.normal(size=(len(sizes), model.nv))
    most = information(best)
    for attempt in range(_SEARCH_STEPS):
        trial, joint = best.copy(), attempt % model.nv
        trial[:, joint] += 0.7 * sizes[:, 0] * random.normal(size=len(sizes))
        if (value := information(trial)) > most:
            best, most = trial, value
    time = np.linspace(0, duration, round(duration * _RATE_HZ) + 1)
    if (states := bounds.fill(_waves(time, duration), best)) is None:
        use = np.abs(bounds.dynamics.gravity_torque(bounds.centre)) / model.effort_limits
        raise InputError(
            f"no motion fits the effort limits: joint '{model.joint_names[use.argmax()]}' needs "
            f"{use.max():.0%} of its limit to hold the centre. Choose an easier one with --around."
        )
    names = tuple(model.joint_names)
    notes = (NO_COLLISION_CHECK, *_may_stay_still(bounds, states[2]))
    return SampledTrajectory(names, time, *states, None, notes, "the excitation")
