"""A fit's numbers as estimates with uncertainties, and as a new model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.fitting.unknowns import (
    DRIVE_TERMS,
    INERTIAL_NAMES,
    Unknown,
    slices,
)
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, link_frame, tree_of
from robot_dynamics.model.pseudo_inertia import (
    homogeneous,
    parameters_of,
    pseudo_inertia,
)

TERM_NAMES = {
    "friction": "coulomb_friction",
    "damping": "viscous_friction",
    "rotor_inertia": "rotor_inertia",
    "load_friction": "load_friction",
    "offset": "effort_offset",
    "stiffness": "cable_stiffness",
    "gain": "gain",
}
"""The terms of a drive by the names that users see, which are the nodes' where those have one."""
GAIN_PRECISION = 0.05


@dataclass(frozen=True)
class Estimate:
    """One parameter of a link, a joint or the payload, in SI units."""

    part: str
    """'payload', 'link', 'joint', or 'motor' for one that turns with several joints."""
    name: str
    parameter: str
    before: float
    value: float
    uncertainty: float
    """One standard deviation, from the log's noise. It knows nothing of a wrong model structure."""
    determined: bool
    """Whether the log at least halved the doubt about this parameter on its own. For a gain:
    whether it gives it to 5%."""


def is_coupled(unknown: Unknown) -> bool:
    """Return whether this is a term of a motor that turns with several joints."""
    return unknown.kind in DRIVE_TERMS and int(np.count_nonzero(unknown.effect)) > 1


def estimates_of(unknowns: Sequence[Unknown], z: Array, information: Array) -> tuple[Estimate, ...]:
    """Return every parameter's estimate."""
    covariance, found = np.linalg.inv(information), []
    for unknown, place in zip(unknowns, slices(unknowns), strict=True):
        S, drive = unknown.spread, unknown.kind in TERM_NAMES
        after = np.sqrt(np.maximum(np.diag(S @ covariance[place, place] @ S.T), 0))
        halved = after < np.linalg.norm(S, axis=1) / 2
        if unknown.kind == "gain":
            halved = after < GAIN_PRECISION * unknown.at(z[place])
        names = [TERM_NAMES[unknown.kind]] if drive else INERTIAL_NAMES
        columns = (x.tolist() for x in (unknown.prior, unknown.at(z[place]), after, halved))
        part = unknown.kind if not drive else "motor" if is_coupled(unknown) else "joint"
        found += [Estimate(part, unknown.name, *row) for row in zip(names, *columns, strict=True)]
    return tuple(found)


def _with_body(model: Model, link: str, parameters: Array) -> Model:
    """Return the model with a body's whole inertia set, through that of its first link.

    What is welded to that link stays as it is, unless the remainder would be no real body.
    """
    body = link_frame(model, link).body
    welded = [n for n, frame in tree_of(model).frames.items() if frame.body == body and n != link]
    others = [(name, model.link_inertia(name)) for name in welded]
    loaded = model.payload is not None and link_frame(model, model.payload.frame).body == body
    if model.payload and loaded:
        others.append((model.payload.frame, model.payload.inertia))
    remainder = pseudo_inertia(parameters)
    for name, inertia in others:
        T = homogeneous(link_frame(model, name).X_BF)
        remainder = remainder - T @ pseudo_inertia(inertia.parameters) @ T.T
    if np.linalg.eigvalsh(remainder).min() > 0 and all(i.is_physical for _, i in others):
        return model.with_link_inertias({link: Inertia.from_parameters(parameters_of(remainder))})
    emptied = {name: Inertia() for name in welded if model.link_inertia(name) != Inertia()}
    merged = model.with_link_inertias({**emptied, link: Inertia.from_parameters(parameters)})
    return replace(merged, payload=None) if loaded else merged


def updated_model(model: Model, unknowns: Sequence[Unknown], z: Array) -> Model:
    """Return the model with the estimates in it.

    A model has no coupled motors. One that turns at r times its own joint, the last that it names,
    adds |r| Fc, r² Fv and r² J to that joint.
    """
    terms: dict[str, dict[str, float]] = {term: defaultdict(float) for term in DRIVE_TERMS}
    for unknown, place in zip(unknowns, slices(unknowns), strict=True):
        values = unknown.at(z[place])
        if unknown.kind == "payload":
            model = model.with_payload(Inertia.from_parameters(values), unknown.name)
        elif unknown.kind == "link":
            model = _with_body(model, unknown.name, values)
        elif unknown.kind in terms:
            ratio = abs(unknown.effect[0, unknown.index] / unknown.spread[0, 0])
            share = ratio if unknown.kind == "friction" else ratio**2
            terms[unknown.kind][model.joint_names[unknown.index]] += float(share * values[0])
    model = model.with_friction(terms["friction"], terms["damping"])
    return model.with_rotor_inertia(terms["rotor_inertia"])
