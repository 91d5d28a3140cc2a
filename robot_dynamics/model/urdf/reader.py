"""Our own URDF reader: text in, a checked model out. Geometry is never read."""

from __future__ import annotations

import math
from collections.abc import Sequence

from robot_dynamics.errors import ModelError, did_you_mean
from robot_dynamics.model.defect import Defect
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import JOINT_KINDS, ONE_AXIS_KINDS, Joint, Link, Mimic
from robot_dynamics.model.place import Place
from robot_dynamics.model.pose import Triple
from robot_dynamics.model.topology import check_tree, resolve_mimics
from robot_dynamics.model.urdf.element import Reader
from robot_dynamics.model.urdf.xml_text import Element, parse_xml

_OTHER_FORMATS = {"sdf": "SDF", "launch": "a launch file", "html": "a web page"}
_JOINT_TAGS = ("parent", "child", "origin", "axis", "limit", "dynamics", "mimic")


def read_urdf(text: str, origin: str, places: Sequence[Place] = ()) -> Model:
    """Return the robot that URDF text describes. `origin` names the text in messages.

    `places` tells where each line was written, if the text was generated.
    """
    robot = parse_xml(text, origin, places)
    if robot.tag != "robot":
        kind = f"{_OTHER_FORMATS[robot.tag]}, " if robot.tag in _OTHER_FORMATS else ""
        raise ModelError(
            f"{robot.place}: this is {kind}not URDF: "
            f"it starts with <{robot.tag}> in place of <robot>"
        )
    defects: list[Defect] = []
    readers = [Reader(element, defects) for element in robot.children]
    links = tuple(_link(reader) for reader in readers if reader.owner.tag == "link")
    joints = tuple(_joint(reader) for reader in readers if reader.owner.tag == "joint")
    check_tree(links, joints, origin)
    name = robot.attributes.get("name", "").strip() or "robot"
    joints = resolve_mimics(joints)
    return Model(name, links, joints, text, origin, _reading_defects=tuple(defects))


def _link(read: Reader) -> Link:
    inertial = read.children(read.owner, ("inertial",)).get("inertial")
    inertia = _inertia(read, inertial) if inertial else Inertia()
    return Link(read.name, inertia, read.owner.place)


def _inertia(read: Reader, inertial: Element) -> Inertia:
    parts = read.children(inertial, ("origin", "mass", "inertia"))
    if not parts:
        read.note(inertial, "<inertial> is empty, so the link is massless")
        return Inertia()
    if "mass" not in parts:
        raise read.error(inertial, 'has no <mass value="..."/>')
    mass = read.number(parts["mass"], "value")
    if mass < 0:
        raise read.error(parts["mass"], f"is negative: {mass} kg")
    xx = yy = zz = xy = xz = yz = 0.0
    if tensor := parts.get("inertia"):
        xx, yy, zz = (read.number(tensor, key) for key in ("ixx", "iyy", "izz"))
        xy, xz, yz = (read.number(tensor, key, 0.0) for key in ("ixy", "ixz", "iyz"))
        if absent := [key for key in ("ixy", "ixz", "iyz") if key not in tensor.attributes]:
            read.note(tensor, "a missing product of inertia is taken as 0", ", ".join(absent))
    else:
        read.note(inertial, "<inertial> has no <inertia>, so the link is a point mass")
    central = Inertia(mass, tensor=((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)))
    return central.transformed(read.pose(parts.get("origin")))


def _joint(read: Reader) -> Joint:
    name, kind = read.name, read.text(read.owner, "type")
    if kind not in JOINT_KINDS:
        raise read.error(
            read.owner, f"has unknown type '{kind}'. {did_you_mean(kind, JOINT_KINDS)}"
        )
    parts = read.children(read.owner, _JOINT_TAGS)
    for tag in ("parent", "child"):
        if tag not in parts:
            raise read.error(read.owner, f'has no <{tag} link="..."/>')
    parent, child = (read.text(parts[tag], "link") for tag in ("parent", "child"))
    placed = (name, kind, parent, child, read.pose(parts.get("origin")))
    place = read.owner.place
    if kind in ("floating", "planar") and "mimic" in parts:
        raise read.error(parts["mimic"], f"is impossible: a {kind} joint has several coordinates")
    if kind in ("fixed", "floating"):
        return Joint(*placed, place=place)
    axis = _axis(read, parts.get("axis"))
    if kind not in ONE_AXIS_KINDS:
        return Joint(*placed, axis, place=place)
    limits = _limits(read, kind, parts.get("limit"))
    losses = _losses(read, parts.get("dynamics"))
    return Joint(
        *placed, axis, *limits, *losses, mimic=_mimic(read, parts.get("mimic")), place=place
    )


def _axis(read: Reader, axis: Element | None) -> Triple:
    if axis is None:
        return (1.0, 0.0, 0.0)
    x, y, z = read.numbers(axis, "xyz", 3)
    length = math.hypot(x, y, z)
    if not length:
        raise read.error(axis, 'is zero. A moving joint needs a direction, such as xyz="0 0 1".')
    return (x / length, y / length, z / length)


def _limits(read: Reader, kind: str, limit: Element | None) -> tuple[float, float, float, float]:
    """Return the lower, upper, velocity and effort limits; infinite where not specified."""
    if limit is None:
        if kind == "continuous":
            return (-math.inf, math.inf, math.inf, math.inf)
        endless = ', or make its type "continuous"' if kind == "revolute" else ""
        raise read.error(
            read.owner,
            f"is {kind} but has no <limit>. Give it lower, upper, effort and velocity{endless}.",
        )
    keys = ("lower", "upper", "velocity", "effort")
    read.expect_attributes(limit, keys)
    lower, upper, velocity, effort = (
        read.numbers(limit, key, 1, infinite=True)[0] if key in limit.attributes else 0.0
        for key in keys
    )
    if kind != "continuous" and lower > upper:
        raise read.error(limit, f"has lower={lower} above upper={upper}")
    if kind != "continuous" and lower == upper:
        read.note(limit, "the position range is zero, so it is taken as not specified")
    if kind == "continuous" or lower == upper:
        lower, upper = -math.inf, math.inf

    def positive(key: str, value: float) -> float:
        if value > 0:
            return value
        state = "negative" if value else "zero" if key in limit.attributes else "missing"
        read.note(limit, f"the {key} limit is {state}, so it is taken as not specified")
        return math.inf

    return (lower, upper, positive("velocity", velocity), positive("effort", effort))


def _losses(read: Reader, dynamics: Element | None) -> tuple[float, float]:
    if dynamics is None:
        return (0.0, 0.0)
    read.expect_attributes(dynamics, ("damping", "friction"))
    damping, friction = (read.number(dynamics, key, 0.0) for key in ("damping", "friction"))
    if min(damping, friction) < 0:
        raise read.error(dynamics, "has negative damping or friction, which would add energy")
    return (damping, friction)


def _mimic(read: Reader, mimic: Element | None) -> Mimic | None:
    if mimic is None:
        return None
    read.expect_attributes(mimic, ("joint", "multiplier", "offset"))
    multiplier, offset = read.number(mimic, "multiplier", 1.0), read.number(mimic, "offset", 0.0)
    return Mimic(read.text(mimic, "joint"), multiplier, offset)
