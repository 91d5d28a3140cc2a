"""The step between two configurations. For a floating joint it is SE(3)'s logarithm."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.featherstone.configuration import SMALL_ANGLE
from robot_dynamics.model.model import Model, tree_of

_CONJUGATE = np.array([-1.0, -1.0, -1.0, 1.0])


def _norm(x: Array) -> Array:
    return np.asarray(np.linalg.norm(x, axis=-1, keepdims=True))


def _product(a: Array, b: Array) -> Array:
    """Return the product of xyzw quaternions."""
    u, s, w, t = a[..., :3], a[..., 3:], b[..., :3], b[..., 3:]
    real = s * t - np.sum(u * w, axis=-1, keepdims=True)
    return np.concatenate([s * w + t * u + np.cross(u, w), real], axis=-1)


def _rotated(quaternion: Array, x: Array) -> Array:
    u, w = quaternion[..., :3], quaternion[..., 3:]
    return np.asarray(x + 2 * np.cross(u, np.cross(u, x) + w * x))


def rotation_vector(quaternion: Array) -> Array:
    """Return the axis times the angle, at most π, of a unit xyzw quaternion."""
    u, w = quaternion[..., :3], quaternion[..., 3:]
    half_angle = np.arctan2(_norm(u), np.abs(w))
    return np.asarray(np.where(w < 0, -2.0, 2.0) * u / np.sinc(half_angle / np.pi))


def _log(pose0: Array, pose1: Array) -> Array:
    """Return (v, ω) = log(X₀⁻¹ X₁): v = p - ω × p / 2 + (1 - θ/2 cot θ/2) / θ² ω × (ω × p)."""
    back = _CONJUGATE * pose0[..., 3:] / _norm(pose0[..., 3:])
    w = rotation_vector(_product(back, pose1[..., 3:] / _norm(pose1[..., 3:])))
    shift = _rotated(back, pose1[..., :3] - pose0[..., :3])
    angle = _norm(w)
    safe = np.maximum(angle, SMALL_ANGLE)
    exact = (1 - safe / 2 / np.tan(safe / 2)) / safe**2
    square = np.where(angle < SMALL_ANGLE, 1 / 12 + angle**2 / 720, exact)
    v = shift + np.cross(w, square * np.cross(w, shift) - shift / 2)
    return np.concatenate([v, w], axis=-1)


def _layout(model: Model) -> tuple[list[int], list[int], list[tuple[slice, slice]]]:
    """Return the plain coordinates' places in q and in v, and each floating joint's in both."""
    plain = {b.q_index: b.v_index for b in tree_of(model).bodies if b.kind != "floating"}
    floating = [
        (slice(b.q_index, b.q_index + 7), slice(b.v_index, b.v_index + 6))
        for b in tree_of(model).bodies
        if b.kind == "floating"
    ]
    return list(plain), list(plain.values()), floating


def difference(model: Model, q0: NDArray[Any], q1: NDArray[Any]) -> Array:
    """Return the velocity that takes q0 to q1 in one second."""
    q0, q1 = np.asarray(q0, dtype=np.float64), np.asarray(q1, dtype=np.float64)
    if model.nq == model.nv:
        return np.asarray(q1 - q0)
    in_q, in_v, floating = _layout(model)
    result = np.empty((*np.broadcast_shapes(q0.shape[:-1], q1.shape[:-1]), model.nv))
    result[..., in_v] = q1[..., in_q] - q0[..., in_q]
    for pose, twist in floating:
        result[..., twist] = _log(q0[..., pose], q1[..., pose])
    return result
