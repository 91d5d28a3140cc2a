"""Checks that links and joints form one tree, and that each mimic has a joint to follow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from robot_dynamics.errors import ModelError, did_you_mean
from robot_dynamics.model.parts import ONE_AXIS_KINDS, Joint, Link, Mimic
from robot_dynamics.model.tree import depth_first

Part = TypeVar("Part", Link, Joint)


def _error(part: Link | Joint, problem: str) -> ModelError:
    element = type(part).__name__.lower()
    return ModelError(f"{part.place}: {element} '{part.name}' {problem}")


def _where(part: Link | Joint) -> str:
    return part.place.brief if part.place else "no file"


def _by_name(parts: Sequence[Part]) -> dict[str, Part]:
    named: dict[str, Part] = {}
    for part in parts:
        if part.name in named:
            first = _where(named[part.name])
            raise _error(part, f"is defined twice, first at {first}. Rename one.")
        named[part.name] = part
    return named


def check_tree(links: Sequence[Link], joints: Sequence[Joint], origin: str) -> None:
    """Raise unless names are unique and the joints connect all links into one tree."""
    if not links:
        raise ModelError(
            f"{origin}: <robot> has no <link>. If the file only defines xacro macros, "
            "load the file that uses them."
        )
    names = _by_name(links)
    _by_name(joints)
    parent_joint: dict[str, Joint] = {}
    for joint in joints:
        for role, link in (("parent", joint.parent), ("child", joint.child)):
            if link not in names:
                hint = did_you_mean(link, names)
                if link == "world":
                    hint = 'Add <link name="world"/>.'
                raise _error(joint, f"has {role} '{link}', which is not a link. {hint}")
        if other := parent_joint.get(joint.child):
            raise _error(
                joint,
                f"gives link '{joint.child}' a second parent, after joint '{other.name}' "
                f"({_where(other)}). A URDF is a tree: it cannot close a loop.",
            )
        parent_joint[joint.child] = joint

    roots = [link for link in links if link.name not in parent_joint]
    if len(roots) > 1:
        listed = ", ".join(f"'{link.name}' ({_where(link)})" for link in roots[:10])
        raise ModelError(
            f"{origin}: {len(roots)} links have no parent: {listed}. "
            "A robot has one root: connect the others with joints."
        )
    reached = {joint.name for root in roots for joint in depth_first(root.name, joints)}
    if stray := next((joint for joint in joints if joint.name not in reached), None):
        seen = set()
        while stray.name not in seen:
            seen.add(stray.name)
            stray = parent_joint[stray.parent]
        raise _error(stray, f"closes a loop: link '{stray.child}' is its own ancestor")


def resolve_mimics(joints: Sequence[Joint]) -> tuple[Joint, ...]:
    """Return the joints with each chain of mimics composed into one step to its leader."""
    named = {joint.name: joint for joint in joints}
    for joint in joints:
        if not joint.mimic:
            continue
        leader = joint.mimic.joint
        if leader not in named:
            hint = did_you_mean(leader, [name for name in named if name != joint.name])
            raise _error(joint, f"has a <mimic> of '{leader}', which is no joint. {hint}")
        if named[leader].kind not in ONE_AXIS_KINDS:
            raise _error(
                joint,
                f"has a <mimic> of '{leader}', which is {named[leader].kind}. "
                "Only a revolute, continuous or prismatic joint can be followed.",
            )

    def resolved(joint: Joint) -> Joint:
        mimic, seen = joint.mimic, {joint.name}
        while mimic and (step := named[mimic.joint].mimic):
            if mimic.joint in seen:
                raise _error(joint, f"has a <mimic> that circles back to '{mimic.joint}'")
            seen.add(mimic.joint)
            offset = mimic.multiplier * step.offset + mimic.offset
            mimic = Mimic(step.joint, mimic.multiplier * step.multiplier, offset)
        return joint if mimic is joint.mimic else replace(joint, mimic=mimic)

    return tuple(resolved(joint) for joint in joints)
