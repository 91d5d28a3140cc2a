"""Weighted least squares, near the description and inside what is physically possible:

minimise |W (A z - (measured - described))|² + |z|²,  with each base + z · basis ⪰ 0
"""

from __future__ import annotations

from collections.abc import Generator, Sequence

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.fitting.regression import Regression
from robot_dynamics.fitting.unknowns import Unknown, slices, values_of

_MIN_BARRIER_WEIGHT = 1e-9
_REWEIGHTINGS = 5
_HUBER_SIGMAS = 2.5
_NORMAL_85 = 1.44
"""Standard deviations, within which 85% of normal noise lies."""
_MIN_RELATIVE_NOISE = 1e-4
"""No effort is trusted beyond this share of its size, however clean the log."""


def consistent_minimum(H: Array, g: Array, unknowns: Sequence[Unknown]) -> Array:
    """Return the z that minimises zᵀ H z / 2 - gᵀ z with every unknown physically possible."""
    steps = steps_to_minimum(H, g, unknowns)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return np.asarray(end.value)


def steps_to_minimum(
    H: Array, g: Array, unknowns: Sequence[Unknown]
) -> Generator[None, None, Array]:
    """Find `consistent_minimum`, yielding before each step so that a control loop can go on.

    The problem is convex. This follows the central path of the log-det barrier with damped Newton
    steps, which never leave the feasible set (Boyd and Vandenberghe, chapter 11).
    """
    free, places = np.linalg.solve(H, g), slices(unknowns)
    z, inside = np.zeros(len(g)), True
    groups = []
    for size in {len(unknown.base) for unknown in unknowns}:
        members = [k for k, unknown in enumerate(unknowns) if len(unknown.base) == size]
        index = np.array([np.r_[places[k]] for k in members])
        base, basis = np.array([unknowns[k].base for k in members]), unknowns[members[0]].basis
        groups.append((index, base, basis))
        inside &= np.linalg.eigvalsh(base + np.tensordot(free[index], basis, 1)).min() > 0
        lift = 0.1 - np.minimum(np.linalg.eigvalsh(base)[:, :1], 0)
        z[index] = lift * np.trace(basis, axis1=1, axis2=2)
    if inside:
        return np.asarray(free)
    weight = max(float((z - free) @ H @ (z - free)) / len(z), 1.0)
    while weight > _MIN_BARRIER_WEIGHT:
        for _ in range(100):
            yield
            gradient, hessian = H @ (z - free), H.copy()
            for index, base, basis in groups:
                K = base + np.tensordot(z[index], basis, 1)
                if np.linalg.eigvalsh(K).min() < 1e-9:
                    return z  # At the boundary, as nearly as rounding allows.
                B = np.linalg.inv(K)[:, None] @ basis
                gradient[index] -= weight * np.einsum("kpii->kp", B)
                hessian[index[:, :, None], index[:, None]] += weight * np.einsum(
                    "kpij,kqji->kpq", B, B
                )
            step = np.linalg.solve(hessian, gradient)
            decrement = (max(float(step @ gradient), 0.0) / weight) ** 0.5
            z = z - step / (1 + decrement)
            if decrement < 0.1:
                break
        weight /= 5
    return z


def _weights(equations: Regression, residuals: Array, coulomb: Array) -> Array:
    """Return one over each equation's standard error, as the last fit's residuals show it."""
    weights = np.zeros(residuals.shape)
    floor = _MIN_RELATIVE_NOISE * (
        equations.measured.std(axis=0) + np.abs(equations.measured).mean() / 10
    )
    for k, free in enumerate(equations.free.T):
        sticking = equations.sticking[:, k]
        moving = free & (sticking == 0)
        if not len(own := residuals[moving if moving.sum() > 20 else free, k]):
            continue
        noise = max(np.percentile(np.abs(own), 85) / _NORMAL_85, floor[k])
        # Static friction can be anything up to Fc, either way.
        errors = np.hypot(noise, 2 * coulomb[k] * np.sqrt(sticking))
        # Huber's rule: a bump or a glitch counts for less.
        errors *= np.sqrt(np.maximum(np.abs(residuals[:, k]) / (_HUBER_SIGMAS * errors), 1))
        # Errors that persist from span to span are worth fewer independent equations.
        autocorrelation = np.clip(
            own[1:] @ own[:-1] / (own @ own + len(own) * floor[k] ** 2), 0, 0.9
        )
        weights[:, k] = free / errors * np.sqrt((1 - autocorrelation) / (1 + autocorrelation))
    return weights


def reweighted(equations: Regression, unknowns: Sequence[Unknown]) -> tuple[Regression, Array]:
    """Return the equations about their unbounded solution, and the weight that each deserves."""
    z: Array = np.zeros(equations.A.shape[2])
    coulomb = np.zeros(len(equations.joints))
    for _ in range(_REWEIGHTINGS):
        about = equations.linearised(unknowns, z)
        weights = _weights(about, about.measured - about.described - about.A @ z, coulomb)
        H, g = normal_equations(about, weights)
        z = np.asarray(np.linalg.solve(H + np.eye(len(g)), g), dtype=float)
        for (kind, name), value in values_of(unknowns, z).items():
            if kind == "friction" and name in equations.joints:
                coulomb[equations.joints.index(name)] = value[0]
    return about, weights


def normal_equations(equations: Regression, weights: Array) -> tuple[Array, Array]:
    """Return Aᵀ W² A and Aᵀ W² (measured - described). The priors add the identity to the first."""
    A = (equations.A * weights[:, :, None]).reshape(-1, equations.A.shape[2])
    return A.T @ A, A.T @ ((equations.measured - equations.described) * weights).ravel()


def fit(equations: Regression, unknowns: Sequence[Unknown]) -> tuple[Array, Array]:
    """Return the most likely z, and the information matrix, whose inverse is its covariance."""
    H, g = normal_equations(*reweighted(equations, unknowns))
    H += np.eye(len(g))
    return consistent_minimum(H, g, unknowns), H
