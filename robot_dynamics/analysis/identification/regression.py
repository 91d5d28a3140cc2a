"""A log as linear equations in the unknowns: A z = the effort that the description misses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.analysis.identification.unknowns import Unknown, slices
from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.sampled import SampledTrajectory

_SPAN = 0.02
"""Seconds over which both sides are averaged, which keeps noise in a from biasing the inertias."""
_MOST_SPANS = 10_000
_LEAST_SPANS = 24
_AT_STOP = 1e-3


@dataclass(frozen=True, eq=False)
class Regression:
    """One equation for each short span of time and each measured joint, indexed so."""

    joints: list[str]
    A: Array
    measured: Array
    described: Array
    """The effort by the robot's description, before any estimate."""
    sticking: Array
    """The share of the span in which the joint was too slow to tell its friction's direction."""
    free: NDArray[np.bool_]
    """False where the joint was at a stop, which then bore some of its load."""

    def rows(self, chosen: NDArray[np.bool_]) -> Regression:
        """Return the equations of some spans."""
        arrays = (self.A, self.measured, self.described, self.sticking, self.free)
        return Regression(self.joints, *(array[chosen] for array in arrays))  # type: ignore[arg-type]


def sliding(model: Model, v: Array) -> Array:
    """Return sign(v), or zero where a measured speed is too low to trust its sign."""
    slow = [0.002 if model.joint(name).kind == "prismatic" else 0.01 for name in model.joint_names]
    return np.asarray(np.sign(v) * (np.abs(v) > slow))


def sensitivities(
    dynamics: Dynamics, unknowns: Sequence[Unknown], q: Array, v: Array, a: Array, span: int = 1
) -> Array:
    """Return d tau / d z, indexed by state, joint and z, and averaged over each `span` states."""
    places = slices(unknowns)
    A = np.zeros((len(q) // span, q.shape[1], places[-1].stop))
    inertial = any(unknown.kind in ("payload", "link") for unknown in unknowns)
    Y = _means(dynamics.regressor(q, v, a), span) if inertial else A
    terms = {"friction": sliding(dynamics.model, v), "damping": v, "rotor_inertia": a}
    terms = {kind: _means(values, span) for kind, values in terms.items()}
    for unknown, place in zip(unknowns, places, strict=True):
        k = unknown.index
        if unknown.kind in terms:
            A[:, k, place] = terms[unknown.kind][:, k, None] * unknown.effect[0]
        else:
            A[:, :, place] = Y[:, :, 10 * k : 10 * k + 10] @ unknown.effect
    return A


def _means(values: NDArray[Any], span: int) -> Array:
    return np.asarray(values.reshape(-1, span, *values.shape[1:]).mean(axis=1))


def _samples(log: SampledTrajectory) -> NDArray[np.intp]:
    """Return the samples of each span, but for the two ends, where estimates of a are poor."""
    count = len(log.time)
    edge = int(min(np.searchsorted(log.time, log.time[0] + 0.1), count // 50))
    span = max(1, round(_SPAN * (count - 1) / log.duration)) if count > 1 else 1
    starts = np.arange(edge, count - edge - span + 1, span)
    if len(starts) < _LEAST_SPANS:
        raise InputError(
            f"{log.source} is too short: {count} samples over {log.duration:.3g} s. "
            "Log some seconds of motion, as `identify --excite` designs."
        )
    return starts[:: len(starts) // _MOST_SPANS + 1, None] + np.arange(span)


def regression_of(
    dynamics: Dynamics, unknowns: Sequence[Unknown], log: SampledTrajectory, joints: list[str]
) -> Regression:
    """Return the equations of these joints, all of which have efforts in the log."""
    assert log.effort is not None
    model, samples = dynamics.model, _samples(log)
    columns, span = [model.v_index(name) for name in joints], samples.shape[1]
    blocks = []
    # The regressor is large, so only about a million of its numbers exist at a time.
    for block in np.array_split(
        samples, min(len(samples), samples.size * model.nv**2 // 10**5 + 1)
    ):
        rows = block.ravel()
        q, v, a = log.position[rows], log.velocity[rows], log.acceleration[rows]
        direction = sliding(model, v)
        described = (
            dynamics.inverse_dynamics(q, v, a) + model.damping * v + model.friction * direction
        )
        stopped = np.minimum(q - model.lower_limits, model.upper_limits - q) < _AT_STOP
        means = [_means(x, span) for x in (log.effort[rows], described, direction == 0, stopped)]
        blocks.append([sensitivities(dynamics, unknowns, q, v, a, span), *means])
    A, measured, described, sticking, stops = (
        np.concatenate(parts)[:, columns] for parts in zip(*blocks, strict=True)
    )
    return Regression(joints, A, measured, described, sticking, stops == 0)
