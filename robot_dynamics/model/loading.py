"""From a bundled name, a file or XML text to a model."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from robot_dynamics.errors import InputError, ModelError, did_you_mean
from robot_dynamics.model.bundled import bundled_robots
from robot_dynamics.model.lint import DefectWarning, loading_defects, summarize
from robot_dynamics.model.model import Model, tree_of
from robot_dynamics.model.place import Place
from robot_dynamics.model.tree import FLOATING_BASE, WORLD
from robot_dynamics.model.urdf.extras import needs_xacro
from robot_dynamics.model.urdf.reader import read_urdf
from robot_dynamics.model.urdf.xml_text import read_text, refuse_oversize, tidy

_SUFFIXES = (".urdf", ".xacro", ".xml", ".mjcf")
_FIRST_TAG = re.compile(r"<(\w+)")


def load_model(
    robot: str | os.PathLike[str],
    gravity: ArrayLike = (0, 0, -9.81),
    floating_base: bool = False,
    xacro_args: Mapping[str, object] | None = None,
) -> Model:
    """Return the robot with a bundled name, in a URDF, xacro or MJCF file, or in XML text.

    `gravity` is in m/s² in the world frame. `floating_base` frees the root link, unless the file
    has already done so. `xacro_args` sets the file's <xacro:arg> values. Faults that change how
    the file is read come as one `RobotDynamicsWarning`.
    """
    if not isinstance(xacro_args, Mapping | None):
        raise InputError(f"xacro_args must be a dict, as {{'name': 'value'}}, not {xacro_args!r}")
    if isinstance(robot, str) and "<" in robot and not os.path.isfile(robot):
        path, folder, origin, text = None, Path(), "URDF text", robot
        refuse_oversize(len(text), origin)
    else:
        path = _locate(robot)
        folder, origin, text = path.parent, str(path), read_text(path)

    places: list[Place] = []
    if origin.lower().endswith(".xacro") or needs_xacro(text):
        from robot_dynamics.model.urdf.xacro_expansion import expand_xacro

        text, places = expand_xacro(text, origin, folder, xacro_args or {})
    elif xacro_args:
        raise InputError(f"{origin} is plain URDF or MJCF, so it takes no xacro arguments")

    if "<mujoco" in text and (tag := _FIRST_TAG.search(tidy(text))) and tag[1] == "mujoco":
        # MuJoCo must open a file itself, to find the meshes and includes beside it.
        source = path if path and not places else text
        model = _read_mjcf(source, origin if path else "MJCF text", gravity)
    else:
        model = read_urdf(text, origin, places).with_gravity(gravity)
    if floating_base:
        model = _set_afloat(model)
    if lines := summarize(loading_defects(model)):
        separator = "\n  " if len(lines) > 1 else " "
        warnings.warn(separator.join([f"{origin}:", *lines]), DefectWarning, stacklevel=2)
    return model


def _read_mjcf(source: Path | str, origin: str, gravity: ArrayLike) -> Model:
    try:
        from robot_dynamics.model.mjcf.reader import read_mjcf
    except ImportError as error:
        raise ModelError(
            f"{origin} is MJCF, which needs MuJoCo ({error}). Install this package with its "
            "[mjcf] extra, or run `pip install mujoco`."
        ) from None
    return read_mjcf(source, origin, gravity)


def _locate(robot: object) -> Path:
    name = os.fspath(robot) if isinstance(robot, os.PathLike) else robot
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise InputError(
            f"a robot is a bundled name, a URDF, xacro or MJCF path, or XML text, not {robot!r:.80}"
        )
    bundled = bundled_robots()
    if isinstance(robot, str) and name in bundled:
        return bundled[name]
    if name.startswith("package://"):
        from robot_dynamics.model.urdf.ros_packages import find_package

        package, _, inside = name.removeprefix("package://").partition("/")
        name = str(find_package(package, Path.cwd()) / inside)
    path = Path(os.path.expanduser(name.removeprefix("file://")))
    if os.path.isdir(path):
        raise ModelError(f"{path} is a folder, not a robot's file. {_offer('', path)}".strip())
    if os.path.exists(path):
        return path
    if path.suffix or len(path.parts) > 1:
        hint = _offer(path.name, path.parent)
        if path.stem in bundled and len(path.parts) == 1:
            hint = f"The bundled robot is '{path.stem}', with no suffix."
        raise ModelError(f"robot file {name:.300} does not exist. {hint}".strip())
    hint = did_you_mean(name, [*bundled, *_descriptions(Path())])
    raise ModelError(f"robot '{name:.300}' is neither a bundled robot nor a file. {hint}")


def _descriptions(folder: Path) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    # A ROS package's manifest is no robot.
    return [name for name in names if name.endswith(_SUFFIXES) and name != "package.xml"]


def _offer(name: str, folder: Path) -> str:
    files = _descriptions(folder)
    return did_you_mean(name, files) if files else ""


def _set_afloat(model: Model) -> Model:
    """Return the model with a free root. A second free joint would make M singular."""
    if {body.kind for body in tree_of(model).bodies if body.parent == WORLD} == {"floating"}:
        return model
    if any(joint.name == FLOATING_BASE for joint in model.joints):
        raise ModelError(
            f"{model.origin}: floating_base adds a joint named '{FLOATING_BASE}', and the file "
            "has one already. Rename that joint."
        )
    return replace(model, floating_base=True)
