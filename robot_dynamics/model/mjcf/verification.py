"""The translated model against MuJoCo's own computation.

Both back ends start from the translation, so the cross-check between them cannot see a slip in it,
nor a term that a later MuJoCo adds to the mass matrix.
"""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.errors import ModelError
from robot_dynamics.model.mjcf.bodies import Bodies, pose_of
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import displacement
from robot_dynamics.model.pose import Pose

_TOLERANCE = 1e-8


def verify(model: Model, compiled: Any, bodies: Bodies) -> None:
    """Raise unless each body's pose and centre, and the kinetic energy, agree in a random state."""
    state = _random_state(compiled, list(bodies.joint_names))
    numbers = {name: number for number, name in bodies.joint_names.items()}
    X_WL = {model.root: Pose()}
    # Each link's twist in the world's frame: the velocity at the world's origin, then the spin.
    twists = {model.root: np.zeros(6)}
    energy = 0.0
    for joint in model.joints:
        X, twist = X_WL[joint.parent] @ joint.origin, twists[joint.parent]
        if joint.kind == "floating":
            twist = state.joint(numbers[joint.name]).qvel
        elif joint.kind != "fixed":
            moved = state.joint(numbers[joint.name])
            u = np.array(X.rotation) @ joint.axis * moved.qvel
            slides = joint.kind == "prismatic"
            twist = twist + ([*u, 0, 0, 0] if slides else [*np.cross(X.translation, u), *u])
            X @= displacement(joint, moved.qpos[0])
            energy += joint.rotor_inertia * moved.qvel[0] ** 2 / 2
        X_WL[joint.child], twists[joint.child] = X, twist

    def compare(what: str, ours: ArrayLike, theirs: ArrayLike, floor: float = _TOLERANCE) -> None:
        if not np.allclose(ours, theirs, _TOLERANCE, floor):
            raise ModelError(
                f"{model.origin}: MuJoCo computes {what} differently from our reading of the file, "
                "which must use something that a model cannot represent. Use a URDF of the robot."
            )

    for number, name in bodies.link_names.items():
        theirs, inertia = state.body(number), model.link_inertia(name).transformed(X_WL[name])
        pose = pose_of(theirs.xpos, theirs.xquat)
        compare(f"the position of '{name}'", X_WL[name].translation, pose.translation)
        compare(f"the rotation of '{name}'", X_WL[name].rotation, pose.rotation)
        compare(f"the centre of mass of '{name}'", inertia.com, theirs.xipos)
        spin = twists[name][3:]
        velocity = twists[name][:3] + np.cross(spin, inertia.com)
        energy += float(inertia.mass * velocity @ velocity + spin @ inertia.tensor @ spin) / 2
    compare("the kinetic energy", energy, state.energy[1], floor=0)


def _random_state(compiled: Any, joints: list[int]) -> Any:
    """Return a state with those joints in motion. What was named as left out is switched off."""
    compiled.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT.value
    compiled.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_ENERGY.value  # MuJoCo 3.2 needs it.
    compiled.body_sameframe[:] = 0  # MuJoCo would round away an offset below 1e-6.
    if hasattr(compiled, "tendon_armature"):
        compiled.tendon_armature[:] = 0
    state, random = mujoco.MjData(compiled), np.random.default_rng(0)
    for number in joints:
        joint = state.joint(number)
        joint.qvel = random.uniform(0.5, 1, len(joint.qvel))
        if len(joint.qvel) == 1:
            joint.qpos = random.uniform(0.5, 1)
        else:
            joint.qpos = (0, 0, 0, 1, 0, 0, 0)
            first = compiled.jnt_dofadr[number]
            compiled.dof_armature[first : first + 6] = 0
    mujoco.mj_setConst(compiled, mujoco.MjData(compiled))
    mujoco.mj_fwdPosition(compiled, state)
    mujoco.mj_energyVel(compiled, state)
    return state
