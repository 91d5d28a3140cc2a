"""The pose, Jacobian and bias acceleration of a frame F fixed on a body B.

Twists are linear first, taken at F's origin and given in the world's axes.
"""

from __future__ import annotations

from dataclasses import dataclass

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.kinematics import (
    accelerations,
    local_poses,
    velocities,
    world_poses,
)
from robot_dynamics.featherstone.mechanism import Matrix, Mechanism, Vector, transform_of
from robot_dynamics.featherstone.spatial import Motion, Transform
from robot_dynamics.model.model import Model, link_frame


@dataclass(frozen=True)
class Frame:
    """A body's index, or WORLD, and the frame's pose on it."""

    body: int
    X_BF: Transform


def frame_of(model: Model, link: str) -> Frame:
    """Return the frame of a model's link."""
    frame = link_frame(model, link)
    return Frame(frame.body, transform_of(frame.X_BF))


def frame_pose(mechanism: Mechanism, q: Vector, frame: Frame) -> Matrix:
    """Return X_WF as a 4 by 4 homogeneous matrix."""
    X_WF = world_poses(mechanism, q)[frame.body] @ frame.X_BF
    return [[*row, x] for row, x in zip(X_WF.R, X_WF.p, strict=True)] + [[0, 0, 0, 1]]


def frame_jacobian(mechanism: Mechanism, q: Vector, frame: Frame) -> Matrix:
    """Return the 6 by nv matrix J(q), for which J v is the frame's twist.

    A revolute joint at p with axis u has the column (u × (p_F - p), u), and a prismatic one (u, 0).
    """
    X_WB = world_poses(mechanism, q)
    origin = (X_WB[frame.body] @ frame.X_BF).p
    columns = [Motion()] * mechanism.nv
    for i, body in mechanism.path_to_world(frame.body):
        from_origin = Transform(X_WB[i].R, X_WB[i].p - origin)
        for k, s in body.subspace():
            columns[k] += from_origin.motion_to_parent(s)
    entries = [[*column.linear, *column.angular] for column in columns]
    return [[column[row] for column in entries] for row in range(6)]


def frame_bias_acceleration(
    mechanism: Mechanism, q: Vector, v: Vector, frame: Frame
) -> list[Scalar]:
    """Return (dJ/dt) v: the rate of change of the frame's twist while the joints coast."""
    X_PB = local_poses(mechanism, q)
    V = velocities(mechanism, X_PB, v)
    A = accelerations(mechanism, X_PB, V, v, [0] * mechanism.nv, Motion())
    at_origin = Transform(p=frame.X_BF.p)
    V_F, A_F = at_origin.motion_to_child(V[frame.body]), at_origin.motion_to_child(A[frame.body])
    R_WB = world_poses(mechanism, q)[frame.body].R
    # A spatial acceleration lacks the ω × v of the moving point.
    return [*R_WB.times(A_F.linear + V_F.angular.cross(V_F.linear)), *R_WB.times(A_F.angular)]
