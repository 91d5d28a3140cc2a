"""The frame that Cartesian laws and pose targets move, with its cross-checked kinematics."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.each_joint import UNBOUNDED
from robot_dynamics.control.rig import Rig
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import tree_of
from robot_dynamics.model.tool import tool_frame
from robot_dynamics.model.tree import WORLD


def tool_name(rig: Rig) -> str:
    """Return `tool_frame`, or else the link at the end of the arm."""
    return rig.settings.tool_frame or tool_frame(rig.model, "'tool_frame'")


def reach(rig: Rig, body: int) -> float:
    """Return the length of the chain from the first joint to a body, in m; at least 0.1."""
    bodies, length = tree_of(rig.model).bodies, 0.0
    while body != WORLD and bodies[body].parent != WORLD:
        length += float(np.linalg.norm(bodies[body].X_PJ.translation))
        body = bodies[body].parent
    return max(length, 0.1)


def workspace(rig: Rig) -> Array:
    """Return the lowest x, y and z of the tool, then the highest."""
    box = rig.settings.workspace
    return np.repeat([-UNBOUNDED, UNBOUNDED], 3) if box is None else np.array(box, dtype=float)


class Tool:
    """Each operation takes the whole model's state and then `name`.

    A law evaluates the reference's kinematics with the same kernels that it has just had checked
    at the measured state, which is close by.
    """

    def __init__(self, rig: Rig) -> None:
        self.name = name = tool_name(rig)
        q, rest, checked = rig.model.neutral(), np.zeros(rig.model.nv), rig.dynamics.checked
        self.pose = checked("frame_pose", q, name)
        self.jacobian = checked("frame_jacobian", q, name)
        self.bias = checked("frame_bias_acceleration", q, rest, name)
        self.unchecked = rig.dynamics.featherstone
        if not self.unchecked.frame_jacobian(q, name)[:, rig.joints.index].any():
            raise InputError(
                f"no commanded joint moves frame '{name}': set 'tool_frame' to a link of the arm"
            )
