"""Inverse kinematics by damped least squares, inside the joint limits."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.arguments import real_array
from robot_dynamics.dynamics.manifold import rotation_vector
from robot_dynamics.dynamics.operations import Kinematics
from robot_dynamics.errors import InputError

_MAX_STEP = 0.5  # rad or m: keeps the search near the solution that is nearest to the start
_MAX_DAMPING = 1e8  # a damping at which steps no longer move the robot


@dataclass(frozen=True, eq=False)
class IkResult:
    """The best configuration found, and how far its frame is from the target, in m and rad."""

    q: Array
    converged: bool
    position_error: float
    orientation_error: float
    iterations: int

    def __bool__(self) -> bool:
        return self.converged


def _checked_target(target: ArrayLike) -> Array:
    pose = real_array("target", target).astype(np.float64)
    if pose.shape not in ((3,), (4, 4)):
        raise InputError(f"target has shape {pose.shape}, but must be (3,) or a (4, 4) pose")
    if not np.isfinite(pose).all():
        raise InputError("target must be finite")
    if pose.ndim == 2:
        R = pose[:3, :3]
        if np.abs(R @ R.T - np.eye(3)).max() > 1e-3 or np.linalg.det(R) < 0:
            raise InputError("the upper left 3 by 3 of target is not a rotation matrix")
    return pose


def _turn(R: Array) -> Array:
    """Return a rotation as its axis times its angle."""
    twice_sine = np.array([R[2, 1] - R[1, 2], R[0, 2] - R[2, 0], R[1, 0] - R[0, 1]])
    trace = np.trace(R)
    # Each row of this matrix is a multiple of the quaternion; the largest is exact even near π.
    rows = np.empty((4, 4))
    rows[:3, :3] = R + R.T + (1 - trace) * np.eye(3)
    rows[:3, 3] = rows[3, :3] = twice_sine
    rows[3, 3] = 1 + trace
    row = rows[np.argmax(np.diag(rows))]
    return rotation_vector(row / np.linalg.norm(row))


def _error(pose: Array, target: Array) -> Array:
    if target.ndim == 1:
        return np.asarray(target - pose[:3, 3])
    return np.concatenate([target[:3, 3] - pose[:3, 3], _turn(target[:3, :3] @ pose[:3, :3].T)])


def _step(J: Array, error: Array, damping: float, least: Array, most: Array) -> Array:
    """Return Jᵀ (J Jᵀ + λ)⁻¹ e, with each joint that would pass a limit stopped at it."""
    step, free = np.zeros(J.shape[1]), np.ones(J.shape[1], dtype=bool)
    while True:
        remaining, movable = error - J[:, ~free] @ step[~free], J[:, free]
        normal = movable @ movable.T + damping * np.eye(len(error))
        step[free] = movable.T @ np.linalg.solve(normal, remaining)
        blocked = free & ((step < least) | (step > most))
        if not blocked.any():
            return step * min(1.0, _MAX_STEP / max(np.abs(step).max(initial=0.0), 1e-300))
        step = np.clip(step, least, most)
        free &= ~blocked


def solve(
    dynamics: Kinematics,
    frame: str,
    target: ArrayLike,
    q0: ArrayLike | None,
    tolerance: float,
    max_iterations: int,
) -> IkResult:
    """Return the result of Levenberg and Marquardt's search from q0.

    Each step is Jᵀ (J Jᵀ + λ)⁻¹ e. λ falls after one that lessens the error e, and else rises.
    """
    model, goal = dynamics.model, _checked_target(target)
    q = model.neutral() if q0 is None else real_array("q0", q0).astype(np.float64)
    if q.shape != (model.nq,) or not np.isfinite(q).all():
        raise InputError(f"q0 must be finite with shape ({model.nq},); it has shape {q.shape}")
    if not 0 < tolerance < math.inf:
        raise InputError(f"tolerance must be more than 0, not {tolerance}")
    in_q = [model.q_index(name) for name in model.joint_names]
    in_v = [model.v_index(name) for name in model.joint_names]
    lower, upper = model.lower_limits, model.upper_limits
    least, most = np.full(model.nv, -np.inf), np.full(model.nv, np.inf)

    def settle(candidate: Array) -> Array:
        candidate[in_q] = np.clip(candidate[in_q], lower, upper)
        return _error(dynamics.frame_pose(candidate, frame), goal)

    def sizes(error: Array) -> tuple[float, float]:
        return math.hypot(*error[:3]), math.hypot(*error[3:])

    error, damping, iterations = settle(q), 1e-2, 0
    while max(sizes(error)) > tolerance and iterations < max_iterations and damping < _MAX_DAMPING:
        iterations += 1
        least[in_v], most[in_v] = lower - q[in_q], upper - q[in_q]
        J = dynamics.frame_jacobian(q, frame)[: len(error)]
        trial = dynamics.integrate(q, _step(J, error, damping, least, most))
        trial_error = settle(trial)
        if trial_error @ trial_error < error @ error:
            q, error, damping = trial, trial_error, max(damping / 4, 1e-12)
        else:
            damping *= 8
    return IkResult(q, max(sizes(error)) <= tolerance, *sizes(error), iterations)
