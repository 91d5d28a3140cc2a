"""A robot's masses, lengths, payload and gravity, each as a number or as a symbol."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.featherstone.mechanism import Mechanism, skeleton_of
from robot_dynamics.featherstone.spatial import SpatialInertia, Transform
from robot_dynamics.featherstone.vectors import Mat3, Vec3
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, link_frame, tree_of
from robot_dynamics.model.tree import WORLD

GROUPS = ("masses", "lengths", "payload", "gravity")

# A right angle written to nine decimals would otherwise double the number of terms.
_SNAP = 1e-9


@dataclass(frozen=True)
class Parameter:
    """A symbol, the value that it has in the model, and what it is."""

    symbol: Any
    value: float
    unit: str
    meaning: str


Choose = Callable[[str, str, float, str, str], Scalar]
"""From a parameter's group, name, value, unit and meaning to the scalar that stands for it."""


def symbolic_parameters(model: Model, symbolic: Collection[str]) -> list[Parameter]:
    """Return the symbols of these groups. Whatever is zero in the model stays zero."""
    for group in symbolic:
        if group not in GROUPS:
            raise InputError(f"'{group}' cannot be made symbolic. {did_you_mean(group, GROUPS)}")
    found = []

    def note(group: str, name: str, value: float, unit: str, meaning: str) -> float:
        if group in symbolic:
            found.append(Parameter(sympy.Symbol(name), value, unit, meaning))
        return value

    _mechanism(model, note)
    return found


def mechanism_with(
    model: Model, parameters: Sequence[Parameter], scalars: Sequence[Scalar]
) -> Mechanism:
    """Return the model's mechanism with a scalar in the place of each parameter."""
    named = {p.symbol.name: scalar for p, scalar in zip(parameters, scalars, strict=True)}
    return _mechanism(model, lambda group, name, value, unit, meaning: named.get(name, value))


def _snapped(values: Iterable[float]) -> list[float]:
    return [float(round(x)) if abs(x - round(x)) < _SNAP else x for x in values]


def _offset(choose: Choose, group: str, name: str, vector: Iterable[float], meaning: str) -> Vec3:
    """Return a position whose symbols are lengths: their signs stay in the equations."""
    values = _snapped(vector)
    several = values.count(0) < 2
    parts = [
        math.copysign(1, x)
        * choose(group, name + axis * several, abs(x), "m", f"{meaning}, {axis}")
        if x
        else 0.0
        for axis, x in zip("xyz", values, strict=True)
    ]
    return Vec3(*parts)


def _inertia(choose: Choose, inertia: Inertia, tag: str, what: str) -> SpatialInertia:
    masses, lengths = ("payload", "payload") if tag == "p" else ("masses", "lengths")
    mass, centre = 0.0, Vec3()
    if inertia.mass or tag == "p":
        mass = choose(masses, f"m{tag}", inertia.mass, "kg", f"mass of {what}")
        centre = _offset(choose, lengths, f"lc{tag}", inertia.com, f"centre of mass of {what}")
    J: list[list[Scalar]] = [[0.0] * 3 for _ in range(3)]
    size = inertia.tensor_about((0, 0, 0)).trace()
    for i, j in ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)):
        if abs(value := inertia.tensor[i][j]) > 1e-2 * _SNAP * size:
            name, meaning = f"I{tag}{'xyz'[i]}{'xyz'[j]}", f"inertia of {what} about its centre"
            J[i][j] = J[j][i] = choose(masses, name, value, "kg m^2", meaning)
    return SpatialInertia(mass, Vec3(), Mat3.of(J)).to_parent(Transform(p=centre))


def _mechanism(model: Model, choose: Choose) -> Mechanism:
    bodies = []
    rotors: list[Scalar] = [0.0] * model.nv
    unloaded = tree_of(replace(model, payload=None)).bodies
    for i, (body, skeleton) in enumerate(zip(unloaded, skeleton_of(model).bodies, strict=True), 1):
        parent = "the world" if body.parent == WORLD else unloaded[body.parent].link
        meaning = f"origin of {body.joint} in {parent}"
        origin = _offset(choose, "lengths", f"l{i - 1}", body.X_PJ.translation, meaning)
        X_PJ = Transform(Mat3.of(map(_snapped, body.X_PJ.rotation)), origin)
        inertia = _inertia(choose, body.inertia, str(i), body.link)
        if model.payload and (frame := link_frame(model, model.payload.frame)).body == i - 1:
            load = model.payload.inertia.transformed(frame.X_BF)
            inertia += _inertia(choose, load, "p", f"the payload on {body.link}")
        if body.rotor_inertia:
            rotor = choose(
                "masses", f"Ir{i}", body.rotor_inertia, "kg m^2", f"rotor of {body.joint}"
            )
            rotors[body.v_index] += body.multiplier**2 * rotor
        bodies.append(replace(skeleton, X_PJ=X_PJ, inertia=inertia))
    strength = math.hypot(*model.gravity)
    g = choose("gravity", "g", strength, "m/s^2", "gravity") if strength else 0.0
    gravity = Vec3(*(x / (strength or 1) for x in model.gravity)) * g
    return Mechanism(tuple(bodies), model.nq, gravity, tuple(rotors))
