"""A valid pose to start from: inside the limits, with loops closed and nothing sunk in."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.featherstone.configuration import normalised
from robot_dynamics.featherstone.mechanism import skeleton_of
from robot_dynamics.model.model import Model, tree_of
from robot_dynamics.simulation.physics.constraints import Constraints
from robot_dynamics.simulation.physics.loops import ClosedLoops
from robot_dynamics.simulation.scene import Scene
from robot_dynamics.simulation.vectors import finite_vector

_MAX_START_PENETRATION = 1e-3

StartPose = ArrayLike | Mapping[str, float] | None


def start_pose(model: Model, given: StartPose, scene: Scene, constraints: Constraints) -> Array:
    """Return q for a whole configuration, or for some joints' positions by name.

    In the second case the other joints are neutral, and a floating base is lifted onto the planes.
    """
    by_name = given is None or isinstance(given, Mapping)
    if isinstance(given, Mapping | None):
        q = model.neutral()
        for name, position in (given or {}).items():
            q[model.q_index(name)] = finite_vector([position], 1, f"the position of '{name}'")[0]
    else:
        q = _with_unit_quaternions(model, finite_vector(given, model.nq, "q0"))
    for joint in map(model.joint, model.joint_names):
        if not joint.lower <= (position := q[model.q_index(joint.name)]) <= joint.upper:
            raise InputError(
                f"joint '{joint.name}' cannot start at {position:g}: "
                f"its limits are {joint.lower:g} to {joint.upper:g}"
            )
    if scene.loops:
        q = ClosedLoops(model, scene).assemble(q)
    if constraints.contacts:
        if by_name and tree_of(model).bodies[0].kind == "floating":
            _lift(model, q, constraints)
        depth, contact = _deepest(q, constraints)
        if depth > _MAX_START_PENETRATION:
            raise InputError(
                f"link '{constraints.contacts[contact][0].link}' starts {depth:.3g} m inside a "
                "plane: start from another pose, or move the plane"
            )
    return q


def _with_unit_quaternions(model: Model, q: Array) -> Array:
    for body in tree_of(model).bodies:
        if body.kind == "floating" and np.linalg.norm(q[body.q_index + 3 :][:4]) < 1e-9:
            raise InputError(f"the quaternion of '{body.joint}' is zero: upright is 0, 0, 0, 1")
    return np.array(normalised(skeleton_of(model), q.tolist()))


def _deepest(q: Array, constraints: Constraints) -> tuple[float, int]:
    depths = -constraints.at(q)[0][constraints.loop_rows :: 3]
    return float(depths.max()), int(depths.argmax())


def _lift(model: Model, q: Array, constraints: Constraints) -> None:
    R_WJ = np.array(tree_of(model).bodies[0].X_PJ.rotation)
    for _ in constraints.contacts:
        depth, contact = _deepest(q, constraints)
        q[:3] += max(depth, 0.0) * constraints.axes[contact, 0] @ R_WJ
