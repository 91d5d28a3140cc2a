"""Inertia and gravity torque over the joints' ranges and over the workspace."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.model.model import Model

_GRID = 41
_CELLS = 32
_POSES = 60_000
_POSES_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class RangeMap:
    """One joint's value over a grid of the one or two joints that change it most."""

    joints: list[int]
    axes: list[Array]
    values: Array
    """Indexed by the second joint, then the first."""


@dataclass(frozen=True, eq=False)
class WorkspaceMap:
    """The largest values found with the tool in each cell of a side view. NaN: not reached."""

    extent: tuple[float, float, float, float]
    from_above: bool
    values: dict[str, Array]
    """For "gravity" and "inertia": indexed by joint, row and column."""


def joint_ranges(model: Model) -> tuple[Array, Array]:
    """Return each joint's range, cut to one turn, or to ±1 m where a slide has no limits."""
    turns = np.array([model.joint(name).kind != "prismatic" for name in model.joint_names])
    lower, upper = model.lower_limits, model.upper_limits
    half = np.where(turns, math.pi, np.where(np.isfinite(upper - lower), np.inf, 1.0))
    low = np.maximum(lower, np.minimum(upper, half) - 2 * half)
    return low, np.minimum(upper, low + 2 * half)


def _values(dynamics: Dynamics, quantity: str, q: Array) -> Array:
    if quantity == "gravity":
        return np.asarray(dynamics.gravity_torque(q))
    blocks = np.array_split(q, len(q) // _POSES_AT_ONCE + 1)
    return np.concatenate([np.einsum("nii->ni", dynamics.mass_matrix(b)).copy() for b in blocks])


def range_maps(dynamics: Dynamics, quantity: str, pose: Array) -> list[RangeMap]:
    """Return each joint's "gravity" torque or "inertia" Mᵢᵢ, with the other joints at `pose`."""
    n, (low, high) = len(pose), joint_ranges(dynamics.model)
    sweeps = np.linspace(low, high, _GRID).T
    influence = np.empty((n, n))
    for moved in range(n):
        q = np.tile(pose, (_GRID, 1))
        q[:, moved] = sweeps[moved]
        influence[:, moved] = np.ptp(_values(dynamics, quantity, q), axis=0).round(9)
    maps = []
    for joint in range(n):
        chosen = sorted(np.argsort(-influence[joint], kind="stable")[:2].tolist())
        grids = np.meshgrid(*sweeps[chosen])
        q = np.tile(pose, (grids[0].size, 1))
        q[:, chosen] = np.column_stack([grid.ravel() for grid in grids])
        values = _values(dynamics, quantity, q)[:, joint].reshape(grids[0].shape)
        maps.append(RangeMap(chosen, list(sweeps[chosen]), values.round(9)))
    return maps


def projected(points: Array, from_above: bool) -> tuple[Array, Array]:
    """Return points as x and y from above, or else as distance from the z axis and height."""
    x, y, z = points.T
    return (x, y) if from_above else (np.hypot(x, y), z)


def workspace_map(dynamics: Dynamics, frame: str) -> WorkspaceMap:
    """Return the worst of seeded random poses for each place of `frame`."""
    low, high = joint_ranges(dynamics.model)
    q = np.random.default_rng(0).uniform(low, high, (_POSES, len(low)))
    points = dynamics.frame_pose(q, frame)[:, :3, 3]
    from_above = bool(np.ptp(points[:, 2]) < 1e-6)
    across, up = projected(points, from_above)
    cell = max(np.ptp(across), np.ptp(up), 1e-3) / _CELLS
    columns, rows = (((x - x.min()) / cell * (1 - 1e-9)).astype(int) for x in (across, up))
    values = {}
    for quantity in ("gravity", "inertia"):
        worst = np.full((rows.max() + 1, columns.max() + 1, len(low)), -1.0)
        np.maximum.at(worst, (rows, columns), np.abs(_values(dynamics, quantity, q)).round(9))
        values[quantity] = np.moveaxis(np.where(worst < 0, np.nan, worst), 2, 0)
    left, bottom = across.min(), up.min()
    extent = (left, left + (columns.max() + 1) * cell, bottom, bottom + (rows.max() + 1) * cell)
    return WorkspaceMap(extent, from_above, values)
