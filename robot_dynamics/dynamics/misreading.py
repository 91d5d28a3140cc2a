"""Where our URDF reader and Pinocchio's understand one file differently."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.pinocchio_reading import Reading, inertia_of, read_with_pinocchio
from robot_dynamics.model.defect import Defect
from robot_dynamics.model.model import Model

_PROBLEM = "the two parsers read its {} differently"
_TOLERANCE = 1e-9


def misread_parts(model: Model) -> list[Defect]:
    """Return each link and joint whose numbers the two parsers disagree on. Nothing compiles."""
    reading = read_with_pinocchio(model)
    return [*_links(model, reading), *_joints(model, reading)]


def _shown(values: Array) -> str:
    return " ".join(f"{value + 0.0:.6g}" for value in values)


def _links(model: Model, reading: Reading) -> Iterator[Defect]:
    for link in model.links:
        theirs = reading.links[link.name]
        # Pinocchio's figure for a link may be what is left of a larger body, with that rounding.
        rounding = 1e-13 * np.abs(reading.parsed.inertias[theirs.joint].toDynamicParameters()).max()
        ours = link.inertia.parameters
        wrong = np.abs(ours - theirs.parameters) > _TOLERANCE * np.abs(ours).max() + rounding
        if not wrong.any():
            continue
        other = inertia_of(theirs.parameters)
        if wrong[0]:
            what, unit, pair = "mass", "kg", (ours[:1], theirs.parameters[:1])
        elif wrong[1:4].any():
            what, unit, pair = "centre of mass", "m", (np.array(link.inertia.com), other.lever)
        else:
            entries = ([0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2])
            what, unit = "inertia tensor", "kg m², as xx yy zz xy xz yz"
            central = np.where(np.abs(other.inertia) > rounding, other.inertia, 0)
            pair = (np.array(link.inertia.tensor)[entries], central[entries])
        detail = f"ours {_shown(pair[0])}, Pinocchio's {_shown(pair[1])} {unit}"
        yield Defect("link", link.name, link.place, _PROBLEM.format(what), detail, serious=True)


def _joints(model: Model, reading: Reading) -> Iterator[Defect]:
    for joint in model.joints:
        index = reading.joints.get(joint.name)
        X_BJ = reading.parsed.jointPlacements[index] if index else reading.links[joint.child].X_JL
        origin = reading.links[joint.parent].X_JL.actInv(X_BJ)
        pairs: dict[str, tuple[Any, Any]] = {
            "position": (joint.origin.translation, origin.translation),
            "rotation": (joint.origin.rotation, origin.rotation),
            "axis": (joint.axis, reading.motion(index)[1] if index else None),
        }
        for what, (ours, theirs) in pairs.items():
            if theirs is not None and not np.allclose(ours, theirs, _TOLERANCE, _TOLERANCE):
                detail = f"ours {_shown(np.ravel(ours))}, Pinocchio's {_shown(np.ravel(theirs))}"
                yield Defect("joint", joint.name, joint.place, _PROBLEM.format(what), detail, True)
