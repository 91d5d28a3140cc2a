"""Derivatives of a sampled signal from quintics fitted over a given number of samples."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robot_dynamics.arrays import Array

if TYPE_CHECKING:
    from scipy.interpolate import BSpline

DEGREE = 5
Orders = tuple[int, ...]


def _powers(x: Array, order: int, degree: int) -> Array:
    """Return the derivative of that order of 1, x, x², ... at each x."""
    exponents = np.arange(degree + 1)
    factors = np.array([math.perm(k, order) for k in range(degree + 1)])
    powers = np.vander(x, degree + 1, increasing=True)
    return np.asarray(factors * powers[:, np.maximum(exponents - order, 0)])


@lru_cache(maxsize=64)
def _fit(half: int, tapered: bool) -> tuple[Array, Array]:
    """Return 2 half + 1 points on [-1, 1], and the map from values there to coefficients."""
    x = np.linspace(-1, 1, 2 * half + 1)
    # A taper keeps high-frequency noise from leaking in through the window's edges.
    root = np.cos(x * np.pi / 2 * half / (half + 1)) if tapered else np.ones_like(x)
    return x, np.linalg.pinv(root[:, None] * _powers(x, 0, DEGREE)) * root


@lru_cache(maxsize=64)
def _ends(half: int, order: int) -> tuple[Array, Array]:
    """Return the maps from coefficients to derivatives over a window, and from values to those.

    The ends have data on one side only. An untapered fit holds their noise down.
    """
    x, fit = _fit(half, False)
    return _powers(x, order, DEGREE), fit


def even_derivatives(
    step: float, y: Array, half: int, orders: Orders, out: Sequence[Array]
) -> None:
    """Write derivatives of evenly spaced samples, by a weighted Savitzky-Golay filter.

    At each sample, c minimises Σ w_k (Σ c_n x_kⁿ - y_k)² over its window, with x from -1 to 1 and
    w = cos²(π x / 2), nearly. The derivative of order n is n! c_n / (half · step)ⁿ.
    """
    for row, order in zip(out, orders, strict=True):
        weights = math.factorial(order) * _fit(half, True)[1][order] / (half * step) ** order
        row[half:-half] = np.correlate(y, weights)
        ends, fit = _ends(half, order)
        row[:half] = ends[:half] @ (fit @ y[: len(ends)]) / (half * step) ** order
        row[-half:] = ends[-half:] @ (fit @ y[-len(ends) :]) / (half * step) ** order


def spline_fitter(x: Array, edges: Array, degree: int) -> Callable[[Array], BSpline]:
    """Return what gives the spline with these edges that is nearest to any y: BᵀB c = Bᵀ y.

    SciPy's make_lsq_spline does the same, but takes many seconds for thousands of edges.
    """
    from scipy.interpolate import BSpline
    from scipy.linalg import solveh_banded

    knots = np.concatenate([edges[:1].repeat(degree), edges, edges[-1:].repeat(degree)])
    try:
        basis = BSpline.design_matrix(x, knots, degree, extrapolate=True)  # Skips a slow check.
    except TypeError:  # SciPy 1.8
        basis = BSpline.design_matrix(x, knots, degree)
    values, first = basis.data.reshape(len(x), -1).T.copy(), basis.indices[:: degree + 1]
    starts = np.append(0, np.flatnonzero(np.diff(first)) + 1)
    bands = np.zeros((degree + 1, basis.shape[1]))
    for j in range(degree + 1):
        for i in range(j + 1):
            sums = np.add.reduceat(values[i] * values[j], starts)
            bands[degree + i - j, first[starts] + j] += sums
    bands[-1] *= 1 + 1e-14
    return lambda y: BSpline(knots, solveh_banded(bands, basis.T @ (y - y[0])) + y[0], degree)


def difference_weights(t: Array, order: int) -> Array:
    """Return the divided difference of that order over each run of samples, scaled to norm 1.

    The weights w[j, i] ∝ 1 / Π (t[i + j] - t[i + k]), over k ≠ j, cancel every polynomial of lower
    degree and keep the size of white noise. Their shape is (order + 1, len(t) - order).
    """
    times = sliding_window_view(t, len(t) - order)
    span, weights = times[-1] - times[0], np.ones(times.shape)
    for j in range(order + 1):
        for k in range(j):
            gap = (times[j] - times[k]) / span
            weights[j] /= gap
            weights[k] /= -gap
    return np.asarray(weights / np.linalg.norm(weights, axis=0))


def short_derivative(t: Array, y: Array, order: int) -> Array:
    """Return a derivative of the one polynomial through a handful of samples."""
    degree, span = len(t) - 1, t[-1] - t[0]
    x = (t - t[0]) / span
    coefficients = np.linalg.lstsq(_powers(x, 0, degree), y - y[0], rcond=None)[0]
    return np.asarray(_powers(x, order, degree) @ coefficients / span**order)
