"""Derivatives of a sampled signal from quintics fitted over a given number of samples."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robot_dynamics.arrays import Array

DEGREE = 5
_BLOCK = 32
_CHUNK = 1024 * _BLOCK


def _powers(x: Array, order: int, degree: int) -> Array:
    """Return the derivative of that order of 1, x, x², ... at each x."""
    exponents = np.arange(degree + 1)
    factors = np.array([math.perm(k, order) for k in range(degree + 1)])
    return np.asarray(factors * x[:, None] ** np.maximum(exponents - order, 0))


@lru_cache(maxsize=64)
def _fit(half: int, tapered: bool) -> tuple[Array, Array]:
    """Return 2 half + 1 points on [-1, 1], and the map from values there to coefficients."""
    x = np.linspace(-1, 1, 2 * half + 1)
    # A taper keeps high-frequency noise from leaking in through the window's edges.
    root = np.cos(x * np.pi / 2 * half / (half + 1)) if tapered else np.ones_like(x)
    return x, np.linalg.pinv(root[:, None] * _powers(x, 0, DEGREE)) * root


def _correlate(y: Array, kernel: Array, out: Array) -> None:
    """Write np.correlate(y, kernel) to `out`, as matrix products: several times faster."""
    width = len(kernel)
    whole = len(out) // _BLOCK * _BLOCK
    if whole:
        band = np.zeros((_BLOCK + width - 1, _BLOCK))
        for k in range(_BLOCK):
            band[k : k + width, k] = kernel
        windows = sliding_window_view(y, len(band))
        for start in range(0, whole, _CHUNK):
            stop = min(start + _CHUNK, whole)
            out[start:stop] = (windows[start:stop:_BLOCK].copy() @ band).ravel()
    if whole < len(out):
        out[whole:] = np.correlate(y[whole:], kernel)


def even_derivative(step: float, y: Array, half: int, order: int) -> Array:
    """Return a derivative of evenly spaced samples, by a weighted Savitzky-Golay filter."""
    out = np.empty(len(y))
    y = y - y[0]
    _, fit = _fit(half, True)
    kernel = math.factorial(order) * fit[order] / (half * step) ** order
    _correlate(y, kernel, out[half:-half])
    # The ends have data on one side only. An untapered fit holds their noise down.
    x, fit = _fit(half, False)
    ends = _powers(x, order, DEGREE) / (half * step) ** order
    out[:half] = ends[:half] @ (fit @ y[: len(x)])
    out[-half:] = ends[-half:] @ (fit @ y[-len(x) :])
    return out


def uneven_derivatives(t: Array, y: Array, half: int, orders: tuple[int, ...]) -> list[Array]:
    """Return derivatives of samples at any times, from a least-squares spline.

    Knots are spaced by a count of samples, not by time, so that gaps leave no piece undetermined.
    Two thirds of `half` smooths about as much as the even filter does.
    """
    from scipy.interpolate import BSpline
    from scipy.linalg import solveh_banded

    pieces = max(1, min(3 * len(t) // (2 * half), len(t) // 2 - DEGREE))
    inner = t[np.linspace(0, len(t) - 1, pieces + 1).round().astype(int)]
    if pieces > 3:
        inner = np.delete(inner, [1, -2])  # Longer end pieces, for data on one side only.
    knots = np.concatenate([[t[0]] * DEGREE, inner, [t[-1]] * DEGREE])
    basis = BSpline.design_matrix(t, knots, DEGREE)
    normal = basis.T @ basis
    bands = np.array([np.pad(normal.diagonal(k), (k, 0)) for k in range(DEGREE, -1, -1)])
    bands[-1] *= 1 + 1e-14
    spline = BSpline(knots, solveh_banded(bands, basis.T @ (y - y[0])), DEGREE)
    return [spline.derivative(order)(t) for order in orders]


def short_derivative(t: Array, y: Array, order: int) -> Array:
    """Return a derivative of the one polynomial through a handful of samples."""
    degree, span = len(t) - 1, t[-1] - t[0]
    x = (t - t[0]) / span
    coefficients = np.linalg.lstsq(_powers(x, 0, degree), y - y[0], rcond=None)[0]
    return np.asarray(_powers(x, order, degree) @ coefficients / span**order)
