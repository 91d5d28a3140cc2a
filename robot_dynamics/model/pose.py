"""Constant rigid placements, as a robot description gives them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Triple = tuple[float, float, float]
Rows = tuple[Triple, Triple, Triple]

IDENTITY: Rows = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def triple(values: ArrayLike) -> Triple:
    """Return three numbers as a hashable tuple of floats."""
    x, y, z = np.asarray(values, dtype=float).tolist()
    return (x, y, z)


def rows(matrix: ArrayLike) -> Rows:
    """Return a 3 by 3 matrix as a hashable tuple of rows."""
    x, y, z = np.asarray(matrix, dtype=float).tolist()
    return (tuple(x), tuple(y), tuple(z))


@dataclass(frozen=True)
class Pose:
    """X_AB, the pose of frame B in frame A: p_A = rotation p_B + translation."""

    rotation: Rows = IDENTITY
    translation: Triple = (0.0, 0.0, 0.0)

    @staticmethod
    def from_xyz_rpy(xyz: ArrayLike = (0, 0, 0), rpy: ArrayLike = (0, 0, 0)) -> Pose:
        """Return the pose of a URDF origin: R = Rz(yaw) Ry(pitch) Rx(roll)."""
        (cr, sr), (cp, sp), (cy, sy) = ((math.cos(x), math.sin(x)) for x in triple(rpy))
        rotation = (
            (cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr),
            (sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr),
            (-sp, cp * sr, cp * cr),
        )
        return Pose(rotation, triple(xyz))

    @staticmethod
    def from_xyz_quaternion(xyz: ArrayLike, xyzw: ArrayLike) -> Pose:
        """Return the pose with this position and this quaternion, of any length but zero."""
        quaternion = np.asarray(xyzw, dtype=float)
        x, y, z, w = quaternion / math.hypot(*quaternion)
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        return Pose(rows(np.eye(3) + 2 * w * cross + 2 * cross @ cross), triple(xyz))

    @property
    def rpy(self) -> Triple:
        """The roll, pitch and yaw that `from_xyz_rpy` turns back into this rotation."""
        R = self.rotation
        level = math.hypot(R[0][0], R[1][0])
        yaw = math.atan2(R[1][0], R[0][0]) if level > 1e-15 else 0.0
        # Roll is read after undoing the yaw, which stays exact as pitch nears a right angle.
        cy, sy = math.cos(yaw), math.sin(yaw)
        roll = math.atan2(sy * R[0][2] - cy * R[1][2], cy * R[1][1] - sy * R[0][1])
        return (roll, math.atan2(-R[2][0], level), yaw)

    def __matmul__(self, X_BC: Pose) -> Pose:
        """Return X_AC = X_AB @ X_BC."""
        R_AB = np.array(self.rotation)
        return Pose(rows(R_AB @ X_BC.rotation), triple(R_AB @ X_BC.translation + self.translation))

    def inverse(self) -> Pose:
        """Return X_BA."""
        R_BA = np.array(self.rotation).T
        return Pose(rows(R_BA), triple(-R_BA @ self.translation))


def axes_around(z: ArrayLike) -> Rows:
    """Return a rotation whose third column is the unit vector z.

    Its first column is as near to x as it can be (to y, where z lies along x), so a z along a
    coordinate axis gives exact zeros and ones.
    """
    normal = np.asarray(z, dtype=float)
    seed = np.eye(3)[0 if abs(normal[0]) < 0.9 else 1]
    first = seed - normal * (seed @ normal)
    first /= np.linalg.norm(first)
    return rows(np.column_stack([first, np.cross(normal, first), normal]))
