"""What MJCF says of each joint's drive: its rotor, friction, effort limit and coupling."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from robot_dynamics.model.defect import Defect
from robot_dynamics.model.parts import ONE_AXIS_KINDS, Joint, Mimic

ON_A_JOINT = (mujoco.mjtTrn.mjTRN_JOINT.value, mujoco.mjtTrn.mjTRN_JOINTINPARENT.value)


def with_drives(
    compiled: Any, joints: Sequence[Joint], names: Mapping[int, str], defects: list[Defect]
) -> tuple[Joint, ...]:
    """Return the joints with their drives. `names` is keyed by MuJoCo's numbers of joints."""
    named = {joint.name: joint for joint in joints}
    for number, name in names.items():
        if named[name].kind in ONE_AXIS_KINDS:
            named[name] = _driven(compiled, number, named[name], defects)
    for number, mimic in _mimics(compiled, names, defects).items():
        named[names[number]] = replace(named[names[number]], mimic=mimic)
    return tuple(named.values())


def _actuators(compiled: Any, joint: int) -> list[int]:
    on_joints = np.isin(compiled.actuator_trntype, ON_A_JOINT)
    return [int(k) for k in np.flatnonzero(on_joints & (compiled.actuator_trnid[:, 0] == joint))]


def _driven(compiled: Any, number: int, joint: Joint, defects: list[Defect]) -> Joint:
    dof = compiled.jnt_dofadr[number]
    rotor, damping = compiled.dof_armature[dof], compiled.dof_damping[dof]
    ranges = [compiled.jnt_actfrcrange[number]] if compiled.jnt_actfrclimited[number] else []
    for actuator in _actuators(compiled, number):
        # Before MuJoCo 4, each actuator had one control and one output.
        control, output = (
            getattr(compiled, table)[actuator] if hasattr(compiled, table) else actuator
            for table in ("actuator_ctrladr", "actuator_outadr")
        )
        gear = compiled.actuator_gear[output, 0]
        if hasattr(compiled, "actuator_armature"):
            rotor += gear**2 * compiled.actuator_armature[actuator]
            damping += gear**2 * compiled.actuator_damping[actuator]
        if gear and compiled.actuator_forcelimited[actuator]:
            ranges.append(gear * compiled.actuator_forcerange[actuator])
        gain = gear * compiled.actuator_gainprm[actuator, 0]
        if gain and _is_motor(compiled, actuator) and compiled.actuator_ctrllimited[control]:
            ranges.append(gain * compiled.actuator_ctrlrange[control])
    # The tightest, not the sum: two actuators on one joint are mostly two ways to drive one motor.
    limit = min((abs(bound) for bounds in ranges for bound in bounds if bound), default=math.inf)
    if any(sum(bounds) for bounds in ranges):
        problem = "the effort range is lopsided, but an effort limit holds both ways"
        defects.append(Defect("joint", joint.name, None, problem, f"taken as {limit:g}"))
    return replace(
        joint,
        effort_limit=float(limit),
        damping=float(damping),
        friction=float(compiled.dof_frictionloss[dof]),
        rotor_inertia=float(rotor),
    )


def _is_motor(compiled: Any, actuator: int) -> bool:
    """Tell whether its force is a multiple of its control. A servo's control is a position."""
    return bool(
        compiled.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED
        and compiled.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_NONE
        and compiled.actuator_dyntype[actuator] != mujoco.mjtDyn.mjDYN_INTEGRATOR
    )


def _mimics(compiled: Any, names: Mapping[int, str], defects: list[Defect]) -> dict[int, Mimic]:
    """Return each follower of the linear joint equalities, and note every other constraint.

    An equality binds both ways, so the leader of a group is its first joint with an actuator, or
    else its first joint.
    """
    ties: dict[int, tuple[int, int, float, float]] = {}
    active = np.flatnonzero(compiled.eq_active0).tolist()
    for k in active:
        # y - y_ref is a polynomial in x - x_ref. A tie keeps it as y = slope x + offset.
        y, x = int(compiled.eq_obj1id[k]), int(compiled.eq_obj2id[k])
        offset, slope, *curved = compiled.eq_data[k, :5].tolist()
        if compiled.eq_type[k] == mujoco.mjtEq.mjEQ_JOINT and x >= 0 and slope and not any(curved):
            y_ref, x_ref = compiled.qpos0[compiled.jnt_qposadr[[y, x]]].tolist()
            ties[k] = (y, x, slope, y_ref + offset - slope * x_ref)

    found: dict[int, Mimic] = {}
    for leader in sorted(names, key=lambda number: not _actuators(compiled, number)):
        if leader in found:
            continue
        found[leader] = Mimic(names[leader])
        while unused := [k for k, (y, x, *_) in ties.items() if (y in found) != (x in found)]:
            y, x, slope, offset = ties.pop(unused[0])
            active.remove(unused[0])
            if y in found:
                y, x, slope, offset = x, y, 1 / slope, -offset / slope
            known = found[x]
            found[y] = Mimic(known.joint, slope * known.multiplier, slope * known.offset + offset)
    for k in active:
        kind = mujoco.mjtEq(compiled.eq_type[k]).name.removeprefix("mjEQ_").lower()
        problem = f"a <{kind}> equality is left out, so the parts that it ties move freely"
        defects.append(Defect("constraint", compiled.equality(k).name or f"#{k}", None, problem))
    return {number: mimic for number, mimic in found.items() if mimic.joint != names[number]}
