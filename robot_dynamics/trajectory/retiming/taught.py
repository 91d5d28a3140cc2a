"""A motion that was shown by hand, made fit to replay: smooth, from rest to rest, at its own pace.

The smoothed path q(s) keeps the recording's clock s. It is played at the pace ṡ = exp(-L(s)), where
L is 0 but near the places at which a limit would be passed.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.signal import butter, sosfiltfilt

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InfeasiblePath, InputError
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.efforts import CORIOLIS, GRAVITY, INERTIAL, TOTAL, effort_terms
from robot_dynamics.trajectory.files.limits import check_duration
from robot_dynamics.trajectory.moves import along
from robot_dynamics.trajectory.sampled import SampledTrajectory

CUTOFF = 4.0
"""Hz. Deliberate motion of a hand is slower, and its tremor is faster."""
MIN_DURATION, MAX_DURATION, MAX_GAP = 0.2, 3600.0, 0.5
_STEP = 0.005
_CORNER_TIME, _PACE_TIME = 0.02, 0.08
# A hand can lean a joint on its stop. Further out than this, the file is not this robot's.
_LIMIT_ALLOWANCE = 0.05
_HEADROOM = 0.99
_ROUNDS = 60


def smoothed_path(model: Model, motion: SampledTrajectory) -> CubicSpline:
    """Return the positions, low-passed with no lag, inside the limits and at rest at both ends."""
    if not MIN_DURATION <= motion.duration <= MAX_DURATION:
        raise InputError(
            f"{motion.source} lasts {motion.duration:.4g} s, and a taught motion takes from "
            f"{MIN_DURATION:g} to {MAX_DURATION:g} s"
        )
    time, q = motion.time - motion.time[0], motion.position
    if (gaps := np.diff(time)).max() > MAX_GAP:
        raise InputError(
            f"{motion.source} has no sample for {gaps.max():.3g} s after "
            f"{time[gaps.argmax()]:.3f} s, so the way that the arm took is unknown. Record it again"
        )
    outside = np.maximum(model.lower_limits - q, q - model.upper_limits)
    if outside.max() > _LIMIT_ALLOWANCE:
        row, column = np.unravel_index(outside.argmax(), q.shape)
        joint = model.joint(model.joint_names[column])
        raise InfeasiblePath(
            f"at {time[row]:.3f} s joint '{joint.name}' is at {q[row, column]:.5g}, "
            f"outside its limits of {joint.lower:.5g} to {joint.upper:.5g}"
        )
    grid = np.linspace(0, time[-1], math.ceil(time[-1] / _STEP) + 1)
    q = np.column_stack([np.interp(grid, time, column) for column in q.T])
    # Mirrored about its ends, a signal has no slope there.
    low_pass = butter(2, CUTOFF, fs=1 / grid[1], output="sos")
    q = sosfiltfilt(low_pass, q, axis=0, padtype="even", padlen=min(len(q) - 1, 200))
    q = np.clip(q, model.lower_limits, model.upper_limits)
    # Ends that are still for as far as the last filter reaches have no acceleration either.
    width = _CORNER_TIME / grid[1]
    still = math.ceil(3 * width) + 2
    q[:still], q[-still:] = q[still], q[-still - 1]
    q = gaussian_filter1d(q, width, axis=0, mode="nearest", truncate=3)
    return CubicSpline(grid, q, bc_type="clamped")


def as_taught(
    model: Model,
    motion: SampledTrajectory,
    efforts: Array,
    speeds: Array,
    rate: float,
    effort_rates: Array | float = math.inf,
    slower: float = 1.0,
) -> SampledTrajectory:
    """Return a motion of all the model's joints, smoothed and within these limits, at `rate` Hz."""
    path = smoothed_path(model, motion)
    s, evaluate, width = path.x, effort_terms(model), _PACE_TIME / path.x[1]
    slowness = np.full(len(s), math.log(slower))
    for _ in range(_ROUNDS):
        period = CubicSpline(s, np.exp(slowness))
        time = period.antiderivative()(s)
        trial = along(model, path, time, _progress(period, s))
        terms = evaluate(trial.position, trial.velocity, trial.acceleration)
        moving = terms[:, INERTIAL] + terms[:, CORIOLIS]
        static = terms[:, GRAVITY] + model.friction * np.sign(trial.velocity)
        sign = np.sign(terms[:, TOTAL])
        room = efforts - sign * static
        if room.min() <= 0:
            row, column = np.unravel_index(room.argmin(), room.shape)
            raise InfeasiblePath(
                f"at {s[row]:.3f} s joint '{model.joint_names[column]}' needs "
                f"{abs(static[row, column]):.5g} against gravity and friction alone, and has "
                f"{efforts[column]:.5g}. Lighten the load or teach another path"
            )
        # Slowing by k divides speeds by k, the efforts of motion by k², and their rates by k³.
        factors = (
            np.abs(trial.velocity) / speeds,
            np.sqrt(np.maximum(sign * (terms[:, TOTAL] - static), 0) / room),
            np.cbrt(np.abs(np.gradient(moving, time, axis=0)) / effort_rates),
        )
        needed = np.max(factors, axis=(0, 2)) / _HEADROOM
        if needed.max() <= 1:
            break
        excess = np.log(np.maximum(needed / _HEADROOM, 1))
        slowness += gaussian_filter1d(maximum_filter1d(excess, round(4 * width)), width)
    else:
        raise InfeasiblePath("no pace was found that keeps to the limits: teach it more gently")
    check_duration("the replay", time[-1])
    even = np.linspace(0, time[-1], max(math.ceil(time[-1] * rate), 2) + 1)
    at = CubicHermiteSpline(time, s, 1 / period(s))(even)
    note = f"Smoothed at {CUTOFF:g} Hz, from rest to rest, at the pace at which it was taught."
    if slowness.max() > math.log(slower):
        note += f" The limits lengthen it from {s[-1] * slower:.3g} to {time[-1]:.3g} s."
    return along(model, path, even, _progress(period, at), note)


def _progress(period: CubicSpline, s: Array) -> tuple[Array, Array, Array]:
    """Return s, ṡ and s̈, given dt/ds."""
    pace = 1 / period(s)
    return s, pace, -period(s, 1) * pace**3
