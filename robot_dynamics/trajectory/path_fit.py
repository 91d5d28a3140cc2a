"""A smooth path that stays close to the straight lines between some waypoints.

Those lines are what a planner checked for collisions. A spline through the waypoints could swing
wide of them, and one through a recording would follow its noise.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.interpolate import BSpline, make_lsq_spline

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError

_DEGREE = 3
_MOST_PIECES = 20_000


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


def fit_path(waypoints: Array, tolerance: float) -> BSpline:
    """Return q(s), a cubic spline over the lines' length s, with both ends exact.

    No joint strays more than `tolerance` from the lines. Knots are added only where that needs
    them, so that a corner does not roughen the rest.
    """
    corners = _thinned(waypoints, tolerance / 3)
    lengths = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1)))
    if lengths[-1] < 1e-9:
        raise InputError("the path does not move, so it has no timing")
    edges = lengths[[0, -1]]
    while len(edges) < _MOST_PIECES:
        s = np.union1d(lengths, subdivide(edges, 8))
        s = s[np.append(np.diff(s) > 1e-12, True)]
        lines = np.column_stack([np.interp(s, lengths, joint) for joint in corners.T])
        weights = np.ones(len(s))
        weights[[0, -1]] = 1e3
        knots = np.concatenate([edges[:1].repeat(_DEGREE), edges, edges[-1:].repeat(_DEGREE)])
        path = make_lsq_spline(s, lines, knots, _DEGREE, weights)
        path.c[[0, -1]] = corners[[0, -1]]
        astray = s[np.abs(path(s) - lines).max(axis=1) > tolerance / 2]
        if not len(astray):
            return path
        pieces = np.unique(np.searchsorted(edges[1:-1], astray))
        edges = np.union1d(edges, (edges[pieces] + edges[pieces + 1]) / 2)
    raise InputError(
        f"the path is too long or too rough to follow within {tolerance:g}. "
        "Raise --tolerance above its noise, or cut it into parts."
    )
