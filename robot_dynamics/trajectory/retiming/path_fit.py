"""A smooth path that stays close to the straight lines between some waypoints.

Those lines are what a planner checked for collisions. A spline through the waypoints could swing
wide of them, and one through a recording would follow its noise.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.interpolate import BSpline

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.smoothing.smoothers import spline_fitter

_DEGREE = 3
_MAX_PIECES = 5000
_MIN_DENSE_WAYPOINTS = 20


def subdivide(edges: Array, parts: int) -> Array:
    """Return the edges with each interval cut into equal parts."""
    return np.asarray(
        np.interp(np.arange((len(edges) - 1) * parts + 1) / parts, np.arange(len(edges)), edges)
    )


def _thinned(waypoints: Array, radius: float) -> Array:
    """Return the waypoints without those that rest, or tremble, near the one before."""
    rows = waypoints.tolist()
    kept = rows[:1]
    for row in rows[1:-1]:
        if math.dist(row, kept[-1]) > radius:
            kept.append(row)
    if len(kept) > 1 and math.dist(rows[-1], kept[-1]) < radius / 2:
        kept.pop()
    return np.array([*kept, rows[-1]])


def _fit(corners: Array, places: Array, tolerance: float, most: int) -> BSpline | None:
    """Return a spline near the lines between corners, or None if it needs over `most` pieces.

    Knots are added only where the error calls for them, so a corner does not roughen the rest.
    """
    edges = places[[0, -1]]
    while len(edges) <= most:
        s = np.union1d(places, subdivide(edges, 8))
        s = np.concatenate([s[:1].repeat(100), s, s[-1:].repeat(100)])  # The ends must be met.
        lines = np.column_stack([np.interp(s, places, joint) for joint in corners.T])
        path = spline_fitter(s, edges, _DEGREE)(lines)
        path.c[[0, -1]] = corners[[0, -1]]
        astray = s[np.abs(path(s) - lines).max(axis=1) > tolerance]
        if not len(astray):
            return path
        pieces = np.unique(np.searchsorted(edges[1:-1], astray))
        edges = np.union1d(edges, (edges[pieces] + edges[pieces + 1]) / 2)
    return None


def fit_path(waypoints: Array, tolerance: float) -> BSpline:
    """Return q(s), a cubic spline with exact ends that is within `tolerance` of the lines."""
    corners = _thinned(waypoints, tolerance / 3)
    lengths = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1)))
    if lengths[-1] < 1e-9:
        raise InputError("the path does not move, so it has no timing")
    path = _fit(corners, lengths, tolerance / 2, _MAX_PIECES)
    # Samples of a smooth motion slow down in tight bends, so they are smoother over their own
    # count than over their length. Fewer pieces then do, and the path has less ripple.
    if len(waypoints) > _MIN_DENSE_WAYPOINTS:
        most = _MAX_PIECES if path is None else len(path.c) * 2 // 3
        counted = _fit(waypoints, np.linspace(0, lengths[-1], len(waypoints)), tolerance / 2, most)
        path = path if counted is None else counted
    if path is None:
        raise InputError(
            f"the path is too long or too rough to follow within {tolerance:g}. "
            "Raise --tolerance above its noise, or cut it into parts."
        )
    return path
