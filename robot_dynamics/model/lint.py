"""What is wrong with a robot description that loads: masses, inertias and limits."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

from robot_dynamics.errors import RobotDynamicsWarning
from robot_dynamics.model.defect import Defect
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, link_frame, reading_defects_of, tree_of
from robot_dynamics.model.tree import WORLD


class DefectWarning(RobotDynamicsWarning):
    """The warning that sums up a file's defects as it is loaded."""


def find_defects(model: Model) -> list[Defect]:
    """Return every defect of a model, the serious ones first."""
    defects = [*loading_defects(model), *_massless(model), *_unlimited(model)]
    return sorted(
        defects, key=lambda defect: (not defect.serious, defect.place.line if defect.place else 0)
    )


def loading_defects(model: Model) -> list[Defect]:
    """Return the defects that deserve a warning whenever the robot is loaded."""
    defects = [*reading_defects_of(model), *_impossible_inertias(model)]
    if tree_of(model).bodies and _has_no_mass(model):
        problem = "no moving link has a mass, so every torque is zero. Add <inertial> elements"
        defects.append(Defect("robot", model.name, None, problem, serious=True))
    return defects


def summarize(defects: Iterable[Defect]) -> list[str]:
    """Return one line for each kind of defect, naming the first few that have it."""
    kinds: dict[tuple[str, str], list[Defect]] = defaultdict(list)
    for defect in defects:
        kinds[defect.element, defect.problem].append(defect)
    lines = []
    for (element, problem), alike in kinds.items():
        names = ", ".join(f"'{defect.name}'" for defect in alike[:3])
        more = f" and {len(alike) - 3} more" if len(alike) > 3 else ""
        lines.append(f"{element}s {names}{more}: {problem}" if alike[1:] else str(alike[0]))
    return lines


def _has_no_mass(model: Model) -> bool:
    return not any(body.inertia.mass for body in tree_of(model).bodies)


def _impossible_inertias(model: Model) -> Iterator[Defect]:
    for link in model.links:
        inertia = model.link_inertia(link.name)
        if inertia.is_physical:
            continue
        # A made-up tensor on a sensor's frame does no harm if the body it is welded to is sound.
        body = link_frame(model, link.name).body
        serious = body != WORLD and not tree_of(model).bodies[body].inertia.is_physical
        moments = ", ".join(f"{moment:.4g}" for moment in inertia.principal_axes()[0])
        problem = (
            "impossible inertia: a principal moment is negative or exceeds the other two's sum"
        )
        yield Defect("link", link.name, link.place, problem, f"{moments} kg m²", serious)


def _massless(model: Model) -> Iterator[Defect]:
    if _has_no_mass(model):
        return
    bodies = tree_of(model).bodies
    loaded = [body.inertia.mass > 0 or body.inertia.tensor != Inertia().tensor for body in bodies]
    for index in reversed(range(len(bodies))):
        if loaded[index] and bodies[index].parent != WORLD:
            loaded[bodies[index].parent] = True
    driven = {b.v_index for b, load in zip(bodies, loaded, strict=True) if load or b.rotor_inertia}
    for link in model.links:
        body = bodies[index] if (index := link_frame(model, link.name).body) != WORLD else None
        if body is None or body.link != link.name or body.inertia.mass:
            continue
        if body.v_index in driven:
            yield Defect("link", link.name, link.place, "it moves but has no mass")
        else:
            problem = "no mass here or beyond, so forward dynamics is impossible"
            yield Defect("link", link.name, link.place, problem, f"joint '{body.joint}'", True)


def _unlimited(model: Model) -> Iterator[Defect]:
    noted = {defect.name for defect in reading_defects_of(model) if "limit is" in defect.problem}
    for joint in map(model.joint, model.joint_names):
        limits = {"effort": joint.effort_limit, "velocity": joint.velocity_limit}
        absent = " or ".join(key for key, value in limits.items() if value == math.inf)
        if absent and joint.name not in noted:
            yield Defect("joint", joint.name, joint.place, f"it has no {absent} limit")
