"""The YAML file of motors and gearboxes."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.files.text import number_text
from robot_dynamics.trajectory.files.yaml_text import load_yaml

VERSION = "1"
_RATINGS = ("peak_torque", "continuous_torque", "max_rpm")
_FIELDS = {
    "motor": ("inertia", *_RATINGS),
    "gearbox": ("ratio", "lead", "efficiency", "inertia", *_RATINGS),
}


@dataclass(frozen=True)
class Ratings:
    """What a motor or a gearbox can take. Its speed is in rad/s, at the motor's shaft."""

    peak_torque: float
    continuous_torque: float
    max_speed: float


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
    """Whether a brake holds the joint during the dwell."""

    @property
    def reflected_inertia(self) -> float:
        """The drive's inertia as the joint feels it."""
        return self.inertia * self.ratio**2


def _mapping(where: str, node: Any, known: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(node, dict):
        raise InputError(f"{where} must be a mapping, with keys from: {', '.join(known)}")
    for key in node:
        if key not in known:
            raise InputError(f"{where}: '{key}' is not known. {did_you_mean(key, known)}")
    return node


def _numbers(where: str, part: str, entry: dict[str, Any]) -> dict[str, float]:
    numbers = {}
    for key, text in _mapping(f"{where}, {part}", entry.get(part, {}), _FIELDS[part]).items():
        try:
            numbers[key] = value = float(number_text(str(text), "."))
        except ValueError:
            value = math.nan
        top = 1 if key == "efficiency" else math.inf
        if not (0 < value <= top or (key == "inertia" and value == 0)):
            wanted = "above 0 and at most 1" if top == 1 else "a number above 0, with no unit"
            raise InputError(f"{where}, {part}: '{key}' must be {wanted}, not '{text}'")
    return numbers


def _ratings(numbers: dict[str, float]) -> Ratings:
    peak, continuous, rpm = (numbers.get(key, math.inf) for key in _RATINGS)
    return Ratings(peak, continuous, rpm * math.pi / 30)


def _drive(where: str, node: Any, prismatic: bool) -> Drive:
    entry = _mapping(where, node, (*_FIELDS, "brake"))
    motor, gearbox = (_numbers(where, part, entry) for part in _FIELDS)
    if "inertia" not in motor:
        raise InputError(f"{where}: the motor needs its rotor's 'inertia', in kg m²")
    if prismatic != ("lead" in gearbox):
        need = "needs" if prismatic else "is not prismatic, so it takes no"
        raise InputError(f"{where} {need} 'lead' in its gearbox: metres of travel for each turn")
    for key in ("efficiency",) if prismatic else ("ratio", "efficiency"):
        if "gearbox" in entry and key not in gearbox:
            raise InputError(f"{where}: the gearbox needs its '{key}'")
    if (brake := str(entry.get("brake", "false")).lower()) not in ("true", "false", "yes", "no"):
        raise InputError(f"{where}: 'brake' must be true or false, not '{brake}'")
    return Drive(
        gearbox.get("ratio", 1.0) * (2 * math.pi / gearbox["lead"] if prismatic else 1.0),
        gearbox.get("efficiency", 1.0),
        motor["inertia"] + gearbox.get("inertia", 0.0),
        _ratings(motor),
        _ratings(gearbox),
        brake in ("true", "yes"),
    )


def load_motors(path: str | os.PathLike[str], model: Model) -> dict[str, Drive]:
    """Return the drive of each joint that the file lists, in the model's order."""
    documents = load_yaml(Path(path))
    # Other keys at the top are free, as a place for the anchors of parts that joints share.
    top = documents[0] if documents and isinstance(documents[0], dict) else {}
    if top.get("version") != VERSION or not top.get("joints"):
        raise InputError(f"{path} must have 'version: {VERSION}' and a mapping 'joints'")
    joints = _mapping(f"{path}, joints", top["joints"], tuple(model.joint_names))
    return {
        name: _drive(f"{path}, joint '{name}'", joints[name], model.joint(name).kind == "prismatic")
        for name in model.joint_names
        if name in joints
    }
