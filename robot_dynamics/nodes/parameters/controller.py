"""The parameters of `dynamics_controller`: the controller's settings, and the node's own."""

from __future__ import annotations

from collections.abc import Collection

from robot_dynamics.compiler.vectorize import UNBOUNDED
from robot_dynamics.control.core.configuration import CONTROLLER_PARAMETERS, settings_of
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.parameters import ParameterValues
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.errors import InputError

PARAMETERS = CONTROLLER_PARAMETERS


def control_settings(settings: ParameterValues, joints: list[str]) -> Settings:
    """Return the controller's share of the node's parameters."""
    # With a fallback or a plugin, starting takes a hand-over, which the node runs.
    autostart = settings["autostart"] and not (
        settings["fallback_controller"] or settings["plugin"]
    )
    return settings_of(settings | {"autostart": autostart}, joints)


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
    if not (
        settings["fallback_controller"] or settings["plugin"] or settings["accept_falling_arm"]
    ):
        lacks.append(
            "'fallback_controller', or 'accept_falling_arm' set to true: with no fallback the arm "
            "can fall when joint states are lost or this node is killed"
        )
    if settings["autostart"]:
        lacks.append("'autostart' off, so that nothing moves before ~/start")
    if lacks:
        raise InputError("a real robot needs " + "; and ".join(lacks))
