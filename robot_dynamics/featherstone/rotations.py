"""Rotation matrices from angles and from xyzw quaternions, over any scalar."""

from __future__ import annotations

from collections.abc import Sequence

from robot_dynamics.compiler.scalar import Scalar, cos, sin
from robot_dynamics.featherstone.vectors import IDENTITY, Mat3, Vec3


def rotation_about(axis: Vec3, angle: Scalar) -> Mat3:
    """Return Rodrigues' rotation about a unit axis u: u uᵀ + cos (1 - u uᵀ) + sin [u×]."""
    along = axis.outer(axis)
    R: Mat3 = along + (IDENTITY - along) * cos(angle) + axis.skew() * sin(angle)
    return R


def rotation_of_quaternion(quaternion: Sequence[Scalar]) -> Mat3:
    """Return the rotation of (u, w), of any length n but zero: 1 + 2 (w [u×] + [u×]²) / n²."""
    u, w = Vec3(*quaternion[:3]), quaternion[3]
    scaled = u * (2 / (u.dot(u) + w * w))
    R: Mat3 = IDENTITY + scaled.skew() * w + (scaled.skew() @ u.skew()).symmetric()
    return R
