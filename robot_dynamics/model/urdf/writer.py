"""Writing a model as URDF."""

from __future__ import annotations

import math
import warnings
from collections.abc import Container, Iterable, Sequence
from dataclasses import asdict
from typing import Any
from xml.sax.saxutils import quoteattr

from robot_dynamics.errors import RobotDynamicsWarning
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, edited_links_of
from robot_dynamics.model.parts import ONE_AXIS_KINDS, Joint, Link
from robot_dynamics.model.tree import FLOATING_BASE
from robot_dynamics.model.urdf.xml_dom import build_document


def to_urdf(model: Model) -> str:
    """Return the model's URDF with its edits written in, and all else, such as meshes, kept.

    A payload becomes a welded link, and a floating base a floating joint. URDF has no place for
    rotor inertia, nor for a gravity other than the default: losing either gets a warning.
    """
    if model.gravity != Model.gravity:
        message = f"URDF cannot hold gravity: load it with gravity={model.gravity} again"
        warnings.warn(message, RobotDynamicsWarning, stacklevel=2)
    if rotors := [joint.name for joint in model.joints if joint.rotor_inertia]:
        message = f"URDF cannot hold rotor inertia: set it again on {', '.join(rotors)}"
        warnings.warn(message, RobotDynamicsWarning, stacklevel=2)
    document = build_document(model.source, model.origin, keep_comments=True)
    robot = document.documentElement
    edited = {link.name: link.inertia for link in edited_links_of(model)}
    for link in _children(robot, "link"):
        if (name := link.getAttribute("name")) in edited:
            _put(link, _inertial(edited[name]), replacing=_children(link, "inertial"))
        for inertial in _children(link, "inertial"):
            _strip_numbers(inertial)
    for joint in _children(robot, "joint"):
        _write_friction(joint, model.joint(joint.getAttribute("name")))

    links, joints = {link.name for link in model.links}, {joint.name for joint in model.joints}
    if model.payload:
        load = Link(_unused("payload", links), model.payload.inertia)
        weld = Joint(_unused("payload_joint", joints), "fixed", model.payload.frame, load.name)
        _put(robot, _joint(weld))
        _put(robot, _link(load))
    if model.floating_base:
        world = Link(_unused("world", links))
        _put(robot, _link(world))
        _put(robot, _joint(Joint(FLOATING_BASE, "floating", world.name, model.root)))
    return "\n".join(['<?xml version="1.0"?>', *(node.toxml() for node in document.childNodes), ""])


def urdf_of_parts(name: str, links: Sequence[Link], joints: Sequence[Joint]) -> str:
    """Return the URDF of links and joints that no file describes."""
    parts = [line for lines in (*map(_link, links), *map(_joint, joints)) for line in lines]
    return "\n".join(_element("robot", parts, name=name)) + "\n"


def _numbers(values: Iterable[float]) -> str:
    return " ".join(repr(float(value) + 0.0).removesuffix(".0") for value in values)


def _element(tag: str, inside: Sequence[str] = (), **attributes: Any) -> list[str]:
    opening = f"<{tag}"
    for key, value in attributes.items():
        numbers = value if isinstance(value, tuple) else [value]
        opening += f" {key}={quoteattr(value if isinstance(value, str) else _numbers(numbers))}"
    if not inside:
        return [f"{opening}/>"]
    return [f"{opening}>", *(f"  {line}" for line in inside), f"</{tag}>"]


def _inertial(inertia: Inertia) -> list[str]:
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = inertia.tensor
    inside = _element("origin", xyz=inertia.com, rpy=(0, 0, 0))
    inside += _element("mass", value=inertia.mass)
    inside += _element("inertia", ixx=xx, ixy=xy, ixz=xz, iyy=yy, iyz=yz, izz=zz)
    return _element("inertial", inside)


def _link(link: Link) -> list[str]:
    inside = _inertial(link.inertia) if link.inertia != Inertia() else []
    return _element("link", inside, name=link.name)


def _joint(joint: Joint) -> list[str]:
    inside = _element("parent", link=joint.parent) + _element("child", link=joint.child)
    inside += _element("origin", xyz=joint.origin.translation, rpy=joint.origin.rpy)
    if joint.kind in ONE_AXIS_KINDS:
        inside += _element("axis", xyz=joint.axis)
        limits = {"effort": joint.effort_limit, "velocity": joint.velocity_limit}
        if joint.kind != "continuous":
            limits = {"lower": joint.lower, "upper": joint.upper, **limits}
        # URDF has no infinity. Zero is the usual way to leave a limit open.
        stated = {key: value if math.isfinite(value) else 0 for key, value in limits.items()}
        if joint.kind != "continuous" or any(stated.values()):
            inside += _element("limit", (), **stated)
        if joint.damping or joint.friction:
            inside += _element("dynamics", damping=joint.damping, friction=joint.friction)
        if joint.mimic:
            inside += _element("mimic", (), **asdict(joint.mimic))
    return _element("joint", inside, name=joint.name, type=joint.kind)


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _children(parent: Any, tag: str) -> list[Any]:
    return [node for node in parent.childNodes if getattr(node, "tagName", None) == tag]


def _put(parent: Any, lines: list[str], replacing: Sequence[Any] = ()) -> None:
    """Add an element to the robot, a link or a joint: last, or in the place of others."""
    document = parent.ownerDocument
    outer = "\n" if parent is document.documentElement else "\n  "
    made = build_document(f"{outer}  ".join(lines), "URDF text").documentElement
    element = document.importNode(made, True)
    if replacing:
        parent.insertBefore(element, replacing[0])
        for old in replacing:
            parent.removeChild(old)
        return
    last = parent.lastChild
    if last and last.nodeType == last.TEXT_NODE and not last.data.strip():
        parent.removeChild(last)
    for node in (document.createTextNode(f"{outer}  "), element, document.createTextNode(outer)):
        parent.appendChild(node)


def _strip_numbers(inertial: Any) -> None:
    """Drop stray whitespace, for which other parsers throw the whole tensor away."""
    for element in inertial.getElementsByTagName("*"):
        for key, value in element.attributes.items():
            element.setAttribute(key, " ".join(value.split()))


def _write_friction(element: Any, joint: Joint) -> None:
    if joint.kind not in ONE_AXIS_KINDS:
        return
    if not _children(element, "dynamics") and (joint.damping or joint.friction):
        _put(element, _element("dynamics"))
    for dynamics in _children(element, "dynamics")[:1]:
        dynamics.setAttribute("damping", _numbers([joint.damping]))
        dynamics.setAttribute("friction", _numbers([joint.friction]))
