"""Measured efforts as equations in the unknowns z, for each joint:

    gain · measured = tau + J a + Fv v + (Fc + mu |tau|) sign(v) + offset + K q

tau is the rigid-body effort, J the rotor's inertia, mu the friction that grows with load, and K the
stiffness of cables and hoses. The equations are linear but for mu and the gain, and `linearised`
handles those two.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.fitting.unknowns import BODIES, Unknown, slices
from robot_dynamics.model.model import Model

_LIMIT_DISTANCE = 1e-3
_MIN_GAIN = 0.05


@dataclass(frozen=True, eq=False)
class Regression:
    """A z = measured - described, for each short span of time and each joint, indexed so."""

    joints: list[str]
    A: Array
    measured: Array
    described: Array
    """The effort by the robot's description, before any estimate."""
    rigid: Array
    """The same without friction."""
    direction: Array
    """The mean of sign(v)."""
    sticking: Array
    """The share of the span in which the joint was too slow to tell its friction's direction."""
    free: NDArray[np.bool_]
    """False for an equation to leave out, as where a stop bore some of the joint's load."""

    def rows(self, chosen: NDArray[np.bool_]) -> Regression:
        """Return the equations of some spans."""
        return Regression(self.joints, *(getattr(self, f.name)[chosen] for f in fields(self)[1:]))

    def columns(self, unknowns: Sequence[Unknown], kept: Sequence[Unknown]) -> Regression:
        """Return the equations with only the `kept` ones of their `unknowns`."""
        places = dict(zip(unknowns, slices(unknowns), strict=True))
        return replace(self, A=self.A[:, :, np.r_[tuple(places[unknown] for unknown in kept)]])

    def joined(self, other: Regression) -> Regression:
        """Return these equations and another log's, in the same unknowns."""
        pairs = ((getattr(self, f.name), getattr(other, f.name)) for f in fields(self)[1:])
        return Regression(self.joints, *map(np.concatenate, pairs))

    def linearised(self, unknowns: Sequence[Unknown], z: Array) -> Regression:
        """Return the equations about z. Their `measured` has the gains of z in it."""
        pairs = list(zip(unknowns, slices(unknowns), strict=True))
        if not any(unknown.kind in ("load_friction", "gain") for unknown in unknowns):
            return self
        A, measured, described = self.A.copy(), self.measured.copy(), self.described.copy()
        load = self.rigid + sum(A[:, :, at] @ z[at] for u, at in pairs if u.kind in BODIES)
        for unknown, at in pairs:
            if unknown.kind == "load_friction":
                k = self.joints.index(unknown.name)
                A[:, k, at.start] = np.abs(load[:, k]) * self.direction[:, k] * unknown.spread[0]
        predicted = described + A @ z
        for unknown, at in pairs:
            if unknown.kind == "gain":
                # The column is the prediction: with the measured effort there, its noise would
                # draw the gain to zero.
                k, gain = self.joints.index(unknown.name), max(unknown.at(z[at])[0], _MIN_GAIN)
                A[:, k, at.start] = -predicted[:, k] / gain * unknown.spread[0]
                described[:, k] += predicted[:, k] * (gain - 1) / gain
                measured[:, k] *= gain
        return replace(self, A=A, measured=measured, described=described)

    def rms(self, values: Array) -> Array:
        """Return each joint's RMS of values that are indexed as `measured`, where it is free."""
        counts = np.maximum(self.free.sum(axis=0), 1)
        return np.asarray(np.sqrt((values**2 * self.free).sum(axis=0) / counts))

    def residuals(self, unknowns: Sequence[Unknown], z: Array) -> Array:
        """Return the efforts that z leaves unexplained."""
        about = self.linearised(unknowns, z)
        return np.asarray(about.measured - about.described - about.A @ z)


def _sticking_speeds(model: Model) -> Array:
    return np.array(
        [0.002 if model.joint(n).kind == "prismatic" else 0.01 for n in model.joint_names]
    )


def sliding(model: Model, v: Array) -> Array:
    """Return sign(v), or zero where a measured speed is too low to trust its sign."""
    return np.asarray(np.sign(v) * (np.abs(v) > _sticking_speeds(model)))


def _means(values: NDArray[Any], span: int) -> Array:
    return np.asarray(values.reshape(-1, span, *values.shape[1:]).mean(axis=1))


def sensitivities(
    dynamics: Dynamics, unknowns: Sequence[Unknown], q: Array, v: Array, a: Array, span: int = 1
) -> Array:
    """Return d tau / d z at z = 0, indexed by state, joint and z, as means of `span` states."""
    places, kinds, slow = (
        slices(unknowns),
        {u.kind for u in unknowns},
        _sticking_speeds(dynamics.model),
    )
    A = np.zeros((len(q) // span, q.shape[1], places[-1].stop))
    Y = _means(dynamics.regressor(q, v, a), span) if kinds & set(BODIES) else A
    load = np.abs(dynamics.inverse_dynamics(q, v, a)) if "load_friction" in kinds else v
    for unknown, place in zip(unknowns, places, strict=True):
        k = unknown.index
        if unknown.kind in BODIES:
            A[:, :, place] = Y[:, :, 10 * k : 10 * k + 10] @ unknown.effect
        elif unknown.kind != "gain":
            # A motor turns at ratios · v, and by virtual work its effort acts through the same.
            ratios = unknown.effect[0] / unknown.spread[0]
            speed = v @ ratios
            direction = np.sign(speed) * (np.abs(speed) > slow[k])
            column = {
                "friction": direction,
                "damping": speed,
                "rotor_inertia": a @ ratios,
                "load_friction": load[:, k] * direction,
                "stiffness": q @ ratios,
                "offset": np.ones(len(v)),
            }[unknown.kind]
            A[:, :, place.start] = _means(column, span)[:, None] * unknown.effect[0]
    return A


def regression_at(
    dynamics: Dynamics,
    unknowns: Sequence[Unknown],
    joints: Sequence[str],
    q: Array,
    v: Array,
    a: Array,
    effort: Array,
    span: int = 1,
) -> Regression:
    """Return the equations of these joints, as means of `span` states in a row.

    The arrays have a column for each joint of the model. States left over at the end are dropped.
    """
    model, spans = dynamics.model, len(q) // span
    columns, blocks = [model.v_index(name) for name in joints], []
    # The regressor is large, so only about a million of its numbers exist at a time.
    count = min(spans, len(q) * model.nv**2 // 10**5 + 1)
    for block in np.array_split(np.arange(spans), count):
        rows = slice(block[0] * span, (block[-1] + 1) * span)
        states = q[rows], v[rows], a[rows]
        direction, rigid = sliding(model, v[rows]), dynamics.inverse_dynamics(*states)
        described = rigid + model.damping * v[rows] + model.friction * direction
        stopped = (
            np.minimum(q[rows] - model.lower_limits, model.upper_limits - q[rows]) < _LIMIT_DISTANCE
        )
        signals = (effort[rows], described, rigid, direction, direction == 0, stopped)
        A = sensitivities(dynamics, unknowns, *states, span)
        blocks.append([A, *(_means(signal, span) for signal in signals)])
    A, measured, described, rigid, direction, sticking, stops = (
        np.concatenate(parts)[:, columns] for parts in zip(*blocks, strict=True)
    )
    return Regression(list(joints), A, measured, described, rigid, direction, sticking, stops == 0)
