"""One pass over a motion, which sums up its efforts as it computes them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from operator import neg
from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.analysis.budget.loads import peak, time_shares
from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import Kernel
from robot_dynamics.compiler.parallel import map_on_cores
from robot_dynamics.compiler.scalar import maximum
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model, carrying
from robot_dynamics.trajectory.cycles.cycle import phases
from robot_dynamics.trajectory.efforts import TERMS, TOTAL, traceable_terms
from robot_dynamics.trajectory.sampled import SampledTrajectory

_ROWS, _STEPS = 520, 32
"""A block's samples, side by side and in turn. A power of two of rows would crowd the cache."""
_PEAKS = (*TERMS, "speed", "driving power", "braking power", "position", "negated position")
_MEANS = (*TERMS, "driving power")


class _Block(NamedTuple):
    kernel: Kernel
    start: int
    rows: int
    steps: int


@dataclass(frozen=True)
class Sweep:
    """The total efforts by sample and joint, and figures by their name and joint."""

    total: Array
    peaks: dict[str, Array]
    peak_times: dict[str, Array]
    """When the "total" and the "speed" first reach their peaks."""
    rms: dict[str, Array]
    mean_power: Array


@lru_cache(maxsize=8)
def _kernel(model: Model) -> Kernel:
    terms_of, n = traceable_terms(model), model.nv

    def add(peaks: Any, means: Any, q: Any, v: Any, a: Any, share: Any) -> tuple[Any, Any, Any]:
        terms = terms_of(q, v, a)
        efforts = [effort for term in terms for effort in term]
        powers = [effort * speed for effort, speed in zip(terms[TOTAL], v, strict=True)]
        sizes = [*map(abs, [*efforts, *v]), *powers, *map(neg, powers), *q, *map(neg, q)]
        loads = [*(x * x for x in efforts), *(maximum(power, 0.0) for power in powers)]
        return (
            [maximum(*pair) for pair in zip(peaks, sizes, strict=True)],
            [mean + share[0] * load for mean, load in zip(means, loads, strict=True)],
            terms[TOTAL],
        )

    sums = {"peaks": len(_PEAKS) * n, "means": len(_MEANS) * n}
    return Kernel(add, {**sums, "q": n, "v": n, "a": n, "share": 1})


def _blocks(kernel: Kernel, samples: slice) -> list[_Block]:
    """Return blocks that cover these samples. The last is one step of those that are left."""
    whole = samples.start + (samples.stop - samples.start - 1) // _ROWS * _ROWS
    starts = range(samples.start, whole, _ROWS * _STEPS)
    full = [_Block(kernel, start, _ROWS, min(_STEPS, (whole - start) // _ROWS)) for start in starts]
    return [*full, _Block(kernel, whole, samples.stop - whole, 1)]


def sweep(model: Model, motion: SampledTrajectory) -> Sweep:
    """Return the total efforts of a motion, and the peaks and means of their terms."""
    n = model.nv
    total, shares = np.empty((n, len(motion.time))).T, time_shares(motion.time)[:, None]

    def sum_up(block: _Block) -> tuple[Array, Array]:
        kernel, start, rows, steps = block
        *given, out = (
            x[start : start + rows * steps].reshape(steps, rows, -1).swapaxes(0, 1)
            for x in (motion.position, motion.velocity, motion.acceleration, shares, total)
        )
        peaks, means = np.empty((len(_PEAKS) * n, rows)), np.empty((len(_MEANS) * n, rows))
        before = [np.full(len(peaks), -np.inf), np.zeros(len(means))]
        kernel.run_into([peaks.T, means.T, out], [*before, *given], steps)
        return peaks.max(axis=1).reshape(-1, n), means.sum(axis=1).reshape(-1, n)

    edges, sums = [], []
    for rows, payload in phases(motion):
        *blocks, last = _blocks(_kernel(carrying(model, payload)), rows)
        tail = sum_up(last)  # This compiles, before threads could each do so.
        sums += [*map_on_cores(sum_up, blocks), tail]
        edges += [block.start for block in (*blocks, last)]
    edges.append(len(motion.time))
    peaks, means = map(np.array, zip(*sums, strict=True))
    *squares, power = mean = means.sum(axis=0)
    if not np.isfinite(mean).all():
        raise InputError(f"{motion.source}: the efforts overflow. Check its values and units.")

    def when(name: str, values: Array) -> Array:
        own = [slice(*edges[k : k + 2]) for k in peaks[:, _PEAKS.index(name)].argmax(axis=0)]
        return np.array([peak(values[part, j], motion.time[part])[1] for j, part in enumerate(own)])

    return Sweep(
        total,
        dict(zip(_PEAKS, peaks.max(axis=0), strict=True)),
        {"total": when("total", total), "speed": when("speed", motion.velocity)},
        dict(zip(TERMS, np.sqrt(squares), strict=True)),
        power,
    )
