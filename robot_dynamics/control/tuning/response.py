"""The arm's frequency response, and the loop's delay that it shows.

All joints slide at a steady speed, so that their friction is constant, while one of them after
another gets a faint sum of sines added to its effort. With U the efforts of all passes at one
frequency and Y the motions, the response is Y U⁻¹, whatever the feedback did meanwhile.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.control.tuning.arm import Arm, Steps
from robot_dynamics.control.tuning.log import Log
from robot_dynamics.trajectory.spline import Spline

EFFORT_SHARE = 0.06
"""The RMS of the added effort, at most, as a share of the limit."""
_RIPPLE = 0.2
"""The RMS of the speed's ripple, at most, as a share of the sliding speed."""
_HIGHEST_HZ = 160.0
_SETTLING = 0.12
_SPARE_PASSES = 4


class Response(NamedTuple):
    """Indexed by frequency, moving joint and pushed joint, for the tuned joints alone."""

    frequency: Array
    """In rad/s."""
    position: Array
    """Complex, per unit of commanded effort."""
    velocity: Array
    """Of the speed as it is reported."""
    position_error: Array
    """Standard errors."""
    velocity_error: Array


def measure_response(arm: Arm, inertia: Array, lag: float) -> Steps[Response]:
    """Return the response about the plan's centre, where the tuned joints have this `inertia`."""
    plan, period, tuned = arm.plan, arm.period, np.flatnonzero(arm.plan.tuned)
    ticks = max(round(0.5 / period), 100)
    base = 2 * np.pi / (ticks * period)
    harmonics = np.arange(3, min(0.4 * ticks, 2 * np.pi * _HIGHEST_HZ / base), dtype=int)
    played = harmonics % 5 != 1  # The others show the noise.
    w = base * harmonics[played]
    steady = _SETTLING + ticks * period
    ramp = plan.ramp_time(np.minimum(2 * plan.amplitude / (steady + 0.15), plan.top_speed))
    speed = np.minimum(2 * plan.amplitude / (steady + ramp), plan.top_speed)
    end = speed * (steady + ramp) / 2

    t = period * np.arange(round((steady + 2 * ramp) / period))
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, len(w))
    # Most goes where the loop's phase turns. Above that, only resonances matter, and they are loud.
    sizes = (w * lag / 0.6) / (1 + (w * lag / 0.6) ** 2) ** 0.8
    sizes /= np.sqrt((sizes**2).sum() / 2)
    fade = np.clip(np.minimum(t - ramp / 2, t[-1] - ramp / 2 - t) / (ramp / 2), 0, 1)
    wave = fade * (np.cos(np.outer(t, w) + phases) @ sizes)
    ripple = np.abs(np.linalg.inv(inertia)) * np.sqrt(((sizes / w) ** 2).sum() / 2)
    strength = (_RIPPLE * speed[tuned, None] / np.maximum(ripple, 1e-30)).min(axis=0)
    strength = np.minimum(strength, EFFORT_SHARE * arm.joints.effort_limit[tuned])
    strength = np.minimum(
        strength, 0.3 * arm.joints.rate_limit[tuned] * period / np.diff(wave).std()
    )

    def slide(way: int) -> Spline:
        offsets = np.array([-end, speed * ramp / 2 - end, end - speed * ramp / 2, end])
        v = np.outer([0, way, way, 0], speed)
        times = np.cumsum([0, ramp, steady, ramp])
        return Spline(times, plan.centre + way * offsets, v, np.zeros_like(v))

    yield from arm.play(plan.approach(plan.start, plan.centre - end))
    way, spare, spectra = 1, _SPARE_PASSES, []
    for k, i in enumerate(tuned):
        efforts = np.outer(wave * strength[k], np.arange(arm.joints.count) == i)
        while True:
            log = yield from arm.play(slide(way), efforts)
            way = -way
            inside = (log.time > ramp + _SETTLING) & (log.time < ramp + steady)
            if not spare or np.diff(log.time)[inside[1:]].max(initial=0) < 5 * period:
                break
            spare -= 1
        window = (ramp + _SETTLING, ticks, base * harmonics)
        spectra.append((yield from arm.aside(_spectra, log, arm, tuned, *window)))
    yield from arm.play(plan.approach(plan.centre - way * end, plan.start))

    U, Q, V = np.stack(spectra, axis=-1)
    inverse = np.linalg.inv(U[played])
    results, errors = [], []
    for Y in (Q, V):
        G = Y[played] @ inverse
        # What moves at a silent frequency is noise, but for what feedback made of it.
        nearest = np.abs(harmonics[~played, None] - harmonics[played]).argmin(axis=1)
        noise = np.abs(Y[~played] - G[nearest] @ U[~played]) ** 2
        # The few lines nearby may be quiet by chance, and noise would then pass for a resonance.
        apart = harmonics[played, None] - harmonics[~played]
        usual = np.exp(_mean_within(apart, 25.0, np.log(noise + 1e-100)) + np.euler_gamma)
        noise = np.maximum(_mean_within(apart, 6.0, noise), usual)
        results.append(G)
        errors.append(np.sqrt(noise @ np.abs(inverse) ** 2))
    return Response(w, *results, *errors)


def _mean_within(apart: Array, width: float, values: Array) -> Array:
    weights = np.exp(-((apart / width) ** 2))
    return np.tensordot(weights / weights.sum(axis=1, keepdims=True), values, 1)


def _spectra(
    log: Log, arm: Arm, tuned: NDArray[np.intp], start: float, ticks: int, w: Array
) -> Array:
    """Return the complex amplitudes of effort, position and speed, beside a smooth trend."""
    log, _ = log.evenly()
    rows = np.flatnonzero((log.time >= start) & (log.time < start + ticks * arm.period))
    t, columns = log.time[rows], arm.joints.index[tuned]
    signals = np.hstack(
        [log.effort[rows][:, tuned], log.q[rows][:, columns], log.v[rows][:, columns]]
    )
    angles, trend = np.outer(t, w), np.vander(2 * (t - t.mean()) / np.ptp(t), 4)
    basis = np.hstack([np.cos(angles), np.sin(angles), trend])
    parts = np.linalg.solve(basis.T @ basis + 1e-9 * np.eye(basis.shape[1]), basis.T @ signals)
    return np.array(np.split(parts[: len(w)] - 1j * parts[len(w) : 2 * len(w)], 3, axis=1))


def rigid_response(w: Array, inertia: Array, damping: Array, stiffness: Array) -> Array:
    """Return (-w² M + j w D + K)⁻¹ at each frequency."""
    s = 1j * w[:, None, None]
    return np.asarray(np.linalg.inv(s * s * inertia + s * np.diag(damping) + np.diag(stiffness)))


def command_lag(response: Response, rigid: Array, period: float) -> tuple[float, float]:
    """Return the time from a state to the middle of its effort, and how well that explains things.

    A joint's own response lags the rigid one by w L, give or take the π that each flexible mode
    adds. The agreement is 1 if that holds at every frequency, and near 0 for noise.
    """
    own, error = (np.einsum("kii->ki", x) for x in (response.position, response.position_error))
    expected = np.einsum("kii->ki", rigid)
    turned = (own / expected) ** 2
    noise = (error / np.minimum(np.abs(own), np.abs(expected))) ** 2
    weight = 1 / (0.02 + noise + 10 * noise**2)
    lags = np.arange(period / 2, 0.015 + 8 * period, period / 50)
    phasors = (weight * turned / np.abs(turned)).sum(axis=1) / weight.sum()
    agreement = (np.exp(2j * np.outer(lags, response.frequency)) @ phasors).real
    return float(lags[agreement.argmax()]), float(agreement.max())
