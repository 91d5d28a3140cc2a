"""Reading a scene from YAML."""

from __future__ import annotations

import os
import re
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.model import Model, require_model
from robot_dynamics.simulation.scene import Anchor, Loop, Plane, Scene, Sphere

VERSION = "1"
SUFFIX = ".scene.yaml"
_LISTS = {"planes": Plane, "spheres": Sphere, "loops": Loop}

SceneSource = Scene | str | os.PathLike[str] | None


def load_scene(path: str | os.PathLike[str]) -> Scene:
    """Return the scene in a YAML file."""
    from robot_dynamics.trajectory.files.yaml_text import load_yaml

    documents = load_yaml(Path(path))
    try:
        if len(documents) > 1:
            raise InputError("a scene is one document, so delete the lines of '---' within it")
        return _scene(documents[0] if documents else None)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def scene_of(model: Model, path: SceneSource = None) -> Scene:
    """Return the scene in `path`, else the one in NAME.scene.yaml beside NAME.urdf, else none.

    A `Scene` is taken as it is. Either way it is checked against the model.
    """
    require_model(model, "this")
    if isinstance(path, Scene):
        path.check(model)
        return path
    if not path:
        path = re.sub(r"(\.urdf|\.xml|\.mjcf)?(\.xacro)?$", "", model.origin) + SUFFIX
        if not os.path.isfile(path):
            return Scene()
    scene = load_scene(path)
    try:
        scene.check(model)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return scene


def _scene(document: Any) -> Scene:
    if not isinstance(document, dict) or document.get("version") != VERSION:
        raise InputError(f"a scene file starts with 'version: {VERSION}', the only version so far")
    given = _keys(Scene, {key: value for key, value in document.items() if key != "version"})
    parts: dict[str, Any] = {}
    for key, entries in given.items():
        if not isinstance(entries, list):
            raise InputError(f"'{key}' must be a list, not {entries!r}")
        parts[key] = tuple(_entry(key, number, entry) for number, entry in enumerate(entries, 1))
    return Scene(**parts)


def _entry(key: str, number: int, entry: Any) -> Any:
    try:
        return _built(_LISTS[key], entry) if key in _LISTS else str(entry)
    except InputError as error:
        raise InputError(f"entry {number} of '{key}': {error}") from None


def _built(kind: type, entry: Any) -> Any:
    given = _keys(kind, entry)
    given.update({key: _built(Anchor, given[key]) for key in ("first", "second") if key in given})
    given.update({key: str(given[key]) for key in ("link", "kind") if key in given})
    return kind(**given)


def _keys(kind: type, entry: Any) -> dict[str, Any]:
    """Return the entry, which must have the keys of a dataclass."""
    known = [field.name for field in fields(kind)]
    if not isinstance(entry, dict):
        raise InputError(f"expected keys such as '{known[0]}', not {entry!r}")
    for key in entry:
        if key not in known:
            raise InputError(f"there is no key '{key}'. {did_you_mean(key, known)}")
    for field in fields(kind):
        if field.default is MISSING and field.name not in entry:
            raise InputError(f"'{field.name}' is missing")
    return dict(entry)
