"""The frame that Cartesian laws and pose targets move."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import UNBOUNDED
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import tree_of
from robot_dynamics.model.tool import tool_frame
from robot_dynamics.model.tree import WORLD


def tool_name(robot: ControlledRobot) -> str:
    """Return `tool_frame`, or else the link at the end of the arm."""
    return robot.settings.tool_frame or tool_frame(robot.model, "'tool_frame'")


def reach(robot: ControlledRobot, body: int) -> float:
    """Return the length of the chain from the first joint to a body, in m; at least 0.1."""
    bodies, length = tree_of(robot.model).bodies, 0.0
    while body != WORLD and bodies[body].parent != WORLD:
        length += float(np.linalg.norm(bodies[body].X_PJ.translation))
        body = bodies[body].parent
    return max(length, 0.1)


def workspace(robot: ControlledRobot) -> Array:
    """Return the lowest x, y and z of the tool, then the highest."""
    box = robot.settings.workspace
    return np.repeat([-UNBOUNDED, UNBOUNDED], 3) if box is None else np.array(box, dtype=float)


def moving_tool(robot: ControlledRobot) -> str:
    """Return the tool's name, or refuse one that the commanded joints cannot move."""
    name = tool_name(robot)
    J = robot.dynamics.featherstone.frame_jacobian(robot.model.neutral(), name)
    if not J[:, robot.joints.index].any():
        raise InputError(
            f"no commanded joint moves frame '{name}': set 'tool_frame' to a link of the arm"
        )
    return name
