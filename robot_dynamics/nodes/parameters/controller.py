"""The parameters of `dynamics_controller`: the controller's settings, and the node's own."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import Field, fields
from typing import Any

import numpy as np

from robot_dynamics.compiler.vectorize import UNBOUNDED
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.parameters import (
    FLOATS,
    PER_AXIS,
    PER_JOINT,
    ROBOT_PARAMETERS,
    Parameter,
    ParameterValues,
)
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.errors import InputError
from robot_dynamics.nodes.parameters.watchdog import HAND_OVER_PARAMETERS

_KINDS: dict[str, type | str] = {"PerJoint": PER_JOINT, "float": float, "bool": bool, "str": str}
_KINDS |= {"PerAxis": PER_AXIS, "Box": FLOATS}
_DECLARED = [declared for declared in fields(Settings) if declared.metadata]


def _parameter(declared: Field[Any]) -> Parameter:
    kind = _KINDS[str(declared.type).split()[0]]
    return Parameter(declared.name, kind, declared.default, **declared.metadata)


PARAMETERS = (
    *ROBOT_PARAMETERS,
    *map(_parameter, _DECLARED),
    *HAND_OVER_PARAMETERS,
    Parameter(
        "real_robot",
        bool,
        False,
        "Refuse to come up without `joints`, `hardware`, an effort limit for each joint, and "
        "`fallback_controller` or its waiver. `robot.launch.py` sets it.",
    ),
    Parameter(
        "accept_falling_arm",
        bool,
        False,
        "The waiver of `fallback_controller`. With none, THE ARM CAN FALL when joint states are "
        "lost, and when this node stops or is killed.",
    ),
)


def control_settings(settings: ParameterValues, joints: Collection[str]) -> Settings:
    """Return the controller's share of the node's parameters."""
    own = {declared.name: np.asarray(settings[declared.name]).tolist() for declared in _DECLARED}
    # With a fallback, starting takes a hand-over, which the node runs.
    own["autostart"] &= not settings["fallback_controller"]
    return Settings(joints=tuple(joints), **own)


def check_real_robot(settings: ParameterValues, given: Collection[str], joints: Joints) -> None:
    """Raise an error that lists all that a real robot needs and these parameters lack."""
    lacks = []
    if not settings["joints"]:
        lacks.append("'joints', in the forward controller's order: a wrong order swaps torques")
    if "hardware" not in given:
        lacks.append("'hardware', which says whether the firmware adds gravity itself")
    limits = zip(joints.names, joints.effort_limit, strict=True)
    if unlimited := [name for name, limit in limits if limit >= UNBOUNDED]:
        lacks.append(f"'effort_limits', as the description has none for {', '.join(unlimited)}")
    if not settings["fallback_controller"] and not settings["accept_falling_arm"]:
        lacks.append(
            "'fallback_controller', or 'accept_falling_arm' set to true: with no fallback the arm "
            "can fall when joint states are lost or this node is killed"
        )
    if settings["autostart"]:
        lacks.append("'autostart' off, so that nothing moves before ~/start")
    if lacks:
        raise InputError("a real robot needs " + "; and ".join(lacks))
