"""Rest-to-rest moves: straight in joint space, or along a straight line of the tool."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.model import Model, tree_of
from robot_dynamics.model.tool import tool_frame
from robot_dynamics.trajectory.sampled import SampledTrajectory

PROFILES = {
    "cubic": Polynomial([0, 0, 3, -2]),
    "quintic": Polynomial([0, 0, 0, 10, -15, 6]),
    "seventh": Polynomial([0, 0, 0, 0, 35, -84, 70, -20]),
}
"""Progress from 0 to 1, at rest at both ends: in speed, then acceleration, then jerk as well."""
_LINE_POINTS = 201
_MAX_SAMPLES = 100_001
JointPath = Callable[[Array, int], Array]
"""The joint positions at some values of a path's parameter, or their derivative of some order."""


def require_fixed_base(model: Model) -> None:
    """Refuse a robot with coordinates that no motor drives, or with none at all."""
    if model.nv != len(model.joint_names):
        driven = {model.v_index(name) for name in model.joint_names}
        free = next(b.joint for b in tree_of(model).bodies if b.v_index not in driven)
        raise InputError(
            f"joint '{free}' of robot '{model.name}' is floating or planar, and no motor drives "
            "it. This needs a robot with a fixed base: make that joint fixed."
        )
    if not model.nv:
        raise InputError(f"robot '{model.name}' has no joint that moves")


def joint_values(model: Model, what: str, values: ArrayLike) -> Array:
    """Return one finite number for each joint, or refuse `values` by the name `what`."""
    try:
        array = np.atleast_1d(np.asarray(values, dtype=float))
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.shape != (len(model.joint_names),) or not np.isfinite(array).all():
        raise InputError(
            f"{what} needs {len(model.joint_names)} finite numbers, one for each of "
            f"{', '.join(model.joint_names)}, not {values!s}"
        )
    return array


def along(
    model: Model, path: JointPath, time: Array, progress: tuple[Array, Array, Array], *notes: str
) -> SampledTrajectory:
    """Return the motion along q(s), given s, ds/dt and d²s/dt²: v = q' ṡ, a = q' s̈ + q'' ṡ²."""
    s, speed, acceleration = progress[0], progress[1][:, None], progress[2][:, None]
    slope = path(s, 1)
    a = slope * acceleration + path(s, 2) * speed**2
    names = tuple(model.joint_names)
    return SampledTrajectory(names, time, path(s, 0), slope * speed, a, None, notes, "the move")


def _timed(
    model: Model, path: JointPath, duration: float, profile: str, note: str
) -> SampledTrajectory:
    if profile not in PROFILES:
        raise InputError(f"there is no profile '{profile}'. {did_you_mean(profile, PROFILES)}")
    if not 0 < duration < math.inf:
        raise InputError(f"a move's duration must be above 0 s, not {duration}")
    samples = min(max(round(duration * 1000) + 1, 101), _MAX_SAMPLES)
    share, law = np.linspace(0, 1, samples), PROFILES[profile]
    s, speed, acceleration = (law.deriv(order)(share) / duration**order for order in range(3))
    note = f"A {profile.replace('seventh', 'seventh-order')} move of {duration:g} s, {note}."
    return along(model, path, np.linspace(0, duration, samples), (s, speed, acceleration), note)


def joint_move(
    model: Model, start: ArrayLike, goal: ArrayLike, duration: float, profile: str = "quintic"
) -> SampledTrajectory:
    """Return a move that is straight in joint space, sampled every millisecond.

    `profile` is "cubic", "quintic" or "seventh". Positions are in the order of `joint_names`.
    """
    require_fixed_base(model)
    q0 = joint_values(model, "the start", start)
    change = joint_values(model, "the goal", goal) - q0

    def path(s: Array, order: int) -> Array:
        return (
            q0 + s[:, None] * change if order == 0 else np.tile(change * (order == 1), (len(s), 1))
        )

    return _timed(model, path, duration, profile, "in joint space")


def path_move(
    model: Model, path: Array, duration: float, profile: str, words: str = "along a path"
) -> SampledTrajectory:
    """Return a move through configurations that lie close together, evenly along the way."""
    from scipy.interpolate import make_interp_spline

    spline = make_interp_spline(np.linspace(0, 1, len(path)), path, k=5)
    return _timed(model, spline, duration, profile, words)


def _poses_along(start: Array, point: Array, rotation: Array | None) -> Array:
    """Return poses on the line to a point, which turn about one axis to `rotation`, if given."""
    poses = np.tile(start, (_LINE_POINTS, 1, 1))
    poses[:, :3, 3] = np.linspace(start[:3, 3], point, _LINE_POINTS)
    if rotation is not None:
        from scipy.spatial.transform import Rotation, Slerp

        turning = Slerp([0, _LINE_POINTS - 1], Rotation.from_matrix([start[:3, :3], rotation]))
        poses[:, :3, :3] = turning(np.arange(_LINE_POINTS)).as_matrix()
    return poses


def _follow(dynamics: Dynamics, frame: str, q0: Array, targets: Array) -> Array:
    """Return configurations for poses or points, as far as these can be followed."""
    path = [q0]
    for target in targets[1:]:
        found = dynamics.inverse_kinematics(frame, target, path[-1], tolerance=1e-11)
        # A leap means that the arm went through a singularity to another solution.
        if not found.converged or np.abs(found.q - path[-1]).max() > 0.2:
            break
        path.append(found.q)
    return np.array(path)


def _must_turn(dynamics: Dynamics, frame: str, q: Array) -> bool:
    """Tell whether too few joints carry a frame to set both its position and its orientation."""
    return bool(dynamics.frame_jacobian(q, frame).any(axis=0).sum() < 6)


def reach(model: Model, start: Array, point: Array, frame: str, rotation: Array | None) -> Array:
    """Return a configuration near `start` that puts a frame where `line_path` would."""
    dynamics = Dynamics(model)
    pose = _poses_along(dynamics.frame_pose(start, frame), point, rotation)[-1]
    found = dynamics.inverse_kinematics(frame, pose, start)
    if not found and rotation is None and _must_turn(dynamics, frame, start):
        found = dynamics.inverse_kinematics(frame, point, start)
    if not found:
        raise InputError(
            f"frame '{frame}' does not reach {point.tolist()} m from where it is: it stays "
            f"{found.position_error:.3g} m and {found.orientation_error:.3g} rad away. Check the "
            "point and the orientation, or give the joints' positions."
        )
    return found.q


def line_path(
    model: Model,
    start: ArrayLike,
    point: ArrayLike,
    frame: str | None = None,
    rotation: Array | None = None,
) -> tuple[Array, str]:
    """Return configurations evenly along a frame's straight line, and words for that line."""
    require_fixed_base(model)
    q0, goal = joint_values(model, "the start", start), np.asarray(point, dtype=float)
    if goal.shape != (3,) or not np.isfinite(goal).all():
        raise InputError(
            f"the end of a line needs 3 finite numbers, x, y and z in m, not {point!s}"
        )
    frame = frame or tool_frame(model, "--frame LINK")
    dynamics = Dynamics(model)
    poses = _poses_along(dynamics.frame_pose(q0, frame), goal, rotation)
    path = _follow(dynamics, frame, q0, poses)
    how = "keeping its orientation" if rotation is None else "turning evenly"
    if len(path) < _LINE_POINTS and rotation is None and _must_turn(dynamics, frame, q0):
        path, how = _follow(dynamics, frame, q0, poses[:, :3, 3]), "turning as it must"
    if len(path) < _LINE_POINTS:
        reached = dynamics.frame_pose(path[-1], frame)[:3, 3].round(4).tolist()
        raise InputError(
            f"frame '{frame}' cannot follow the line to {goal.tolist()}: after "
            f"{(len(path) - 1) / (_LINE_POINTS - 1):.0%} of it, at {reached}, the line leaves the "
            "arm's reach or joint limits, or meets a singularity. Choose another start or end."
        )
    return path, f"with '{frame}' on a straight line, {how}"


def line_move(
    model: Model,
    start: ArrayLike,
    point: ArrayLike,
    duration: float,
    profile: str = "quintic",
    frame: str | None = None,
) -> SampledTrajectory:
    """Return a move of a frame, the tool by default, straight to `point` in the world frame.

    The frame keeps its orientation, unless the arm has too few joints for that.
    """
    path, words = line_path(model, start, point, frame)
    return path_move(model, path, duration, profile, words)
