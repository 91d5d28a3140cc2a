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
from robot_dynamics.model.urdf.extras import leftover_xacro, without_broken_extras
from robot_dynamics.model.urdf.ignored import ignored_in
from robot_dynamics.model.urdf.xml_text import Element, parse_xml

_OTHER_FORMATS = {"sdf": "SDF", "launch": "a launch file", "html": "a web page"}


def read_urdf(text: str, origin: str, places: Sequence[Place] = ()) -> Model:
    """Return the robot that URDF text describes. `origin` names the text in messages.

    `places` tells where each line was written, if the text was generated.
    """
    text, broken = without_broken_extras(text)
    robot = parse_xml(text, origin, places)
    if robot.tag != "robot":
        kind = f"{_OTHER_FORMATS[robot.tag]}, " if robot.tag in _OTHER_FORMATS else ""
        raise ModelError(
            f"{robot.place}: this is {kind}not URDF: "
            f"it starts with <{robot.tag}> in place of <robot>"
        )
    name = robot.attributes.get("name", "").strip() or "robot"
    defects = [
        Defect("robot", name, places[line - 1] if places else Place(origin, line), problem)
        for line, problem in (*broken, *leftover_xacro(text))
    ]
    readers = []
    for element in robot.children:
        if element.tag in ("link", "joint"):
            readers.append(Reader(element, defects))
        else:
            problem = f"<{element.tag}> is ignored, since it is in no <link> or <joint>"
            defects.append(Defect("robot", name, element.place, problem))
    links = tuple(_link(reader) for reader in readers if reader.owner.tag == "link")
    joints = tuple(_joint(reader) for reader in readers if reader.owner.tag == "joint")
    check_tree(links, joints, origin)
    for reader in readers:
        for element, problem in ignored_in(reader.owner):
            reader.note(element, problem)
    joints = resolve_mimics(joints)
    return Model(name, links, joints, text, origin, _reading_defects=tuple(defects))


def _link(read: Reader) -> Link:
    inertial = read.children(read.owner).get("inertial")
    inertia = _inertia(read, inertial) if inertial else Inertia()
    return Link(read.name, inertia, read.owner.place)


def _inertia(read: Reader, inertial: Element) -> Inertia:
    parts = read.children(inertial)
    if not parts.keys() & {"origin", "mass", "inertia"}:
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
    parts = read.children(read.owner)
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


def _look_like_degrees(lower: float, upper: float) -> bool:
    """Return whether limits are whole angles of a turn at most. 100 and the like mean no limit."""
    largest = max(-lower, upper)
    return 30 <= largest <= 360 and not lower % 1 and not upper % 1 and bool(largest % 100)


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
    unused = ("lower", "upper") if kind == "continuous" else ()
    lower, upper, velocity, effort = (
        read.numbers(limit, key, 1, infinite=True)[0]
        if key in limit.attributes and key not in unused
        else 0.0
        for key in ("lower", "upper", "velocity", "effort")
    )
    if lower > upper and not {"lower", "upper"} <= limit.attributes.keys():
        raise read.error(limit, f"has lower={lower} above upper={upper}. Give both.")
    if lower > upper:
        read.note(limit, "lower is above upper, so the two are taken as exchanged")
        lower, upper = upper, lower
    if kind == "revolute" and _look_like_degrees(lower, upper):
        problem = "the position limits look like degrees. URDF has radians"
        read.note(limit, problem, f"{lower:g} to {upper:g}")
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
    damping, friction = (read.number(dynamics, key, 0.0) for key in ("damping", "friction"))
    if min(damping, friction) < 0:
        raise read.error(dynamics, "has negative damping or friction, which would add energy")
    return (damping, friction)


def _mimic(read: Reader, mimic: Element | None) -> Mimic | None:
    if mimic is None:
        return None
    multiplier, offset = read.number(mimic, "multiplier", 1.0), read.number(mimic, "offset", 0.0)
    return Mimic(read.text(mimic, "joint"), multiplier, offset)
