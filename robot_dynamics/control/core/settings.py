"""The controller's settings, declared once. The node's parameters are made from these fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from robot_dynamics.control.core.bounds import Bounds
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.laws import MODES
from robot_dynamics.errors import InputError, did_you_mean

PerJoint = float | Sequence[float]
"""One number for all commanded joints, or one for each."""
PerAxis = float | Sequence[float]
"""One number for x, y and z, or one for each."""
Box = Sequence[float]
_NUMERIC = ("float", "PerJoint", "PerAxis", "Box")
_SLOWEST_MODEL = 20.0


def _setting(default: Any, description: str, unit: str = "", **rules: Any) -> Any:
    """Declare a setting. The rules are `low`, `high`, `positive`, `choices`, `length`, `live`."""
    return field(default=default, metadata={"description": description, "unit": unit, **rules})


@dataclass(frozen=True)
class Settings:
    """How to control a robot. None means that the value comes from the model."""

    joints: Sequence[str] = ()
    """The commanded joints, in command order; by default all of the model's."""
    mode: str = _setting("computed_torque", "The control law.", choices=tuple(MODES), live=True)
    backend: str = _setting(
        "pinocchio",
        "Which dynamics computes the efforts. The other checks them on every tick.",
        choices=("pinocchio", "featherstone"),
    )
    autostart: bool = _setting(False, "Start at the first joint state, without `~/start`.")
    rate: float = _setting(
        1000.0, "How often joint states arrive. Default gains follow it.", "Hz", low=1, high=1e5
    )

    hardware: str = _setting("effort", "What the driver expects.", choices=tuple(PROFILES))
    firmware_knows_payload: bool = _setting(
        False, "With `firmware_gravity`: the firmware is told the payload too, and carries it."
    )
    effort_limits: PerJoint | None = _setting(
        None, "The largest effort, in place of the description's.", "N m", positive=True
    )
    velocity_limits: PerJoint | None = _setting(
        None, "The speed limit, in place of the description's.", "rad/s", positive=True
    )
    effort_scale: PerJoint = _setting(
        1.0, "The effort that one unit of command gives, such as one ampere.", "N m"
    )
    torque_rate_limit: PerJoint | None = _setting(
        None,
        "The fastest change of a command. Unset: 1000 for `firmware_gravity`, else none.",
        "N m/s",
        positive=True,
    )

    bandwidth: PerJoint | None = _setting(
        None,
        "The natural frequency of the feedback. Unset: 20 at 1000 Hz, less at lower rates.",
        "rad/s",
        positive=True,
        high=1000,
        live=True,
    )
    damping_ratio: PerJoint = _setting(
        1.0, "The damping ratio of the feedback.", low=0.1, high=5, live=True
    )
    kp: PerJoint = _setting(
        0.0,
        "Stiffness in `pd_feedforward` and in a fault's hold. 0: from `bandwidth` and the inertia.",
        "N m/rad",
        low=0,
        high=1e6,
        live=True,
    )
    kd: PerJoint = _setting(
        0.0,
        "Damping beside `kp`. 0: from `damping_ratio`, the stiffness and the inertia.",
        "N m s/rad",
        low=0,
        high=1e5,
        live=True,
    )
    integral_rate: PerJoint = _setting(
        0.0,
        "How fast integral action takes over a steady error; 0 turns it off. A joint oscillates "
        "if its true inertia is more than 2 ζ ω / `integral_rate` times the model's.",
        "1/s",
        low=0,
        high=20,
        live=True,
    )
    float_damping: PerJoint = _setting(
        0.0,
        "In `gravity_compensation`: how fast a joint that is let go loses its speed.",
        "1/s",
        low=0,
        high=40,
        live=True,
    )
    friction_compensation: float = _setting(
        0.0,
        "In `gravity_compensation`: the share of the model's friction that is cancelled.",
        low=0,
        high=0.95,
        live=True,
    )

    model_rate: float = _setting(
        0.0,
        "In `computed_torque`: how often the model is evaluated. 0: on every tick. Otherwise at "
        "least 20.",
        "Hz",
        low=0,
        live=True,
    )
    adapt_links: bool = _setting(
        False,
        "In `adaptive`: learn every link and rotor, besides the payload and the friction.",
        live=True,
    )
    adaptation_rate: float | None = _setting(
        None,
        "In `adaptive`: how fast an error in the model is learned. Unset: a quarter of "
        "`bandwidth`.",
        "1/s",
        high=10,
        positive=True,
        live=True,
    )
    adaptation_dead_zone: PerJoint = _setting(
        0.001,
        "In `adaptive`: the error at rest from which nothing is learned.",
        "rad",
        low=0,
        live=True,
    )

    tool_frame: str = _setting(
        "",
        "The link that Cartesian modes and pose targets move. Empty: the end of the arm.",
        live=True,
    )
    posture_bandwidth: PerJoint | None = _setting(
        None,
        "In Cartesian modes: the natural frequency of the null space. Unset: `bandwidth`.",
        "rad/s",
        low=0,
        high=1000,
        live=True,
    )
    joint_stiffness: PerJoint | None = _setting(
        None,
        "In `joint_impedance`. Unset: from `bandwidth` and the inertia.",
        "N m/rad",
        low=0,
        high=1000000.0,
        live=True,
    )
    linear_stiffness: PerAxis | None = _setting(
        None,
        "In `cartesian_impedance`. Unset: from `bandwidth` and the inertia, at most 2000.",
        "N/m",
        low=0,
        high=1000000.0,
        live=True,
    )
    angular_stiffness: PerAxis | None = _setting(
        None,
        "In `cartesian_impedance`. Unset: from `bandwidth` and the inertia, at most 100.",
        "N m/rad",
        low=0,
        high=100000.0,
        live=True,
    )
    stiffness_axes: str = _setting(
        "base", "Whose axes those two are along.", choices=("base", "tool"), live=True
    )
    stiffness_ramp_time: float = _setting(
        0.5, "How long a change of stiffness takes.", "s", low=0.01, live=True
    )
    max_force: float = _setting(
        100.0,
        "In `cartesian_impedance`: the largest force of the spring and the damper.",
        "N",
        high=1000000.0,
        positive=True,
        live=True,
    )
    max_torque: float = _setting(
        10.0, "The same for their moment.", "N m", high=1000000.0, positive=True, live=True
    )
    max_joint_effort: PerJoint | None = _setting(
        None,
        "The same for each joint in `joint_impedance`. Unset: half its effort limit.",
        "N m",
        positive=True,
        live=True,
    )
    max_target_distance: float = _setting(
        0.1,
        "In impedance modes: a reference further away pulls no harder.",
        "m",
        high=100,
        positive=True,
        live=True,
    )
    max_target_angle: float = _setting(
        0.5, "The same for an angle.", "rad", high=100, positive=True, live=True
    )
    workspace: Box | None = _setting(
        None,
        "The box that pose targets and `cartesian_impedance` keep the tool in: the lowest x, y "
        "and z in the root link, then the highest.",
        "m",
        length=6,
    )

    stream_speed: PerJoint | None = _setting(
        None,
        "The top speed towards streamed targets. Unset: 80% of the joint's limit, at most 2.",
        "rad/s",
        positive=True,
        live=True,
    )
    stream_acceleration: PerJoint | None = _setting(
        None,
        "The top acceleration towards them. Unset: what half of the spare effort gives, at most "
        "10.",
        "rad/s²",
        high=10000.0,
        positive=True,
        live=True,
    )
    stream_tool_speed: float = _setting(
        0.5,
        "The tool's top speed towards a pose. It turns at 4 rad/s for each m/s.",
        "m/s",
        high=100,
        positive=True,
        live=True,
    )
    stream_tool_acceleration: float = _setting(
        3.0,
        "The tool's top acceleration towards a pose.",
        "m/s²",
        high=1000.0,
        positive=True,
        live=True,
    )
    stream_timeout: float = _setting(
        1.0,
        "How long after its last target a stream brakes and holds.",
        "s",
        positive=True,
        live=True,
    )

    state_timeout: float | None = _setting(
        None,
        "The longest gap between good joint states. Unset: 0.2, or 2 in simulated time.",
        "s",
        positive=True,
    )
    saturation_timeout: float = _setting(
        0.5, "How long an effort may stay at its limit.", "s", positive=True
    )
    soft_limit_margin: PerJoint | None = _setting(
        None,
        "How far inside its limits a joint is pushed back. Unset: 2% of its range, at most 0.1.",
        "rad",
        low=0,
    )
    collision_threshold: PerJoint = _setting(
        0.0,
        "The external effort that counts as a collision; 0 turns detection off.",
        "N m",
        low=0,
        live=True,
    )

    feedback_margin: float = _setting(
        0.1, "The share of each effort limit that a trajectory must leave free.", low=0, high=0.9
    )
    path_tolerance: PerJoint = _setting(
        0.2, "The error that aborts a goal, unless it has its own.", "rad", positive=True, live=True
    )
    goal_tolerance: PerJoint = _setting(
        0.01, "How near a goal must end, unless it has its own.", "rad", positive=True, live=True
    )
    stopped_velocity_tolerance: PerJoint = _setting(
        0.05, "The speed that counts as standing still.", "rad/s", positive=True, live=True
    )
    goal_time_tolerance: float = _setting(
        0.4, "How long a goal may take to settle, unless it says.", "s", positive=True, live=True
    )

    def __post_init__(self) -> None:
        for declared in fields(self):
            value, rules = getattr(self, declared.name), declared.metadata
            if choices := rules.get("choices"):
                if value not in choices:
                    hint = did_you_mean(value, choices)
                    raise InputError(f"'{declared.name}' cannot be '{value}'. {hint}")
            elif value is not None and str(declared.type).startswith(_NUMERIC):
                _check_numbers(declared.name, value, rules)
        if not np.all(np.abs(self.effort_scale) >= 1e-9):
            raise InputError(f"'effort_scale' cannot be 0, as it is in {self.effort_scale}")
        if 0 < self.model_rate < _SLOWEST_MODEL:
            raise InputError(
                f"'model_rate' must be 0, or {_SLOWEST_MODEL:g} Hz or more, not {self.model_rate}"
            )
        for name in ("linear_stiffness", "angular_stiffness"):
            if np.shape(value := getattr(self, name)) not in ((), (3,)):
                raise InputError(f"'{name}' takes one number, or three for x, y and z, not {value}")
        if (box := self.workspace) is not None and not (
            np.shape(box) == (6,) and np.less(box[:3], box[3:]).all()
        ):
            raise InputError(f"'workspace' is the lowest x, y and z, then higher ones, not {box}")


def _check_numbers(name: str, value: Any, rules: Any) -> None:
    bounds = Bounds(**{key: rules[key] for key in Bounds._fields if key in rules})
    try:
        valid = all(map(bounds.allow, np.array(value, dtype=float).flat))
    except (TypeError, ValueError):
        valid = False
    if not valid:
        wanted = f"finite, {bounds}".rstrip(", ")
        raise InputError(f"'{name}' must be {wanted}, not {value}")
