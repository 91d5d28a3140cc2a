"""One pass over a motion, which sums up its efforts as it computes them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from robot_dynamics.analysis.budget.loads import time_shares
from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import Kernel
from robot_dynamics.compiler.parallel import map_on_cores
from robot_dynamics.compiler.scalar import maximum
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.efforts import TERMS, TOTAL, traceable_terms
from robot_dynamics.trajectory.sampled import SampledTrajectory

_ROWS, _STEPS = 520, 32
"""A block's samples, side by side and in turn. A power of two of rows would crowd the cache."""
_PEAKS, _MEANS = len(TERMS) + 2, len(TERMS) + 1


@dataclass(frozen=True)
class Sweep:
    """Each array's last axis is the joint."""

    total: Array
    peaks: Array
    """Of each of TERMS, and then of the power that drives and of the power that brakes."""
    rms: Array
    mean_power: Array


@lru_cache(maxsize=8)
def _kernel(model: Model) -> Kernel:
    terms_of, n = traceable_terms(model), model.nv

    def add(peaks: Any, means: Any, q: Any, v: Any, a: Any, share: Any) -> tuple[Any, Any, Any]:
        terms = terms_of(q, v, a)
        efforts = [effort for term in terms for effort in term]
        powers = [effort * speed for effort, speed in zip(terms[TOTAL], v, strict=True)]
        sizes = [*map(abs, efforts), *powers, *(-power for power in powers)]
        loads = [*(x * x for x in efforts), *(maximum(power, 0.0) for power in powers)]
        return (
            [maximum(*pair) for pair in zip(peaks, sizes, strict=True)],
            [mean + share[0] * load for mean, load in zip(means, loads, strict=True)],
            terms[TOTAL],
        )

    sizes = {"peaks": _PEAKS * n, "means": _MEANS * n, "q": model.nq, "v": n, "a": n, "share": 1}
    return Kernel(add, sizes)


def sweep(model: Model, motion: SampledTrajectory) -> Sweep:
    """Return the total efforts of a motion, and the peaks and means of their terms."""
    kernel, count, n = _kernel(model), len(motion.time), model.nv
    total, shares = np.empty((n, count)).T, time_shares(motion.time)[:, None]

    def sum_up(block: tuple[int, int, int]) -> tuple[Array, Array]:
        start, rows, steps = block
        *given, out = (
            x[start : start + rows * steps].reshape(steps, rows, -1).swapaxes(0, 1)
            for x in (motion.position, motion.velocity, motion.acceleration, shares, total)
        )
        peaks, means = np.empty((_PEAKS * n, rows)), np.empty((_MEANS * n, rows))
        zeros = [np.zeros(len(peaks)), np.zeros(len(means))]
        kernel.run_into([peaks.T, means.T, out], [*zeros, *given], steps)
        return peaks.max(axis=1), means.sum(axis=1)

    whole = (count - 1) // _ROWS * _ROWS
    last = sum_up((whole, count - whole, 1))  # This compiles, before threads could each do so.
    starts = range(0, whole, _ROWS * _STEPS)
    blocks = [(start, _ROWS, min(_STEPS, (whole - start) // _ROWS)) for start in starts]
    peaks, means = zip(last, *map_on_cores(sum_up, blocks), strict=True)
    mean = np.sum(means, axis=0).reshape(_MEANS, n)
    if not np.isfinite(mean).all():
        raise InputError(f"{motion.source}: the efforts overflow. Check its values and units.")
    return Sweep(total, np.max(peaks, axis=0).reshape(_PEAKS, n), np.sqrt(mean[:-1]), mean[-1])
