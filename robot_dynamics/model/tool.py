"""Finding the link that tools and payloads are fixed to."""

from __future__ import annotations

import math
import re

from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model, link_frame, tree_of
from robot_dynamics.model.tree import WORLD

# What robot makers call it, the most telling name first.
_USUAL_ENDINGS = ("tool0", "tcp", "tool", "tool_frame", "end_effector", "end_effector_link")
_OTHER_ENDINGS = ("ee_link", "link_ee", "gripper_frame_link", "flange", "tip", "attachment_site")
_FINGER_JOINTS = 3
_GRIPPING = re.compile("gripper|jaw|finger", re.IGNORECASE)


def tool_frame(model: Model, option: str = "the frame") -> str:
    """Return the link at the end of the arm. Where that is unclear, ask for `option`.

    The arm ends at its last body, or where it branches into nothing but fingers.
    """
    bodies = tree_of(model).bodies
    carriers = {body.parent for body in bodies}
    end = WORLD
    while len(children := [i for i, body in enumerate(bodies) if body.parent == end]) == 1:
        end = children[0]
    if end == WORLD or any(_depth_below(model, child) > _FINGER_JOINTS for child in children):
        ends = ", ".join(body.link for i, body in enumerate(bodies) if i not in carriers)
        raise InputError(
            f"robot '{model.name}' has no single end, so give {option}. Its ends: {ends or 'none'}"
        )
    while bodies[end].parent != WORLD and _GRIPPING.search(bodies[end].joint):
        end = bodies[end].parent
    links = [link for link, frame in tree_of(model).frames.items() if frame.body == end]
    for ending in _USUAL_ENDINGS + _OTHER_ENDINGS:
        if named := [link for link in links if link.lower().endswith(ending)]:
            return named[0]
    link = bodies[end].link
    while len(welded := [j.child for j in model.joints if j.parent == link]) == 1 and (
        welded[0] in links
    ):
        link = welded[0]
    return link


def arm_joints(model: Model) -> list[str]:
    """Return the joints between the base and the tool, or all joints if there is no single end."""
    try:
        body = link_frame(model, tool_frame(model)).body
    except InputError:
        return model.joint_names
    on_the_way = set()
    while body != WORLD:
        on_the_way.add(tree_of(model).bodies[body].joint)
        body = tree_of(model).bodies[body].parent
    return [name for name in model.joint_names if name in on_the_way]


def _depth_below(model: Model, body: int) -> int:
    """Return the number of bodies in the longest chain that starts at this one."""
    depths = {body: 1}
    for index, other in enumerate(tree_of(model).bodies):
        if other.parent in depths:
            depths[index] = depths[other.parent] + 1
    return max(depths.values())


def overhang(model: Model, link: str) -> float:
    """Return how much further from its joint a body's centre of mass is than a link on it, in m.

    Where a long link has no frame at its tip, a load lies at least that far from the one it has.
    """
    frame = link_frame(model, link)
    centre = tree_of(model).bodies[frame.body].inertia.com
    return math.hypot(*centre) - math.hypot(*frame.X_BF.translation)
