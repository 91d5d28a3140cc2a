"""A URDF as MuJoCo reads it, left with smooth rigid-body dynamics alone."""

import re
from pathlib import Path

import mujoco


def mujoco_model(urdf_path, dt=1e-3):
    """Return the robot with RK4, no geometry, no constraints, and a unit motor on each joint."""
    text = Path(urdf_path).read_text(encoding="utf-8")
    text = re.sub(r"<(visual|collision|mujoco)\b.*?</\1>", "", text, flags=re.DOTALL)
    spec = mujoco.MjSpec.from_string(text)
    for joint in spec.joints:
        spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    model = spec.compile()
    model.opt.timestep = dt
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_RK4
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT.value
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT.value
    model.jnt_actfrclimited[:] = False
    return model
