"""The forces in an MJCF file that a model has no place for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import mujoco
import numpy as np

from robot_dynamics.model.defect import Defect
from robot_dynamics.model.mjcf.drives import ON_A_JOINT

_FREE = mujoco.mjtJoint.mjJNT_FREE


def omissions(compiled: Any, joint_names: Mapping[int, str], robot: str) -> Iterator[Defect]:
    """Yield each by name. Contacts and the servos' gains belong to a simulation, and are not."""

    def has(table: str, row: int) -> bool:
        """Tell whether a row is other than zero. An older MuJoCo lacks some tables."""
        return hasattr(compiled, table) and bool(np.any(getattr(compiled, table)[row]))

    for number, name in joint_names.items():
        dof = compiled.jnt_dofadr[number]
        if has("jnt_stiffness", number) or has("jnt_stiffnesspoly", number):
            yield Defect("joint", name, None, "stiffness is left out")
        if has("dof_dampingpoly", dof):
            yield Defect("joint", name, None, "damping beyond the linear term is left out")
        if compiled.jnt_type[number] == _FREE and any(
            has(table, dof) for table in ("dof_armature", "dof_damping", "dof_frictionloss")
        ):
            yield Defect("joint", name, None, "a free joint's armature and friction are left out")
    for body in np.flatnonzero(compiled.body_gravcomp):
        problem = "gravcomp is left out, so the efforts include the weight"
        yield Defect("link", compiled.body(body).name or f"body{body}", None, problem)
    for tendon in map(compiled.tendon, range(compiled.ntendon)):
        problem = "a tendon is left out, with its forces, inertia and limits"
        yield Defect("tendon", tendon.name or f"#{tendon.id}", None, problem)
    for number, kind in enumerate(compiled.actuator_trntype):
        name = mujoco.mj_id2name(compiled, mujoco.mjtObj.mjOBJ_ACTUATOR, number) or f"#{number}"
        target = compiled.actuator_trnid[number, 0]
        if kind not in ON_A_JOINT or compiled.jnt_type[target] == _FREE:
            yield Defect("actuator", name, None, "a drive of anything but one joint is left out")
        elif has("actuator_dampingpoly", number):
            yield Defect("actuator", name, None, "damping beyond the linear term is left out")
    others = {
        "fluid forces": compiled.opt.density or compiled.opt.viscosity,
        "flexes": compiled.nflex,
        "plugins": compiled.nplugin,
    }
    for what in filter(others.get, others):
        yield Defect("robot", robot, None, f"its {what} are left out")
