"""MuJoCo's bodies, joints and sites as links and joints."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.errors import ModelError
from robot_dynamics.model.defect import Defect
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.parts import Joint, Link, displacement
from robot_dynamics.model.pose import Pose, triple

_TYPES = mujoco.mjtJoint


def pose_of(position: ArrayLike, wxyz: ArrayLike) -> Pose:
    """Return the pose of a position and a quaternion in MuJoCo's order."""
    return Pose.from_xyz_quaternion(position, np.roll(wxyz, -1))


class _Names:
    """Hands out names that no element has in the file."""

    def __init__(self, stated: list[str]) -> None:
        self._taken = set(stated)

    def unused(self, name: str, suffix: str = "_") -> str:
        while name in self._taken:
            name += suffix
        self._taken.add(name)
        return name


class Bodies:
    """Each body and site is a link with the same frame, and each joint keeps its coordinate.

    A URDF link has one joint, at its origin. Massless links go between where a body has several,
    or one elsewhere. `link_names` and `joint_names` are keyed by MuJoCo's numbers.
    """

    def __init__(self, compiled: Any, origin: str) -> None:
        self._compiled, self._origin = compiled, origin
        self._links = _Names([compiled.body(b).name for b in range(compiled.nbody)])
        self._joints = _Names([compiled.joint(j).name for j in range(compiled.njnt)])
        self.link_names = {0: compiled.body(0).name}
        self.joint_names: dict[int, str] = {}
        self.links = [Link(self.link_names[0])]
        self.joints: list[Joint] = []
        self.defects: list[Defect] = []
        for body in map(compiled.body, range(1, compiled.nbody)):
            if body.parentid[0] in self.link_names:
                self._add_body(body)
        for site in map(compiled.site, range(compiled.nsite)):
            if site.name and (carrier := self.link_names.get(site.bodyid[0])):
                link = Link(self._links.unused(site.name, "_site"))
                self._weld(carrier, pose_of(site.pos, site.quat), link)

    def _weld(self, parent: str, X_PC: Pose, child: Link) -> None:
        name = self._joints.unused(f"{child.name}_fixed")
        self.joints.append(Joint(name, "fixed", parent, child.name, X_PC))
        self.links.append(child)

    def _add_body(self, body: Any) -> None:
        compiled = self._compiled
        name = body.name or self._links.unused(f"body{body.id}")
        numbers = range(body.jntadr[0], body.jntadr[0] + body.jntnum[0])
        is_free = bool(numbers) and compiled.jnt_type[numbers[0]] == _TYPES.mjJNT_FREE
        if is_free and self._is_loose_object(body):
            problem = "a loose object is no part of the robot, so it is left out"
            self.defects.append(Defect("link", name, None, problem))
            return
        self.link_names[body.id] = name
        central = Inertia(body.mass[0], tensor=np.diag(body.inertia))
        link = Link(name, central.transformed(pose_of(body.ipos, body.iquat)))
        # A free joint's coordinates are the body's whole pose in the world.
        parent = self.link_names[body.parentid[0]]
        X_PB = Pose() if is_free else pose_of(body.pos, body.quat)
        for number in numbers:
            X_BJ = Pose(translation=triple(compiled.jnt_pos[number]))
            joint = self._joint(number, parent, X_PB @ X_BJ)
            if number == numbers[-1] and not any(X_BJ.translation):
                self.joints.append(replace(joint, child=name))
                self.links.append(link)
                return
            parent, X_PB = self._links.unused(f"{joint.name}_frame"), X_BJ.inverse()
            self.joints.append(replace(joint, child=parent))
            self.links.append(Link(parent))
        self._weld(parent, X_PB, link)

    def _is_loose_object(self, free_body: Any) -> bool:
        """Tell whether it carries no joint, as a cube in a scene, while something else does."""
        compiled = self._compiled
        roots = compiled.body_rootid[compiled.jnt_bodyid[compiled.jnt_type != _TYPES.mjJNT_FREE]]
        return len(roots) > 0 and free_body.id not in roots

    def _joint(self, number: int, parent: str, X_PJ: Pose) -> Joint:
        """Return a joint, as yet with no child."""
        stated = self._compiled.joint(number)
        name = self.joint_names[number] = stated.name or self._joints.unused(f"joint{number}")
        if stated.type[0] == _TYPES.mjJNT_FREE:
            return Joint(name, "floating", parent, "")
        if stated.type[0] == _TYPES.mjJNT_BALL:
            raise ModelError(
                f"{self._origin}: joint '{name}' is a ball joint, which a model cannot represent. "
                "Replace it with three hinges."
            )
        hinge = "revolute" if stated.limited[0] else "continuous"
        kind = hinge if stated.type[0] == _TYPES.mjJNT_HINGE else "prismatic"
        lower, upper = stated.range.tolist() if stated.limited[0] else (-math.inf, math.inf)
        joint = Joint(name, kind, parent, "", X_PJ, triple(stated.axis), lower, upper)
        # The file draws the body where the joint reads `ref`, and URDF where it reads zero.
        return replace(joint, origin=X_PJ @ displacement(joint, -stated.qpos0[0]))
