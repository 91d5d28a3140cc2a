"""Move inertia toward the base without changing the dynamics, so that more terms are zero.

A part of a body that looks the same at every position of its joint may as well belong to the
parent. This is the regrouping behind Gautier and Khalil's (1990) base parameters.
"""

from __future__ import annotations

from dataclasses import replace

from robot_dynamics.featherstone.mechanism import Body, Mechanism
from robot_dynamics.featherstone.spatial import SpatialInertia
from robot_dynamics.featherstone.vectors import AXES, IDENTITY
from robot_dynamics.model.tree import WORLD


def _unmoved_part(body: Body, inertia: SpatialInertia) -> SpatialInertia:
    """Return the part of an inertia that the joint's motion leaves as it is.

    For a hinge along u: the mass, the first moment u uᵀ h, and a ring's tensor k (1 - u uᵀ).
    For a slide: the tensor.
    """
    if body.kind == "prismatic":
        return SpatialInertia(I=inertia.I)
    if body.kind == "floating":
        return SpatialInertia()
    u = body.axis
    across = min(AXES, key=lambda e: abs(e.dot(u)))
    ring = (IDENTITY - u.outer(u)) * across.dot(inertia.I.times(across))
    return SpatialInertia(inertia.m, u * u.dot(inertia.h), ring)


def regrouped(mechanism: Mechanism) -> Mechanism:
    """Return a mechanism with the same M, C and g, though not the same centre of mass."""
    inertias = [body.inertia for body in mechanism.bodies]
    for i, body in mechanism.inward():
        part = _unmoved_part(body, inertias[i])
        inertias[i] -= part
        if body.parent != WORLD:
            inertias[body.parent] += part.to_parent(body.X_PJ)
    bodies = zip(mechanism.bodies, inertias, strict=True)
    return replace(mechanism, bodies=tuple(replace(b, inertia=inertia) for b, inertia in bodies))
