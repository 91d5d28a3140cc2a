"""The steady clock behind stamps that were taken when the messages arrived.

Such a stamp is the sample's own time plus a delay that is never negative, so the least delayed
ones trace the clock. It is believed only where the positions are clearly smoother on it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.trajectory.smoothing.clock import even_step
from robot_dynamics.trajectory.smoothing.smoothers import difference_weights

_BLOCK_S = 0.5
"""Seconds, within which some message is expected to arrive on time."""
_ORDER = 4


def roughness(t: Array, signals: Sequence[Array], order: int = _ORDER) -> Array:
    """Return what no polynomial below an order explains in each order + 1 samples in a row."""
    count, weights = len(t) - order, difference_weights(t, order)
    left = (sum(w * (y[k : k + count] - y[:count]) for k, w in enumerate(weights)) for y in signals)
    return np.asarray(np.sqrt(sum(x**2 for x in left)))


def _ticks_by_motion(signals: Sequence[Array]) -> Array:
    """Return how many ticks each step took, by its length beside its neighbours'; 0 if unclear."""
    from scipy.ndimage import median_filter

    along, size, misfit = np.zeros((3, len(signals[0]) - 1))
    for y in signals:
        steps = np.diff(y)
        usual = median_filter(steps, 7, mode="mirror")
        along += steps * usual
        size += usual**2
        misfit += np.gradient(usual) ** 2 + np.median(np.abs(np.diff(steps))[::7]) ** 2
    clear = size > 25 * misfit
    return np.asarray(np.where(clear, np.rint(along / np.where(clear, size, 1)), 0).clip(0))


def _tick_time(t: Array, ticks: Array) -> float:
    stride = min(len(t) // 3, 240)
    return float(np.median((t[stride:] - t[:-stride]) / (ticks[stride:] - ticks[:-stride])))


def _ticks_by_stamps(t: Array) -> Array:
    """Return each sample's tick, where the jitter is under half of one."""
    step = float(np.median(np.diff(t)))
    for _ in range(3):
        ticks = np.append(0, np.cumsum(np.maximum(np.rint(np.diff(t) / step), 1)))
        step = _tick_time(t, ticks)
    return ticks


def _ticks_with_losses(t: Array, signals: Sequence[Array]) -> Array:
    """Return each sample's tick, with room left for lost messages."""
    from scipy.ndimage import minimum_filter1d

    seen = _ticks_by_motion(signals)
    seen[seen > 8] = 0  # Over so long the speed changes, and the stamps know better.
    ticks = np.append(0, np.cumsum(np.maximum(seen, 1)))
    step = _tick_time(t, ticks)
    # A delay that no later message makes up for is a loss.
    ahead = 2 * int(np.clip(_BLOCK_S / step / 2, 4, len(t))) + 1
    least = minimum_filter1d(t - step * ticks, ahead, mode="nearest", origin=-(ahead // 2))
    lost = np.where(seen == 0, np.floor(np.diff(least) / step + 0.25).clip(0), 0)
    # The last messages have no later ones, and a whole burst would be taken for lost.
    lost[-ahead:] *= lost[-ahead:] > ahead
    return np.asarray(ticks + np.append(0, np.cumsum(lost)))


def _clock_of(t: Array, ticks: Array) -> Array | None:
    """Return the times of these ticks, a line below the stamps with its slow drift, if any fit."""
    from scipy.interpolate import CubicSpline

    step = _tick_time(t, ticks)
    delay, count = t - step * ticks, int(len(t) / max(_BLOCK_S / step, 16))
    blocks = np.array_split(np.arange(len(t)), max(3, count))
    prompt = [block[delay[block].argmin()] for block in blocks]
    line = np.polynomial.Polynomial.fit(ticks[prompt], t[prompt], 1)
    steady, drift = line(ticks), t[prompt] - line(ticks[prompt])
    if count > 3 and np.abs(drift).max() > step / 2:
        centres = ticks[[block[len(block) // 2] for block in blocks]]
        steady += CubicSpline(centres, drift, bc_type="natural")(ticks)
    # No message arrives before it is sampled.
    if (np.diff(steady) <= 0).any() or (steady - t).max() > 4 * step:
        return None
    return np.asarray(steady + t[0] - steady[0])


def steady_stamps(t: Array, signals: Sequence[Array], rows: Array) -> Array | None:
    """Return the times at which the signals were sampled, or None if `t` is as good.

    `rows` numbers the samples as the file did, since one that was left out may have been a tick.
    """
    usual = (t[-1] - t[0]) / (len(t) - 1)
    t = t + 1e-6 * usual * np.append(0, np.cumsum(np.diff(t) == 0))
    if even_step(t) or np.median(np.diff(t[:: min(len(t) // 3, 240)])) < 1e-3 * usual:
        return None
    before = roughness(t, signals)
    # A cubic can pass through any two bursts, steeply, and only a line shows how wrong they are.
    bursts = roughness(t, signals, 2).mean() * (np.median(np.diff(t)) < usual / 4)
    # Wherever no message is lost, the clock is the count of samples.
    counted = np.sqrt(sum(np.diff(y, _ORDER) ** 2 for y in signals) / math.comb(2 * _ORDER, _ORDER))
    if not bursts and np.maximum(before - counted, 0).sum() < 0.1 * before.sum():
        return None
    guesses = [
        _ticks_with_losses(t, signals),
        np.abs(rows - rows[0]),
        np.arange(float(len(t))),
        _ticks_by_stamps(t),
    ]
    best, least = None, np.inf
    for k, ticks in enumerate(guesses):
        if any(np.array_equal(ticks, tried) for tried in guesses[:k]):
            continue
        if (steady := _clock_of(t, ticks)) is not None:
            after = roughness(steady, signals)
            smoother = after.mean() < 0.7 * before.mean() and after @ after < 1.05 * before @ before
            if bursts and not smoother:
                smoother = roughness(steady, signals, 2).mean() < 0.5 * bursts
            if smoother and after @ after < least:
                best, least = steady, 0.9 * float(after @ after)
    return best
