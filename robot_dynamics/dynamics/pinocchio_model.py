"""Pinocchio's reading of a file, rebuilt in our coordinates and with the model's edits applied.

Placements, axes and inertias are Pinocchio's. It drops a planar joint's axis and cannot always
couple mimics, so those two come from our reader.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.pinocchio_reading import Reading, inertia_of, pin, read_with_pinocchio
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, edited_links_of, tree_of


@dataclass(frozen=True)
class Skeleton:
    """A massless Pinocchio model with one joint for each body of the tree, in that order.

    A continuous joint is one angle, a planar joint is a chain of three, and mimics are free.
    """

    reading: Reading
    massless: Any
    carriers: dict[int, int]
    """Our joint for each of the reading's."""
    frames: dict[str, int]


def _joint_model(kind: str, axis: Array) -> Any:
    if kind == "floating":
        return pin.JointModelFreeFlyer()
    for letter, unit in zip("XYZ", np.eye(3), strict=True):
        if (axis == unit).all():
            return getattr(pin, f"JointModel{kind[0].upper()}{letter}")()
    return getattr(pin, f"JointModel{kind.capitalize()}Unaligned")(axis)


def build_skeleton(model: Model) -> Skeleton:
    """Return the kinematics of `model.source` as Pinocchio reads it."""
    reading = read_with_pinocchio(model)
    parsed, massless = reading.parsed, pin.Model()
    carriers = {0: 0}
    for number, body in enumerate(tree_of(model).bodies):
        index = 0 if model.floating_base and number == 0 else reading.joints[body.joint]
        if index in carriers:
            parent, placement = carriers[index], pin.SE3.Identity()
        else:
            parent, placement = carriers[parsed.parents[index]], parsed.jointPlacements[index]
        axis = reading.motion(index)[1] if index else None
        joint = _joint_model(body.kind, np.array(body.axis) if axis is None else axis)
        carriers[index] = massless.addJoint(parent, joint, placement, f"joint {number}")
        massless.addJointFrame(carriers[index], 0)
    frames = {
        name: massless.addBodyFrame(name, carriers[link.joint], link.X_JL, 0)
        for name, link in reading.links.items()
    }
    return Skeleton(reading, massless, carriers, frames)


def with_masses(skeleton: Skeleton, model: Model) -> Any:
    """Return the skeleton with the file's inertias, and the edits, payload, rotors and gravity."""
    reading, built = skeleton.reading, skeleton.massless.copy()
    totals = [inertia.toDynamicParameters() for inertia in reading.parsed.inertias]

    def add(name: str, inertia: Any, sign: int = 1) -> None:
        link = reading.links[name]
        totals[link.joint] += sign * link.X_JL.act(inertia).toDynamicParameters()

    for edited in edited_links_of(model):
        add(edited.name, inertia_of(reading.links[edited.name].parameters), -1)
        add(edited.name, _converted(edited.inertia))
    if model.payload:
        add(model.payload.frame, _converted(model.payload.inertia))
    for index, carrier in skeleton.carriers.items():
        if carrier:
            built.inertias[carrier] = inertia_of(totals[index])
    rotors = [body.rotor_inertia for body in tree_of(model).bodies]
    built.armature = np.repeat(np.array(rotors, dtype=float), list(built.nvs)[1:])
    built.gravity = pin.Motion(np.array(model.gravity), np.zeros(3))
    return built


def _converted(inertia: Inertia) -> Any:
    return pin.Inertia(inertia.mass, np.array(inertia.com), np.array(inertia.tensor))


@dataclass(frozen=True)
class Coupling:
    """From our coordinates to the skeleton's: q' = G_q q + offset and v' = G v."""

    G_q: Array
    offset: Array
    G: Array
    own_q: list[int]
    """Where each of our coordinates sits, unchanged, in q'."""
    own_v: list[int]


def coupling_of(skeleton: Skeleton, model: Model) -> Coupling:
    """Return the map that ties each mimic joint to its leader."""
    built = skeleton.massless
    G_q, offset = np.zeros((built.nq, model.nq)), np.zeros(built.nq)
    G = np.zeros((built.nv, model.nv))
    own_q: list[int] = []
    own_v: list[int] = []
    for body, joint in zip(tree_of(model).bodies, list(built.joints)[1:], strict=True):
        q_rows, v_rows = np.arange(joint.nq), np.arange(joint.nv)
        G_q[joint.idx_q + q_rows, body.q_index + q_rows] = body.multiplier
        G[joint.idx_v + v_rows, body.v_index + v_rows] = body.multiplier
        offset[joint.idx_q] = body.offset
        if body.kind == "floating" or not model.joint(body.joint).mimic:
            own_q += range(joint.idx_q, joint.idx_q + joint.nq)
            own_v += range(joint.idx_v, joint.idx_v + joint.nv)
    return Coupling(G_q, offset, G, own_q, own_v)
