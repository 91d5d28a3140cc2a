"""What is estimated, and how far from the robot's description each thing is expected to be."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, link_frame, tree_of
from robot_dynamics.model.pseudo_inertia import (
    cloud,
    homogeneous,
    parameters_of,
    pseudo_inertia,
)
from robot_dynamics.model.tool import overhang, tool_frame
from robot_dynamics.model.tree import WORLD

BODIES = ("payload", "link")
DRIVE_TERMS = ("friction", "damping", "rotor_inertia")
"""The terms of a drive that a `Model` holds. The others: load_friction, offset, stiffness, gain."""
INERTIAL_NAMES = ("m", "m cx", "m cy", "m cz", "Ixx", "Ixy", "Iyy", "Ixz", "Iyz", "Izz")
_LINK_DOUBT = 0.3
"""The share by which a link's description is expected to be off."""


@dataclass(frozen=True, eq=False)
class Unknown:
    """Parameters `prior + spread @ z`, where z is expected to be standard normal.

    They are physically possible where `base + z · basis` is positive semidefinite.
    """

    kind: str
    """One of BODIES, or a term of a drive."""
    name: str
    """The link or the joint."""
    index: int
    """The body that carries the inertia, or the joint's coordinate."""
    prior: Array
    spread: Array
    base: Array
    basis: Array
    effect: Array
    """How z changes that body's parameters, which differs from `spread` by a payload's frame.
    For a drive it is `spread` times the motor's ratio to each joint."""

    def at(self, z: Array) -> Array:
        """Return the parameters for this unknown's own part of z."""
        values = self.prior + self.spread @ z
        if self.kind in (*DRIVE_TERMS, "load_friction"):
            # The barrier leaves a term that is truly zero just above it.
            return np.where(values < 1e-4 * self.spread[0], 0.0, values)
        return np.asarray(values)


def _symmetric_basis() -> Array:
    basis = np.zeros((10, 4, 4))
    for matrix, (i, j) in zip(
        basis, itertools.combinations_with_replacement(range(4), 2), strict=True
    ):
        matrix[i, j] = matrix[j, i] = 1 if i == j else 0.5**0.5
    return basis


def _inertial(model: Model, kind: str, link: str, inertia: Inertia, scale: Array) -> Unknown:
    """Return an inertia whose pseudo-inertia may change by about the pseudo-inertia `scale`."""
    frame, basis, root = link_frame(model, link), _symmetric_basis(), np.linalg.cholesky(scale)
    changes, T, inverse = root @ basis @ root.T, homogeneous(frame.X_BF), np.linalg.inv(root)
    spread = np.column_stack([parameters_of(change) for change in changes])
    effect = np.column_stack([parameters_of(T @ change @ T.T) for change in changes])
    base = inverse @ pseudo_inertia(inertia.parameters) @ inverse.T
    return Unknown(kind, link, frame.body, inertia.parameters, spread, base, basis, effect)


def scales_of(model: Model) -> tuple[float, float]:
    """Return the moving mass and a tenth of the longest chain, as scales for what is unknown."""
    reaches = {WORLD: 0.0}
    for k, body in enumerate(tree_of(model).bodies):
        reaches[k] = reaches[body.parent] + float(np.linalg.norm(body.X_PJ.translation))
    centres = [np.linalg.norm(body.inertia.com) for body in tree_of(model).bodies]
    mass = sum(abs(body.inertia.mass) for body in tree_of(model).bodies)
    return mass or 10.0, float(max(max(reaches.values()) + max(centres), 0.1)) / 10


def payload_unknown(model: Model, frame: str | None = None) -> Unknown:
    """Return the ten parameters of a load at a link, by default the tool."""
    known = model.payload
    frame = frame or (known.frame if known else tool_frame(model, "--payload-frame LINK"))
    if link_frame(model, frame).body == WORLD:
        raise InputError(f"link '{frame}' does not move, so no effort tells of a payload on it")
    if known and known.frame != frame:
        raise InputError(f"the robot already has a payload at '{known.frame}', not at '{frame}'")
    mass, radius = scales_of(model)
    radius = max(radius, overhang(model, frame))
    guess = known.inertia if known else Inertia()
    return _inertial(model, "payload", frame, guess, cloud(mass / 2, (0, 0, 0), radius))


def weighed_payload_unknown(model: Model) -> Unknown:
    """Return the model's payload, whose mass is known to 0.1%, and whose shape is not."""
    assert model.payload
    load, radius = model.payload.inertia, scales_of(model)[1]
    scale = cloud(1e-3 * load.mass, load.com, 100 * radius)
    return _inertial(model, "payload", model.payload.frame, load, scale)


def link_unknowns(model: Model, frame: str | None, doubt: float = _LINK_DOUBT) -> list[Unknown]:
    """Return the ten parameters of each moving body, expected within a share `doubt` of its own."""
    (mass, radius), bodies = scales_of(model), tree_of(model).bodies
    try:
        tool = link_frame(model, frame or tool_frame(model))
    except InputError:
        if frame:
            raise
        tool = None
    unknowns = []
    for k, body in enumerate(bodies):
        sizes, axes = np.linalg.eigh(pseudo_inertia(body.inertia.parameters))
        slack = 0.1 * abs(body.inertia.mass) + 0.01 * mass / len(bodies)
        scale = doubt * (axes * np.abs(sizes) @ axes.T + cloud(slack, body.inertia.com, radius))
        if tool and tool.body == k:  # It may well carry something that the description lacks.
            scale += cloud(mass / 4, tool.X_BF.translation, radius)
        unknowns.append(_inertial(model, "link", body.link, body.inertia, scale))
    return unknowns


def drive_unknown(
    model: Model, term: str, joint: str, doubt: float, ratios: Mapping[str, float] | None = None
) -> Unknown:
    """Return one term of a joint's drive, expected within `doubt` of the model's value.

    With `ratios` it is that of a motor which turns with several joints, and `joint` is its name.
    """
    prior = 1.0 if term == "gain" else 0.0
    if term in DRIVE_TERMS and not ratios:
        prior = getattr(model.joint(joint), term)
    effect = np.zeros((1, model.nv))
    for name, ratio in (ratios or {joint: 1.0}).items():
        effect[0, index := model.v_index(name)] = ratio * doubt
    # These may have either sign, so their bound lies out of reach.
    base = np.array([[1e6 if term in ("offset", "stiffness") else prior / doubt]])
    spread, basis = np.array([[doubt]]), np.ones((1, 1, 1))
    return Unknown(term, joint, index, np.array([prior]), spread, base, basis, effect)


def drive_unknowns(
    model: Model, loads: Mapping[str, float], terms: Sequence[str] = DRIVE_TERMS
) -> list[Unknown]:
    """Return these terms of each joint in `loads`, which has the joint's typical effort."""
    # At 1 rad/s or 1 rad/s², each term may be a fair part of the joint's load.
    doubts = {name: 0.5 * max(load, 1e-3 * max(loads.values())) for name, load in loads.items()}
    return [
        drive_unknown(model, term, name, getattr(model.joint(name), term, 0.0) + doubt)
        for name, doubt in doubts.items()
        for term in terms
    ]


def values_of(unknowns: Sequence[Unknown], z: Array) -> dict[tuple[str, str], Array]:
    """Return the parameters of each unknown, by its kind and name."""
    return {(u.kind, u.name): u.at(z[at]) for u, at in zip(unknowns, slices(unknowns), strict=True)}


def slices(unknowns: Sequence[Unknown]) -> list[slice]:
    """Return where each unknown's z lies in the vector of all."""
    edges = np.cumsum([0, *(len(unknown.prior) for unknown in unknowns)]).tolist()
    return [slice(start, stop) for start, stop in itertools.pairwise(edges)]
