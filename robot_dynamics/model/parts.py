"""Links and joints, as a robot description states them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.place import Place
from robot_dynamics.model.pose import Pose, Triple, triple

ONE_AXIS_KINDS = ("revolute", "continuous", "prismatic")
JOINT_KINDS = (*ONE_AXIS_KINDS, "fixed", "floating", "planar")


def units_of(kind: str) -> tuple[str, str, str]:
    """Return the units of position, effort and inertia for a kind of joint."""
    return ("m", "N", "kg") if kind == "prismatic" else ("rad", "N m", "kg m²")


@dataclass(frozen=True)
class Link:
    """A rigid body, with its inertia in its own frame."""

    name: str
    inertia: Inertia = field(default_factory=Inertia)
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Mimic:
    """position = multiplier * (position of `joint`) + offset, where `joint` is no mimic itself."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Joint:
    """What connects a child link to its parent. A limit that is not specified is infinite."""

    name: str
    kind: str
    parent: str
    child: str
    origin: Pose = field(default_factory=Pose)
    axis: Triple = (1.0, 0.0, 0.0)
    """A unit vector in the joint's frame; for a planar joint, the plane's normal."""
    lower: float = -math.inf
    upper: float = math.inf
    velocity_limit: float = math.inf
    effort_limit: float = math.inf
    damping: float = 0.0
    friction: float = 0.0
    rotor_inertia: float = 0.0
    """The rotor's inertia as the joint feels it: times the gear ratio squared."""
    mimic: Mimic | None = None
    place: Place | None = field(default=None, compare=False)


def displacement(joint: Joint, position: float) -> Pose:
    """Return the child's pose in the frame of a one-axis joint at that position."""
    axis = np.array(joint.axis)
    if joint.kind == "prismatic":
        return Pose(translation=triple(axis * position))
    quaternion = [*(axis * math.sin(position / 2)), math.cos(position / 2)]
    return Pose.from_xyz_quaternion((0, 0, 0), quaternion)


@dataclass(frozen=True)
class Payload:
    """An inertia fixed to a link, given in that link's frame."""

    frame: str
    inertia: Inertia
