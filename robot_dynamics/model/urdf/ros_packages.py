"""Finding a ROS package's folder, with or without ROS."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from robot_dynamics.errors import ModelError

_NAME = re.compile(rb"<name>\s*(.*?)\s*</name>")


def _declared_name(folder: Path) -> str | None:
    try:
        found = _NAME.search((folder / "package.xml").read_bytes())
    except OSError:
        return None
    return found[1].decode(errors="replace") if found else None


def _listed(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _sources(folder: Path, depth: int) -> Iterator[Path]:
    """Yield a folder and those in it, down to `depth`, but not what is inside a package."""
    yield folder
    if depth and not os.path.isfile(folder / "package.xml"):
        for name in next(os.walk(folder), ("", [], []))[1]:
            if not name.startswith("."):
                yield from _sources(folder / name, depth - 1)


def find_package(name: str, near: Path) -> Path:
    """Return the package's share folder in a sourced ROS, or else its source folder.

    Sources are looked for on ROS_PACKAGE_PATH, around the folder `near`, and in its workspace.
    """
    for prefix in _listed("AMENT_PREFIX_PATH"):
        if os.path.isdir(prefix / "share" / name):
            return prefix / "share" / name
    above = [near.resolve(), *near.resolve().parents]
    searches = [(folder, 3) for folder in _listed("ROS_PACKAGE_PATH")]
    searches += [(folder, 0) for folder in above]
    searches += [(folder.parent, 1) for folder in above if _declared_name(folder)]
    searches += [(folder, 3) for folder in above if folder.name == "src"]
    for root, depth in searches:
        for folder in _sources(root, depth):
            if _declared_name(folder) == name:
                return folder
    for folder in above:
        if os.path.isdir(folder / name):
            return folder / name
    raise ModelError(
        f"ROS package '{name}' was not found. Source the workspace that has it, or add its "
        "folder to ROS_PACKAGE_PATH."
    )
