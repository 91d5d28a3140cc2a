"""Welding some of a robot's joints, to study the others."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real

from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model, tree_of
from robot_dynamics.model.parts import Joint, displacement, units_of


def with_locked_joints(
    model: Model, kept: int | Sequence[str] | None, locked: Mapping[str, float]
) -> tuple[Model, dict[str, float]]:
    """Return the model with only the kept joints moving, and where the one-axis others stand.

    Its `source` no longer describes it, so it is not for the Pinocchio back end.
    """
    for name, position in locked.items():
        _require_one_axis(model, name)
        if not isinstance(position, Real) or not math.isfinite(position):
            raise InputError(f"joint '{name}' must be locked at a finite number, not {position!r}")
        joint = model.joint(name)
        if not joint.lower - 1e-3 <= position <= joint.upper + 1e-3:
            raise InputError(
                f"joint '{name}' cannot be locked at {position}: its range is {joint.lower:.4g} to "
                f"{joint.upper:.4g} {units_of(joint.kind)[0]}"
            )
    free = _free_joints(model, kept, locked)
    neutral = model.neutral()
    positions = {
        name: float(locked.get(name, neutral[model.q_index(name)]))
        for name in model.joint_names
        if name not in free
    }
    joints = tuple(
        joint
        if (joint.mimic.joint if joint.mimic else joint.name) in free
        else _welded(joint, positions)
        for joint in model.joints
    )
    result = replace(model, joints=joints, floating_base=model.floating_base and kept is None)
    for body in tree_of(result).bodies:
        if body.kind == "floating":
            raise InputError(
                f"joint '{body.joint}' is floating, and closed forms are for one-axis joints. "
                "Say which joints to keep (--joints): the rest are then locked, and this one too."
            )
    if not result.nv:
        raise InputError(f"no joint of robot '{model.name}' is left to move")
    return result, positions


def _require_one_axis(model: Model, name: str) -> None:
    model.v_index(name)
    if name not in model.joint_names:
        raise InputError(f"joint '{name}' is {model.joint(name).kind}: it has no single position")


def _free_joints(
    model: Model, kept: int | Sequence[str] | None, locked: Mapping[str, float]
) -> set[str]:
    if kept is None:
        return {joint.name for joint in model.joints} - set(locked)
    if isinstance(kept, Integral | int):
        unlocked = [name for name in model.joint_names if name not in locked]
        if not 1 <= int(kept) <= len(unlocked):
            raise InputError(
                f"cannot keep {kept} joints: robot '{model.name}' has {len(unlocked)} to keep"
            )
        return set(unlocked[: int(kept)])
    names = [kept] if isinstance(kept, str) else kept
    for name in names:
        model.v_index(name)
        if name in locked:
            raise InputError(f"joint '{name}' is both kept and locked")
    return set(names)


def _welded(joint: Joint, positions: Mapping[str, float]) -> Joint:
    position = positions.get(joint.name, 0.0)
    if joint.mimic:
        position = joint.mimic.multiplier * positions[joint.mimic.joint] + joint.mimic.offset
    return replace(
        joint, kind="fixed", origin=joint.origin @ displacement(joint, position), mimic=None
    )
