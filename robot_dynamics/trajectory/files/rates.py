"""Whether a file's velocities are the rates of its positions, and its accelerations of those.

Over each short window, Δy = ∫ ẏ dt must hold but for noise. A rate behind a filter of lag T gives
Δy = ∫ ẏ dt + T Δẏ instead, which tells it from one that is wrong.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.trajectory.files.log import Channel, Log
from robot_dynamics.trajectory.smoothing.clock import gaps_in

_WINDOW_S = 0.04
"""Seconds over which the two are compared, so that noise counts for little."""
_MAX_STEP_S = 0.25
"""Seconds between samples. Waypoints further apart may have any velocities."""
_FILTER_SETTLING_S = 0.4
_NEGLIGIBLE = {"velocity": 0.01, "acceleration": 0.1}
_MAX_MISMATCH, _MAX_FILTERED_MISMATCH = 0.04, 0.1
"""Shares of the motion that the rate may leave unexplained: as it is, and allowing for a filter."""


@dataclass(frozen=True)
class Comparison:
    """A signal's change over each window, and the integral of its stated rate."""

    edges: Array
    change: Array
    expected: Array
    rate_change: Array
    noise: float
    coarseness: Array
    """How far the integral may be off, since the rate is known only at the samples."""

    def scaled(self, size: float) -> Comparison:
        """Return the comparison for the rate times `size`."""
        parts = {
            name: getattr(self, name) * size for name in ("expected", "rate_change", "coarseness")
        }
        return replace(self, **parts)

    def excess(self, missed: Array, negligible: float = 0.0) -> Array:
        """Return how much of a miss noise and coarse sampling do not explain."""
        allowed = self.noise + self.coarseness + negligible * np.diff(self.edges)
        return np.asarray(np.maximum(np.abs(missed) - allowed, 0))

    def share(self, excess: Array) -> float:
        """Return an excess as a share of the whole motion."""
        whole = max(np.linalg.norm(self.change), np.linalg.norm(self.expected))
        return float(np.linalg.norm(excess) / whole) if whole else 0.0

    @property
    def factor(self) -> float | None:
        """What the rate must be multiplied by to fit, if one number does it."""
        overlap, size = float(self.change @ self.expected), float(self.expected @ self.expected)
        agrees = overlap**2 > 0.8 * (self.change @ self.change) * size
        return overlap / size if agrees and len(self.change) >= 7 else None


def compare(t: Array, values: Array, rate: Array, steepest: float = 0.0) -> Comparison:
    """Return the comparison of a signal and its stated rate, over three samples or more.

    `steepest` is the most that the rate is said to change in a second.
    """
    steps = np.diff(t)
    stride = max(1, int(min(_WINDOW_S / np.median(steps[:: len(t) // 999 + 1]), len(t) / 10)))

    def summed(parts: Array) -> Array:
        return np.diff(np.append(0, np.cumsum(parts))[::stride])

    swings = np.pad(np.abs(np.diff(rate)), 1, mode="edge")
    swings = np.maximum(swings[1:-1], np.minimum(swings[:-2], swings[2:]))
    if stride == 1:
        # Between coarse samples, a plan's rate may swing as far as it ever does, and back.
        swings = np.maximum(swings.max(), 2 * steepest * steps)
    # White noise of 1 has third differences of √20. Waypoints have large ones with no noise.
    rough = np.abs(np.diff(values, 3)) if stride > 1 else np.zeros(1)
    noise = np.percentile(rough[:: len(rough) // 9999 + 1], 95) if len(rough) else 0.0
    # Nothing is known of the motion within a gap.
    unknown = summed(gaps_in(t).astype(float)) > 0
    return Comparison(
        t[::stride],
        np.where(unknown, 0, np.diff(values[::stride])),
        np.where(unknown, 0, summed(steps * (rate[1:] + rate[:-1]) / 2)),
        np.where(unknown, 0, np.diff(rate[::stride])),
        float(noise) / 2,
        summed(steps * swings / 2),
    )


def _starts_late(t: Array, position: Array, velocity: Array) -> bool:
    """Return whether a velocity rises from near zero, though its joint is already under way."""
    first = slice(max(8, int(np.searchsorted(t, t[0] + _WINDOW_S))))
    span = np.ptp(t[first])
    cubic, doubt = np.polyfit((t[first] - t[0]) / span, position[first] - position[0], 3, cov=True)
    speed, noise = cubic[2] / span, np.sqrt(doubt[2, 2]) / span
    short = abs(speed) - max(velocity[0] * np.sign(speed), 0)
    rises = (velocity[first][-1] - velocity[0]) * np.sign(speed) > short / 4
    return bool(rises and short > abs(speed) / 4 + 6 * noise + 2 * _NEGLIGIBLE["velocity"])


def _flaw(log: Log, name: str, signal: Channel, quantity: str) -> tuple[bool, str] | None:
    """Return whether a rate contradicts its signal or is only filtered, and how. None: it fits."""
    rate, acceleration = log.channels[name, quantity], log.channels.get((name, "acceleration"))
    largest = float(np.abs(acceleration.values).max()) if acceleration else 0.0
    # An acceleration can reverse at once.
    steepest = largest if quantity == "velocity" else largest * len(log.time) / np.ptp(log.time)
    found = compare(log.time, signal.values, rate.values, steepest)
    window = (found.edges[-1] - found.edges[0]) / len(found.change)
    # Either column may have been through a filter, which takes a moment to settle.
    ends = int(min(_FILTER_SETTLING_S / window, len(found.change) / 20))

    def fits(missed: Array, most: float) -> bool:
        excess = found.excess(missed, _NEGLIGIBLE[quantity])[ends : len(missed) - ends]
        if quantity == "acceleration":  # It may leap and return between two samples.
            excess = np.sort(excess)[
                : max(1, len(excess) - 2 - np.count_nonzero(found.change) // 10)
            ]
            return found.share(excess) <= 2 * most
        # In a long log, a stretch that is plainly wrong is a small share of the whole.
        span = int(np.clip(0.5 / window, 1, len(excess)))
        wrong = np.convolve(excess > 0.3 * np.abs(found.change).max(), np.ones(span), "valid")
        return found.share(excess) <= most and wrong.max() < max(0.8 * span, 3)

    missed = found.change - found.expected
    if not rate.values.any() and np.ptp(signal.values) > _NEGLIGIBLE[quantity] + 4 * found.noise:
        return True, f"is all zero while {signal.label} changes"
    if fits(missed, _MAX_MISMATCH):
        # The settling would pass for a huge acceleration.
        recorded = log.is_recording and not acceleration
        if recorded and _starts_late(log.time, signal.values, rate.values):
            return False, f"starts too slow at {log.place(0)}, as behind a filter that settles"
        return None
    terms = np.column_stack([found.rate_change, np.gradient(found.rate_change)])
    weights = np.linalg.lstsq(terms, missed, rcond=None)[0]
    if abs(weights[0]) < 1 and fits(missed - terms @ weights, _MAX_FILTERED_MISMATCH):
        return False, "lags or is filtered" + f", by about {weights[0]:.2g} s" * int(
            weights[0] > 0.005
        )
    worst = log.place(np.searchsorted(log.time, found.edges[np.abs(missed).argmax()]))
    return True, f"contradicts {signal.label}, most of all at {worst}"


def drop_unfit_rates(log: Log) -> None:
    """Drop each velocity and acceleration that does not fit, with a warning."""
    if len(log.time) < 5 or np.median(np.diff(log.time)) > _MAX_STEP_S:
        return
    flaws: dict[bool, list[tuple[str, str]]] = {False: [], True: []}
    for name in log.positions:
        signal = log.channels[name, "position"]
        for quantity in ("velocity", "acceleration"):
            rate = log.channels.get((name, quantity))
            if rate and (flaw := _flaw(log, name, signal, quantity)):
                flaws[flaw[0]].append((name, f"{rate.label.removeprefix('the ')} {flaw[1]}"))
                log.channels.pop((name, "acceleration"), None)
                log.channels.pop((name, quantity), None)
                break
            if (name, "acceleration") in log.channels and quantity == "velocity":
                slope = np.gradient(signal.values, log.time)
                signal = rate or Channel(slope, f"the rate of {signal.label}")
    for contradicts, found in flaws.items():
        if not found:
            continue
        others = ", ".join(name for name, _ in found[1:])
        text = f"The file's {found[0][1]}{f'; likewise for {others}' * bool(others)}. "
        text += "Estimates from the motion itself are used instead."
        if contradicts:
            text += " Correct the file, or pass --estimate to work from positions alone."
            log.contradictions.append(text)
        log.warn(text)
