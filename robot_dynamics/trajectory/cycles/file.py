"""The YAML file of a duty cycle."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, link_frame
from robot_dynamics.model.parts import Payload
from robot_dynamics.model.pose import Pose
from robot_dynamics.model.tool import tool_frame
from robot_dynamics.trajectory.cycles.cycle import Cycle, Step
from robot_dynamics.trajectory.files import units
from robot_dynamics.trajectory.files.message_yaml import MAX_CYCLE_BYTES, holds_cycle
from robot_dynamics.trajectory.files.scaling import typed_positions
from robot_dynamics.trajectory.files.yaml_text import (
    YAML_SUFFIXES,
    as_mapping,
    as_number,
    load_yaml,
)
from robot_dynamics.trajectory.moves import (
    PROFILES,
    joint_values,
    line_path,
    reach,
    require_fixed_base,
)

VERSION = "1"
MAX_STEPS = 500
MAX_DURATION_S = 3600.0
_TIMING = ("duration", "profile")
_OPTIONS = {
    "from": (),
    "to": _TIMING,
    "tool_to": (*_TIMING, "rpy"),
    "line_to": (*_TIMING, "rpy"),
    "dwell": (),
    "pick": ("com", "size"),
    "place": (),
}
_SAME_POSE = 1e-3


def is_cycle(given: object) -> TypeGuard[str | os.PathLike[str]]:
    """Tell whether this is the path of a cycle's file."""
    if not isinstance(given, str | os.PathLike) or not os.path.isfile(given):
        return False
    path = Path(given)
    small = path.suffix.lower() in YAML_SUFFIXES and path.stat().st_size <= MAX_CYCLE_BYTES
    return small and holds_cycle(load_yaml(path))


def _numbers(what: str, node: Any, count: int | None = None) -> Array:
    if not isinstance(node, list) or count not in (None, len(node)):
        raise InputError(f"{what} must be a list of {count or 'several'} numbers, in brackets")
    return np.array([as_number(what, item) for item in node])


def _positive(what: str, node: Any) -> float:
    if (value := as_number(what, node)) <= 0:
        raise InputError(f"{what} must be above 0, not {value:g}")
    return value


def _unit(where: str, text: Any, known: dict[str, float]) -> str | None:
    if text is not None and units.canonical(str(text)) not in known:
        raise InputError(f"{where}: there is no such unit as '{text}'. {did_you_mean(text, known)}")
    return None if text is None else units.canonical(str(text))


def _action(node: Any) -> tuple[str, dict[str, Any]]:
    """Return what a step does, and its keys."""
    keys = (*_OPTIONS, *dict.fromkeys(key for options in _OPTIONS.values() for key in options))
    entry = as_mapping("the step", {node: ""} if isinstance(node, str) else node, keys)
    if len(actions := [key for key in entry if key in _OPTIONS]) != 1:
        raise InputError(f"a step has exactly one of {', '.join(_OPTIONS)}, after its own dash")
    for key in entry.keys() - {actions[0], *_OPTIONS[actions[0]]}:
        raise InputError(f"'{actions[0]}' takes no '{key}'")
    return actions[0], entry


class _Walk:
    """Follows the steps, and keeps where the arm is and what it holds."""

    def __init__(
        self, model: Model, frame: str | None, angle_unit: str | None, length_unit: str | None
    ) -> None:
        self._model, self._frame = model, frame
        self._angle_unit, self._length_unit = angle_unit, length_unit
        self._metres = units.LENGTH[length_unit or "m"]
        self.q = np.empty(0)
        self.payload: Payload | None = None
        self.steps: list[Step] = []

    @property
    def _tool(self) -> str:
        return self._frame or tool_frame(self._model, "'frame: LINK' at the top of the file")

    def take(self, label: str, node: Any) -> None:
        action, entry = _action(node)
        if (action == "from") == bool(self.q.size):
            raise InputError("the first step, and no other, is 'from': the joints' positions")
        if action == "from":
            self.q = self._positions("'from'", entry["from"])
        elif action == "pick":
            self._pick(entry)
        elif action == "place":
            if self.payload is None or str(entry["place"]).lower() not in ("", "true", "yes"):
                raise InputError("'place' takes no value, and needs a 'pick' before it")
            self.payload = None
        else:
            key = "dwell" if action == "dwell" else "duration"
            duration = _positive(f"'{key}', in s,", entry[key]) if key in entry else None
            if (profile := str(entry.get("profile", "quintic")).lower()) not in PROFILES:
                raise InputError(f"'{profile}' is no profile. {did_you_mean(profile, PROFILES)}")
            path = self._path(action, entry)
            self.steps.append(Step(label, path, duration, profile, self.payload))
            self.q = path[-1]

    def _positions(self, what: str, node: Any) -> Array:
        """Return all joints' positions from a list, or from a mapping of those that move."""
        model, names = self._model, self._model.joint_names
        if isinstance(node, dict) and self.q.size:
            given = as_mapping(what, node, names)
            values = {name: as_number(f"'{name}'", text) for name, text in given.items()}
        else:
            values = dict(zip(names, joint_values(model, what, _numbers(what, node)), strict=True))
        remedy = "'{kind}_unit: {unit}' at the top of the file"
        found = typed_positions(model, what, values, self._angle_unit, self._length_unit, remedy)
        return np.array([found[n] if n in found else self.q[k] for k, n in enumerate(names)])

    def _rotation(self, entry: dict[str, Any]) -> Array | None:
        if "rpy" not in entry:
            return None
        rpy = _numbers("'rpy'", entry["rpy"], 3)
        if self._angle_unit is None and np.abs(rpy).max() > 2 * math.pi + 0.01:
            raise InputError("'rpy' looks like degrees: put 'angle_unit: deg' at the file's top")
        return np.array(
            Pose.from_xyz_rpy(rpy=rpy * units.ANGLE[self._angle_unit or "rad"]).rotation
        )

    def _path(self, action: str, entry: dict[str, Any]) -> Array:
        if action == "dwell":
            return self.q[None]
        if action == "to":
            return np.array([self.q, self._positions("'to'", entry["to"])])
        point = _numbers(f"'{action}'", entry[action], 3) * self._metres
        target = (self._model, self.q, point, self._tool, self._rotation(entry))
        return line_path(*target)[0] if action == "line_to" else np.array([self.q, reach(*target)])

    def _pick(self, entry: dict[str, Any]) -> None:
        if self.payload:
            raise InputError("the tool is not empty. For two parts, 'place', then 'pick' their sum")
        com, size = (
            _numbers(f"'{key}'", entry.get(key, [0, 0, 0]), 3) * self._metres
            for key in ("com", "size")
        )
        box = Inertia.box(_positive("'pick', in kg,", entry["pick"]), size)
        self.payload = Payload(self._tool, box.translated(com))


def _notes(model: Model, walk: _Walk) -> tuple[str, ...]:
    gaps = np.abs(walk.q - walk.steps[0].path[0])
    notes = ["The cycle ends without placing its payload."] if walk.payload else []
    if gaps.max() > _SAME_POSE:
        notes.append(
            f"The cycle ends with joint '{model.joint_names[gaps.argmax()]}' {gaps.max():.3g} rad "
            "or m from its start, and the way back is not counted."
        )
    return tuple(notes)


def read_cycle(
    path: str | os.PathLike[str],
    model: Model,
    frame: str | None = None,
    angle_unit: str | None = None,
    length_unit: str | None = None,
) -> Cycle:
    """Return the cycle in a file. The other arguments apply where the file states none."""
    require_fixed_base(model)
    known = ("version", "frame", "angle_unit", "length_unit", "cycle")
    if len(documents := [found for found in load_yaml(Path(path)) if found]) != 1:
        raise InputError(f"{path} must hold one cycle, with no '---' between its parts")
    top = as_mapping(str(path), documents[0], known)
    if top.get("version") != VERSION or not isinstance(nodes := top.get("cycle"), list):
        raise InputError(f"{path} must have 'version: {VERSION}' and a list of steps, 'cycle'")
    if len(nodes) > MAX_STEPS:
        raise InputError(f"{path} has {len(nodes)} steps, and a cycle may have {MAX_STEPS}")
    if frame := str(top.get("frame") or frame or ""):
        link_frame(model, frame)
    angle_unit = _unit(f"{path}, angle_unit", top.get("angle_unit", angle_unit), units.ANGLE)
    length_unit = _unit(f"{path}, length_unit", top.get("length_unit", length_unit), units.LENGTH)
    walk = _Walk(model, frame, angle_unit, length_unit)
    for number, node in enumerate(nodes, start=1):
        label = f"{path}, step {number}"
        try:
            walk.take(label, node)
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
    if not walk.steps:
        raise InputError(f"{path}: the cycle has no move and no dwell")
    if (duration := sum(step.duration or 0 for step in walk.steps)) > MAX_DURATION_S:
        raise InputError(
            f"{path} lasts {duration:g} s, and a cycle may last {MAX_DURATION_S:g}. Are its "
            "durations in seconds?"
        )
    return Cycle(str(path), tuple(walk.steps), walk.payload, _notes(model, walk))
