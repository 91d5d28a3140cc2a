"""The YAML file of motors and gearboxes."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, carrying
from robot_dynamics.model.parts import Joint, Payload
from robot_dynamics.trajectory.files.yaml_text import as_mapping, as_number, load_yaml

VERSION = "1"
_TORQUES = ("peak_torque", "continuous_torque")
_MAX_RATIO = 1e12
_FIELDS = {
    "motor": ("inertia", "mass", *_TORQUES, "max_rpm"),
    "gearbox": ("ratio", "lead", "efficiency", "inertia", "mass", *_TORQUES, "max_rpm"),
}


@dataclass(frozen=True)
class Curve:
    """A torque rating over the motor's speed: straight between points, and level beyond them."""

    rpm: tuple[float, ...] = (0.0,)
    torque: tuple[float, ...] = (math.inf,)

    def at(self, rpm: ArrayLike) -> Array:
        """Return the rating at these speeds, in either direction."""
        return np.asarray(np.interp(np.abs(rpm), self.rpm, self.torque))


@dataclass(frozen=True)
class Ratings:
    """What a motor or a gearbox can take. Speeds are at the motor's shaft."""

    peak_torque: Curve
    continuous_torque: Curve
    max_rpm: float


@dataclass(frozen=True)
class Drive:
    """A motor with its gearbox."""

    ratio: float
    """Radians of the motor for each radian or metre of the joint."""
    efficiency: float
    inertia: float
    """Of the rotor and the gearbox together, at the motor's shaft."""
    motor: Ratings
    gearbox: Ratings
    brake: bool
    """Whether a brake holds the joint during the rest after the motion."""
    housing: Payload | None
    """The mass of both, on the link that carries them."""

    @property
    def reflected_inertia(self) -> float:
        """The drive's inertia as the joint feels it."""
        return self.inertia * self.ratio**2


def _amount(where: str, key: str, text: Any, may_be_zero: bool = False) -> float:
    value, top = as_number(f"{where}: '{key}'", text), 1 if key == "efficiency" else math.inf
    if not (0 < value <= top or (may_be_zero and value == 0)):
        wanted = "above 0 and at most 1" if top == 1 else "a number above 0, with no unit"
        raise InputError(f"{where}: '{key}' must be {wanted}, not '{text}'")
    return value


def _curve(where: str, key: str, node: Any) -> Curve:
    if not isinstance(node, dict | list):
        return Curve(torque=(_amount(where, key, node),))
    given = node.items() if isinstance(node, dict) else ()
    points = {_amount(where, f"{key} rpm", n, True): _amount(where, key, t, True) for n, t in given}
    if len(points) < max(2, len(node)) or not any(points.values()):
        raise InputError(
            f"{where}: a curve for '{key}' has a torque for each of two or more speeds in rpm, "
            "as {0: 9.5, 3000: 9.5, 4500: 4}"
        )
    return Curve(tuple(sorted(points)), tuple(points[rpm] for rpm in sorted(points)))


def _part(where: str, part: str, entry: dict[str, Any]) -> tuple[dict[str, float], Ratings]:
    where = f"{where}, {part}"
    given = as_mapping(where, entry.get(part, {}), _FIELDS[part])
    peak, continuous = (_curve(where, k, given.pop(k)) if k in given else Curve() for k in _TORQUES)
    numbers = {k: _amount(where, k, text, k in ("inertia", "mass")) for k, text in given.items()}
    # Nothing is known of a speed beyond the end of a curve.
    ends = [curve.rpm[-1] for curve in (peak, continuous) if len(curve.rpm) > 1]
    return numbers, Ratings(peak, continuous, min([numbers.get("max_rpm", math.inf), *ends]))


def _housing(
    where: str, entry: dict[str, Any], mass: float, joint: Joint, model: Model
) -> Payload | None:
    """Return a point mass: by default at the joint, on the link before it."""
    if "mounted" not in entry:
        return Payload(joint.parent, Inertia(mass, joint.origin.translation)) if mass else None
    given = as_mapping(f"{where}, mounted", entry["mounted"], ("link", "at"))
    link, at = str(given.get("link", joint.parent)), given.get("at")
    if link not in (links := [link.name for link in model.links]):
        raise InputError(f"{where}, mounted: '{link}' is no link. {did_you_mean(link, links)}")
    if not mass or not isinstance(at, list) or len(at) != 3:
        raise InputError(f"{where}: 'mounted' needs a 'mass', and 'at: [x, y, z]' in m in its link")
    return Payload(link, Inertia(mass, [as_number(f"{where}, mounted: 'at'", x) for x in at]))


def _drive(where: str, node: Any, joint: Joint, model: Model) -> Drive:
    entry = as_mapping(where, node, (*_FIELDS, "brake", "mounted"))
    (motor, motor_ratings), (gearbox, gearbox_ratings) = (_part(where, p, entry) for p in _FIELDS)
    if "inertia" not in motor:
        raise InputError(f"{where}: the motor needs its rotor's 'inertia', in kg m²")
    if (prismatic := joint.kind == "prismatic") != ("lead" in gearbox):
        need = "needs" if prismatic else "is not prismatic, so it takes no"
        raise InputError(f"{where} {need} 'lead' in its gearbox: metres of travel for each turn")
    for key in ("efficiency",) if prismatic else ("ratio", "efficiency"):
        if "gearbox" in entry and key not in gearbox:
            raise InputError(f"{where}: the gearbox needs its '{key}'")
    if (brake := str(entry.get("brake", "false")).lower()) not in ("true", "false", "yes", "no"):
        raise InputError(f"{where}: 'brake' must be true or false, not '{brake}'")
    ratio = gearbox.get("ratio", 1.0) * (2 * math.pi / gearbox["lead"] if prismatic else 1.0)
    if not 1 / _MAX_RATIO < ratio < _MAX_RATIO:
        raise InputError(f"{where}: no gearbox has a ratio of {ratio:.3g}. Check its numbers.")
    return Drive(
        ratio=ratio,
        efficiency=gearbox.get("efficiency", 1.0),
        inertia=motor["inertia"] + gearbox.get("inertia", 0.0),
        motor=motor_ratings,
        gearbox=gearbox_ratings,
        brake=brake in ("true", "yes"),
        housing=_housing(where, entry, motor.get("mass", 0) + gearbox.get("mass", 0), joint, model),
    )


def load_motors(path: str | os.PathLike[str], model: Model) -> dict[str, Drive]:
    """Return the drive of each joint that the file lists, in the model's order."""
    documents = load_yaml(Path(path))
    # Other keys at the top are free, as a place for the anchors of parts that joints share.
    top = documents[0] if documents and isinstance(documents[0], dict) else {}
    if top.get("version") != VERSION or not top.get("joints"):
        raise InputError(f"{path} must have 'version: {VERSION}' and a mapping 'joints'")
    joints = as_mapping(f"{path}, joints", top["joints"], model.joint_names)
    return {
        name: _drive(f"{path}, joint '{name}'", joints[name], model.joint(name), model)
        for name in model.joint_names
        if name in joints
    }


def with_drives(model: Model, drives: Mapping[str, Drive]) -> Model:
    """Return the robot with the drives' rotors on its joints, and their masses on its links."""
    for drive in drives.values():
        model = carrying(model, drive.housing)
    return model.with_rotor_inertia({name: d.reflected_inertia for name, d in drives.items()})
