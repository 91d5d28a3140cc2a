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

_MAX_LINK_LENGTH = 10.0
_MIN_INERTIA = 0.005
"""kg m². Less than this, as on a frame with a token mass, throws no arm."""


class DefectWarning(RobotDynamicsWarning):
    """The warning that sums up a file's defects as it is loaded."""


_PLACEHOLDER = (
    "the inertia is far too large for the link's mass and size, like a placeholder. "
    "A controller's gains grow with it"
)


def find_defects(model: Model) -> list[Defect]:
    """Return every defect of a model, the serious ones first."""
    defects = [*loading_defects(model), *_massless(model), *_unlimited(model)]
    return sorted(
        defects, key=lambda defect: (not defect.serious, defect.place.line if defect.place else 0)
    )


def loading_defects(model: Model) -> list[Defect]:
    """Return the defects that deserve a warning whenever the robot is loaded."""
    defects = [*reading_defects_of(model), *_impossible_inertias(model), *_out_of_scale(model)]
    if tree_of(model).bodies and _has_no_mass(model):
        problem = "no moving link has a mass, so every torque is zero. Add <inertial> elements"
        defects.append(Defect("robot", model.name, None, problem, serious=True))
    return defects


def has_placeholder_inertia(model: Model) -> bool:
    """Return whether a moving link's inertia is far too large for its mass and size."""
    return any(defect.problem == _PLACEHOLDER for defect in _out_of_scale(model))


def summarize(defects: Iterable[Defect]) -> list[str]:
    """Return one line for each kind of defect, naming the first few that have it."""
    kinds: dict[tuple[str, str], list[Defect]] = defaultdict(list)
    for defect in defects:
        kinds[defect.element, defect.problem].append(defect)
    lines = []
    for (element, problem), alike in kinds.items():
        names = ", ".join(
            f"'{defect.name}'" + (f" ({defect.place.brief})" if defect.place else "")
            for defect in alike[:3]
        )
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


def _out_of_scale(model: Model) -> Iterator[Defect]:
    """Yield lengths that look like millimetres, and inertias too large for their link's size."""
    moving = {x.name for x in model.links if link_frame(model, x.name).body != WORLD}
    joints = [joint for joint in model.joints if joint.parent in moving]
    lengths: dict[str, float] = defaultdict(float)
    for joint in joints:
        length = math.hypot(*joint.origin.translation)
        for name in (joint.parent, joint.child):
            lengths[name] = max(lengths[name], length)
        if length > _MAX_LINK_LENGTH:
            problem = "the origin is so far away that it looks like millimetres. URDF has metres"
            yield Defect("joint", joint.name, joint.place, problem, f"{length:.4g} m")
    longest = max(lengths.values(), default=0.0)
    for link in (link for link in model.links if link.name in moving and link.inertia.mass):
        mass, distance = link.inertia.mass, math.hypot(*link.inertia.com)
        if distance > min(_MAX_LINK_LENGTH, max(_MAX_LINK_LENGTH / 4, 10 * longest)):
            problem = "the centre of mass is so far away that it looks like millimetres"
            yield Defect("link", link.name, link.place, problem, f"{distance:.4g} m")
        # The mass lies this far from its centre, in RMS. In a rod that is 0.29 of the length.
        moments = [link.inertia.tensor[k][k] for k in range(3)]
        radius = math.sqrt(max(sum(moments), 0) / 2 / mass)
        made_up = len(set(moments)) == 1
        size = max(lengths[link.name], 2 * distance, 0.0 if made_up else longest)
        body = tree_of(model).bodies[link_frame(model, link.name).body].inertia
        matters = sum(moments) > max(_MIN_INERTIA, 0.3 * sum(body.tensor[k][k] for k in range(3)))
        if matters and radius > max(2 * size, 0.3 if made_up and size else 1.0):
            detail = f"{max(moments):.4g} kg m² puts {mass:.4g} kg {radius:.2g} m from its centre"
            yield Defect("link", link.name, link.place, _PLACEHOLDER, detail)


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
