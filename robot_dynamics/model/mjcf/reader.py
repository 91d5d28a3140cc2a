"""From MJCF to a model, whose `source` is the same robot as URDF, for Pinocchio to read."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco
from numpy.typing import ArrayLike

from robot_dynamics.errors import ModelError
from robot_dynamics.model.defect import Defect
from robot_dynamics.model.mjcf.bodies import Bodies
from robot_dynamics.model.mjcf.drives import with_drives
from robot_dynamics.model.mjcf.omissions import omissions
from robot_dynamics.model.mjcf.verification import verify
from robot_dynamics.model.model import Model
from robot_dynamics.model.urdf.writer import urdf_of_parts
from robot_dynamics.model.urdf.xml_text import MAX_LINKS


def read_mjcf(source: Path | str, origin: str, gravity: ArrayLike) -> Model:
    """Return the robot in a file or a text, under `gravity`. `origin` names it in messages."""
    compiled = _compile(source, origin)
    if compiled.nbody + compiled.nsite > MAX_LINKS:
        raise ModelError(
            f"{origin}: more than {MAX_LINKS:,} bodies and sites, the most that a robot may have"
        )
    bodies = Bodies(compiled, origin)
    defects = list(bodies.defects)
    joints = with_drives(compiled, bodies.joints, bodies.joint_names, defects)
    name = compiled.names.partition(b"\0")[0].decode(errors="replace").strip() or "robot"
    defects += omissions(compiled, bodies.joint_names, name)
    links = tuple(bodies.links)
    model = Model(name, links, joints, urdf_of_parts(name, links, joints), origin)
    model = model.with_gravity(gravity)
    # Simulations often switch gravity off, which a real arm must not inherit.
    stated = tuple(compiled.opt.gravity.tolist())
    if model.gravity == Model.gravity != stated:
        problem = "the file's gravity is not used: to have it, set `gravity` or --gravity"
        defects.append(Defect("robot", name, None, problem, f"it says {stated}"))
    verify(model, compiled, bodies)
    return replace(model, _reading_defects=tuple(defects))


def _compile(source: Path | str, origin: str) -> Any:
    try:
        if isinstance(source, Path):
            return mujoco.MjModel.from_xml_path(str(source))
        return mujoco.MjModel.from_xml_string(source)
    except (ValueError, mujoco.FatalError) as error:
        cause = " ".join(str(error).removeprefix("Error:").split())
        if "opening file" in cause:
            cause += ". It needs the meshes and includes too: keep the file in its own folder."
        raise ModelError(f"MuJoCo refuses {origin}: {cause}") from None
