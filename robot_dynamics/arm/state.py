"""The arm's state as a script reads it, with the tool's pose and the wrench on it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.laws.friction import joint_friction
from robot_dynamics.control.samples import Samples
from robot_dynamics.dynamics.interface import Dynamics

WINDOW = 0.02
"""Seconds over which the wrench is averaged."""
_SLIDING_SPEED = 1e-3
# Near a singularity some wrench needs no torque at all, and its estimate fades instead of growing.
_DAMPING = 1e-3


class ArmState(NamedTuple):
    """Vectors are in the order of `Arm.joints`. A robot with no single tool has None for it."""

    time: float
    q: Array
    v: Array
    effort: Array
    """As the driver reports it, in N m; NaN where it reports none."""
    reference: Array
    """Where the controller wants the joints."""
    pose: Array | None
    """The tool in the root link's frame, 4 by 4."""
    wrench: Array | None
    """The estimated force and moment of the world on the tool, in the root link's axes."""


def state_of(
    dynamics: Dynamics, joints: Joints, tool: str | None, recent: Samples, efforts: Array
) -> ArmState:
    """Return the last of some samples. `efforts` are what the commanded motors gave at each.

    The wrench w solves Jᵀ w = M a + C v + g + friction - tau, with each term's mean over `WINDOW`.
    """
    time, q, v, index = recent.time, recent.q, recent.v, joints.index
    own = (q[-1, index], v[-1, index], recent.effort[-1, index], recent.reference[-1].copy())
    if tool is None:
        return ArmState(float(time[-1]), *own, None, None)
    first = max(min(int(np.searchsorted(time, time[-1] - WINDOW - 1e-6)), len(time) - 2), 0)
    span = float(time[-1] - time[first]) or np.inf
    speed, acceleration = (q[-1] - q[first]) / span, (v[-1] - v[first]) / span
    middle = q[first:].mean(axis=0)
    rigid = dynamics.inverse_dynamics(middle, speed, acceleration)[index]
    friction = joint_friction(joints, speed[index], rigid, _SLIDING_SPEED)
    given = efforts[first : max(len(time) - 1, 1)].mean(axis=0) - joints.offset
    external = rigid + friction - given
    J = dynamics.frame_jacobian(middle, tool)[:, index]
    wrench = np.linalg.solve(J @ J.T + _DAMPING**2 * np.eye(6), J @ external)
    return ArmState(float(time[-1]), *own, dynamics.frame_pose(q[-1], tool), wrench)
