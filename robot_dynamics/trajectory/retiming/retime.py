"""The fastest timing of a path within the joints' effort and speed limits.

Along q(s), tau = a(s) s̈ + b(s) ṡ² + c(s) + d(s) ṡ. All but the last term, viscous friction, are
linear in s̈ and ṡ², as TOPP-RA needs (Pham and Pham, 2018). That term is replaced by its tangent
at the last solution, until the solution settles.
"""

from __future__ import annotations

import math
import os
import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InfeasiblePath, InputError, RobotDynamicsWarning
from robot_dynamics.model.model import Model, carrying
from robot_dynamics.trajectory.between_samples import with_samples_between
from robot_dynamics.trajectory.cycles.cycle import Cycle, end_to_end, joined, step_motion
from robot_dynamics.trajectory.cycles.file import is_cycle, read_cycle
from robot_dynamics.trajectory.efforts import (
    CORIOLIS,
    FRICTION,
    GRAVITY,
    INERTIAL,
    TOTAL,
    effort_terms,
    terms_along,
)
from robot_dynamics.trajectory.files.limits import check_duration
from robot_dynamics.trajectory.files.read import motion_of, read_path
from robot_dynamics.trajectory.moves import JointPath, along, require_fixed_base
from robot_dynamics.trajectory.sampled import SampledTrajectory

_GRID_POINTS = 1000
_MAX_GRID_POINTS = 7000
_MAX_ITERATIONS = 25
_LIMIT_MARGIN = 1e-4
_MIN_MOTION = 1e-8
_MAX_SAMPLES = 5_000_000


@dataclass(frozen=True, eq=False)
class Retiming:
    """A timed path, and the share of each limit that it uses at each sample."""

    trajectory: SampledTrajectory
    effort_use: Array
    speed_use: Array

    @property
    def saturation(self) -> float:
        """The share of the time for which some joint is within 2% of a limit."""
        return float(np.mean(np.maximum(self.effort_use, self.speed_use).max(axis=1) > 0.98))


def _limits(model: Model, what: str, given: ArrayLike | None, own: Array, share: float) -> Array:
    if not 0 < share <= 1:
        raise InputError(f"the {what} share must be above 0 and at most 1, not {share}")
    limits = own if given is None else np.ravel(np.asarray(given, dtype=float))
    if len(limits) not in (1, model.nv) or not (limits > 0).all():
        raise InputError(
            f"{what} limits must be above 0: one for all joints, or one for each of "
            f"{', '.join(model.joint_names)}; got {limits.tolist()}"
        )
    return np.asarray(np.broadcast_to(limits, model.nv) * share)


def _checked_waypoints(
    model: Model, path: SampledTrajectory | ArrayLike | os.PathLike[str], tolerance: float
) -> Array:
    if isinstance(path, SampledTrajectory):
        path = path.select(model.joint_names).position
    elif isinstance(path, str | os.PathLike):
        path = read_path(path, model)
    q = np.asarray(path, dtype=float)
    if q.ndim != 2 or len(q) < 2 or q.shape[1] != model.nv or not np.isfinite(q).all():
        raise InputError(
            f"a path needs 2 or more rows of {model.nv} finite positions, not {q.shape}"
        )
    outside = np.maximum(model.lower_limits - q, q - model.upper_limits)
    if outside.max() > tolerance:
        row, column = np.unravel_index(outside.argmax(), q.shape)
        joint = model.joint(model.joint_names[column])
        raise InfeasiblePath(
            f"waypoint {row + 1} puts joint '{joint.name}' at {q[row, column]:.5g}, "
            f"outside its limits of {joint.lower:.5g} to {joint.upper:.5g}"
        )
    return q


def _sampled(
    model: Model, path: JointPath, grid: Array, x: Array, rate: float
) -> tuple[SampledTrajectory, NDArray[np.intp]]:
    """Return the motion whose s̈ is constant between grid points, and each sample's interval."""
    speeds, accelerations = np.sqrt(x), np.diff(x) / (2 * np.diff(grid))
    times = np.append(0, np.cumsum(2 * np.diff(grid) / (speeds[1:] + speeds[:-1])))
    if times[-1] * rate > _MAX_SAMPLES:
        raise InputError(f"{times[-1]:.4g} s at {rate:g} Hz is too many samples: lower the rate")
    check_duration("the fastest timing", times[-1])
    time = np.linspace(0, times[-1], max(math.ceil(times[-1] * rate), 2) + 1)
    k = np.searchsorted(times[1:-1], time, side="right")
    since = time - times[k]
    s, speed = (
        grid[k] + (speeds[k] + accelerations[k] * since / 2) * since,
        speeds[k] + accelerations[k] * since,
    )
    s[-1], speed[-1] = grid[-1], 0.0
    return along(model, path, time, (s, speed, accelerations[k])), k


def _too_heavy(model: Model, grid: Array, static: Array, limits: Array) -> InfeasiblePath:
    point, column = np.unravel_index(np.abs(static / limits).argmax(), static.shape)
    return InfeasiblePath(
        f"no timing keeps to the limits: at {grid[point] / grid[-1]:.0%} of the path, joint "
        f"'{model.joint_names[column]}' needs {abs(static[point, column]):.5g} against gravity and "
        f"friction alone, and its limit is {limits[column]:.5g}. Lighten the load or move the path."
    )


def _fastest(
    model: Model, path: JointPath, grid: Array, efforts: Array, speeds: Array, rate: float
) -> Retiming:
    from robot_dynamics.trajectory.retiming.path_speed import PathBounds, squared_speeds

    evaluate = effort_terms(model)
    q, slope, bend = (path(grid, order) for order in range(3))
    at_unit_speed = evaluate(q, slope, bend)
    a = evaluate(q, np.zeros_like(q), slope)[:, INERTIAL]
    b = at_unit_speed[:, INERTIAL] + at_unit_speed[:, CORIOLIS]
    d = model.damping * slope
    c = at_unit_speed[:, GRAVITY] + at_unit_speed[:, FRICTION] - d
    if not np.abs(a / efforts).max() > 1e-12:
        raise InputError(
            "nothing bounds the acceleration: the joints that this path loads have no effort "
            "limit, or no inertia. Give --effort-limits, or add masses to the robot."
        )
    top = 1 / np.maximum((np.abs(slope) / speeds).max(axis=1) ** 2, 1e-9)
    x: Array | None = None
    allowed = np.full(len(grid), 1 - _LIMIT_MARGIN)
    for _ in range(_MAX_ITERATIONS):
        friction_slope = offset = np.zeros_like(d)
        if x is not None:
            speed = np.sqrt(np.maximum(x, 1e-6 * x.max()))[:, None]
            friction_slope, offset = d / (2 * speed), d * speed / 2
        room = efforts * allowed[:, None]
        bounds = PathBounds(
            a / room, (b + friction_slope) / room, (c + offset) / room, top * allowed**2
        )
        before, x = x, squared_speeds(grid, bounds)
        if x is None and before is not None and d.any() and np.abs(c / efforts).max() < 1:
            x = before / 4  # A tangent taken at too high a speed overstates the friction.
            continue
        if x is None:
            break
        motion, intervals = _sampled(model, path, grid, x, rate)
        tau = terms_along(model, motion)[:, TOTAL]
        best = Retiming(motion, np.abs(tau) / efforts, np.abs(motion.velocity) / speeds)
        if d.any() and (
            before is None or np.abs(np.sqrt(x) - np.sqrt(before)).max() > 0.02 * math.sqrt(x.max())
        ):
            continue
        # The bounds hold at the grid's points. Where a sample between two is over, give way there.
        use = np.maximum(best.effort_use, best.speed_use).max(axis=1)
        if use.max() <= 1:
            return best
        excess, over = np.ones(len(grid)), use > 1
        for side in (0, 1):
            np.maximum.at(excess, intervals[over] + side, use[over] ** 1.5 + 10 * _LIMIT_MARGIN)
        allowed /= excess
    if np.abs(c / efforts).max() > 0.99:
        raise _too_heavy(model, grid, c, efforts)
    raise InfeasiblePath("no timing was found that keeps to the limits: try a larger --tolerance")


def _refined(
    model: Model, waypoints: Array, efforts: Array, speeds: Array, rate: float, tolerance: float
) -> Retiming:
    from robot_dynamics.trajectory.retiming.path_fit import fit_path, subdivide

    spline = fit_path(waypoints, tolerance)
    # A spline lies within the hull of its coefficients, so this keeps it inside the limits.
    spline.c[:] = np.clip(spline.c, model.lower_limits, model.upper_limits)
    edges = np.unique(spline.t)
    counts = np.maximum(np.ceil(np.diff(edges) / edges[-1] * _GRID_POINTS), 24).astype(int)
    grid = np.concatenate(
        [[0.0], *(subdivide(edges[k : k + 2], n)[1:] for k, n in enumerate(counts))]
    )
    found = _fastest(model, spline, grid, efforts, speeds, rate)
    # Time spent away from every limit is lost to the grid's coarseness.
    while found.saturation < 0.95 and len(grid) < _MAX_GRID_POINTS:
        grid = subdivide(grid, 3)
        found = _fastest(model, spline, grid, efforts, speeds, rate)
    return found


def _fastest_cycle(
    model: Model, cycle: Cycle, efforts: Array, speeds: Array, rate: float, tolerance: float
) -> Retiming:
    """Return each move at its fastest, with what it carries. The dwells keep their time."""
    timings, times = [], []
    for step in cycle.steps:
        loaded = carrying(model, step.payload)
        try:
            if len(step.path) == 1:
                timings.append(_dwell(loaded, step_motion(model, step), efforts))
            elif np.ptp(step.path, axis=0).max() > _MIN_MOTION:
                waypoints = _checked_waypoints(model, step.path, tolerance)
                timings.append(_refined(loaded, waypoints, efforts, speeds, rate, tolerance))
            else:
                raise InputError("it does not move: make it a 'dwell', or remove it")
        except (InputError, InfeasiblePath) as error:
            raise type(error)(f"{step.label}: {error}") from None
        times.append(f"{step.label} takes {timings[-1].trajectory.duration:.4g} s.")
    motion = joined(cycle, [timing.trajectory for timing in timings])
    return Retiming(
        replace(motion, notes=(*times, *motion.notes)),
        end_to_end([timing.effort_use for timing in timings]),
        end_to_end([timing.speed_use for timing in timings]),
    )


def _dwell(model: Model, rest: SampledTrajectory, efforts: Array) -> Retiming:
    held = terms_along(model, rest)[:, TOTAL]
    if (np.abs(held) > efforts).any():
        raise _too_heavy(model, rest.time, held, efforts)
    return Retiming(rest, np.abs(held) / efforts, np.zeros_like(held))


def retime(
    model: Model,
    path: SampledTrajectory | Cycle | ArrayLike | os.PathLike[str],
    *,
    effort_share: float = 1.0,
    speed_share: float = 1.0,
    effort_limits: ArrayLike | None = None,
    speed_limits: ArrayLike | None = None,
    tolerance: float = 1e-3,
    rate: float = 1000.0,
    taught: bool = False,
) -> Retiming:
    """Return the fastest motion along a path, from rest to rest, sampled at about `rate` Hz.

    `path` is a trajectory or a file, whose timing is ignored, or waypoints of shape (N, n). No
    joint strays more than `tolerance` (rad or m) from the straight lines between them. The limits
    are the model's unless given, times their share. Friction and rotor inertia count. In the
    file of a duty cycle, each move is timed with what it carries.

    A `taught` path was recorded while the arm was led by hand. It is smoothed instead, and keeps
    its own timing wherever the limits allow.
    """
    require_fixed_base(model)
    if not (0 < rate < math.inf and 1e-7 <= tolerance < math.inf):
        raise InputError(
            f"rate must be above 0 and tolerance 1e-7 or more, not {rate}, {tolerance}"
        )
    efforts = _limits(model, "effort", effort_limits, model.effort_limits, effort_share)
    speeds = _limits(model, "speed", speed_limits, model.velocity_limits, speed_share)
    if isinstance(path, SampledTrajectory) and path.payloads:
        raise InputError(f"{path.source} changes its payload: retime the cycle's own file")
    if is_cycle(path) and not taught:
        path = read_cycle(path, model)
    if isinstance(path, Cycle):
        found = _fastest_cycle(model, path, efforts, speeds, rate, tolerance)
    elif not taught:
        found = _refined(
            model, _checked_waypoints(model, path, tolerance), efforts, speeds, rate, tolerance
        )
    else:
        from robot_dynamics.trajectory.retiming.taught import as_taught

        motion = as_taught(model, motion_of(model, path), efforts, speeds, rate)  # type: ignore[arg-type]
        tau = terms_along(model, motion)[:, TOTAL]
        found = Retiming(motion, np.abs(tau) / efforts, np.abs(motion.velocity) / speeds)
    notes = found.trajectory.notes + tuple(
        f"No {what} limit is known for {', '.join(np.array(model.joint_names)[np.isinf(limits)])}."
        for what, limits in (("effort", efforts), ("speed", speeds))
        if np.isinf(limits).any()
    )
    if fine := with_samples_between(found.trajectory):
        tau = terms_along(model, fine)[:, TOTAL]
        use = max(np.abs(tau / efforts).max(), np.abs(fine.velocity / speeds).max())
        if use > 1 + 1e-6:
            text = (
                f"At {rate:g} Hz, a controller's spline through the samples takes {use:.1%} of a "
                "limit. Raise the rate, or lower the shares."
            )
            warnings.warn(text, RobotDynamicsWarning, stacklevel=2)
    return replace(found, trajectory=replace(found.trajectory, notes=notes))
