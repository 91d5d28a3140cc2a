"""The controller's settings. A field here is a parameter of `Controller`, the node and `--set`."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.parameters import (
    PerAxis,
    PerJoint,
    checked_settings,
    declared,
    function_name,
    parameters_of,
    spread_over_joints,
)
from robot_dynamics.errors import InputError

MODE_NAMES = (
    "gravity_compensation",
    "computed_torque",
    "pd_feedforward",
    "adaptive",
    "operational_space",
    "joint_impedance",
    "cartesian_impedance",
)
_MIN_MODEL_RATE = 20.0


@dataclass(frozen=True)
class Settings:
    """How to control a robot. None means that the value comes from the model."""

    joints: Sequence[str] = ()
    """The commanded joints, in command order; by default all of the model's."""
    mode: str | Callable[..., Any] = declared(
        "computed_torque",
        "The control law: a built-in one, or the name of a function in `laws`.",
        choices=MODE_NAMES,
        functions="laws",
        live=True,
    )
    laws: Sequence[str] = declared(
        (), "Laws of your own, each as `module:function`. They are imported once, at the start."
    )
    backend: str = declared(
        "pinocchio",
        "Which dynamics computes the efforts. The other checks them on every tick.",
        choices=("pinocchio", "featherstone"),
    )
    autostart: bool = declared(False, "Start at the first joint state, without `~/start`.")
    rate: float = declared(
        1000.0, "How often joint states arrive. Default gains follow it.", "Hz", low=1, high=1e5
    )

    hardware: str = declared("effort", "What the driver expects.", choices=tuple(PROFILES))
    firmware_knows_payload: bool = declared(
        False, "With `firmware_gravity`: the firmware is told the payload too, and carries it."
    )
    effort_limits: PerJoint | None = declared(
        None, "The largest effort, in place of the description's.", "N m", positive=True
    )
    velocity_limits: PerJoint | None = declared(
        None, "The speed limit, in place of the description's.", "rad/s", positive=True
    )
    effort_scale: PerJoint = declared(
        1.0, "The effort that one unit of command gives, such as one ampere.", "N m"
    )
    torque_rate_limit: PerJoint | None = declared(
        None,
        "The fastest change of a command. Unset: 1000 for `firmware_gravity`, else none.",
        "N m/s",
        positive=True,
    )

    bandwidth: PerJoint | None = declared(
        None,
        "The natural frequency of the feedback. Unset: 20 at 1000 Hz, less at lower rates.",
        "rad/s",
        positive=True,
        high=1000,
        live=True,
    )
    damping_ratio: PerJoint = declared(
        1.0, "The damping ratio of the feedback.", low=0.1, high=5, live=True
    )
    kp: PerJoint = declared(
        0.0,
        "Stiffness in `pd_feedforward` and in a fault's hold. 0: from `bandwidth` and the inertia.",
        "N m/rad",
        low=0,
        high=1e6,
        live=True,
    )
    kd: PerJoint = declared(
        0.0,
        "Damping beside `kp`. 0: from `damping_ratio`, the stiffness and the inertia.",
        "N m s/rad",
        low=0,
        high=1e5,
        live=True,
    )
    integral_rate: PerJoint = declared(
        0.0,
        "How fast integral action takes over a steady error; 0 turns it off. A joint oscillates "
        "if its true inertia is more than 2 ζ ω / `integral_rate` times the model's.",
        "1/s",
        low=0,
        high=20,
        live=True,
    )
    tracking_bandwidth: PerJoint | None = declared(
        None,
        "The natural frequency that `tune` found safe. Once set, `computed_torque`, "
        "`pd_feedforward` and `adaptive` use it with integral action, in place of `bandwidth`, "
        "`kp`, `kd`, `integral_rate` and `model_rate`.",
        "rad/s",
        positive=True,
        high=1000,
        live=True,
    )
    rigidity: PerJoint | None = declared(
        None,
        "The share of the links' inertia that `tracking_bandwidth` and `adaptive` count on: less "
        "where gears flex. Unset: 1, or 0.6 in `adaptive`.",
        positive=True,
        high=1,
        live=True,
    )
    command_lag: float | None = declared(
        None,
        "The time from a joint state to the middle of its command. Feed-forward looks that far "
        "ahead.",
        "s",
        positive=True,
        high=0.2,
        live=True,
    )
    velocity_lag: PerJoint = declared(
        0.0, "How far a measured speed lags its position.", "s", low=0, high=0.2, live=True
    )
    encoder_resolution: PerJoint = declared(
        0.0,
        "One encoder count. Integral action rests within it.",
        "rad",
        low=0,
        high=0.1,
        live=True,
    )
    load_friction: PerJoint = declared(
        0.0,
        "More Coulomb friction, as a share of a joint's gravity torque.",
        low=0,
        high=0.9,
        live=True,
    )
    effort_offset: PerJoint = declared(
        0.0, "The effort that a drive loses, whatever it does. It is added.", "N m", live=True
    )
    float_damping: PerJoint = declared(
        0.0,
        "In `gravity_compensation`: damping, per unit of the least inertia that a joint shows. The "
        "lightest motion loses its speed at this rate, and heavier ones several times more slowly.",
        "1/s",
        low=0,
        high=40,
        live=True,
    )
    friction_compensation: float = declared(
        0.0,
        "In `gravity_compensation`: the share of the model's friction that is cancelled.",
        low=0,
        high=0.95,
        live=True,
    )

    model_rate: float = declared(
        0.0,
        "In `computed_torque`: how often the model is evaluated. 0: on every tick. Otherwise at "
        "least 20.",
        "Hz",
        low=0,
        live=True,
    )
    adapt_links: bool = declared(
        False,
        "In `adaptive`: learn every link, besides the payload, the rotors and the friction.",
        live=True,
    )
    adaptation_rate: float | None = declared(
        None,
        "In `adaptive`: how fast the law takes up what has been learned. Unset: at its bandwidth.",
        "1/s",
        high=10,
        positive=True,
        live=True,
    )
    adaptation_dead_zone: PerJoint = declared(
        0.001,
        "In `adaptive`: the error at rest from which nothing is learned.",
        "rad",
        low=0,
        live=True,
    )

    tool_frame: str = declared(
        "",
        "The link that Cartesian modes and pose targets move. Empty: the end of the arm.",
        live=True,
    )
    posture_bandwidth: PerJoint | None = declared(
        None,
        "In Cartesian modes: the natural frequency of the null space. Unset: `bandwidth`.",
        "rad/s",
        low=0,
        high=1000,
        live=True,
    )
    joint_stiffness: PerJoint | None = declared(
        None,
        "In `joint_impedance`. Unset: from `bandwidth` and the inertia.",
        "N m/rad",
        low=0,
        high=1000000.0,
        live=True,
    )
    linear_stiffness: PerAxis | None = declared(
        None,
        "In `cartesian_impedance`. Unset: from `bandwidth` and the inertia, at most 2000.",
        "N/m",
        low=0,
        high=1000000.0,
        live=True,
    )
    angular_stiffness: PerAxis | None = declared(
        None,
        "In `cartesian_impedance`. Unset: from `bandwidth` and the inertia, at most 100.",
        "N m/rad",
        low=0,
        high=100000.0,
        live=True,
    )
    stiffness_axes: str = declared(
        "base",
        "Whose axes `linear_stiffness`, `angular_stiffness` and a wrench target are along.",
        choices=("base", "tool"),
        live=True,
    )
    stiffness_ramp_time: float = declared(
        0.5, "How long a change of stiffness takes.", "s", low=0.01, live=True
    )
    max_force: float = declared(
        100.0,
        "In `cartesian_impedance`: the largest force of the spring, and of a wrench target.",
        "N",
        high=1000000.0,
        positive=True,
        live=True,
    )
    max_torque: float = declared(
        10.0,
        "In `cartesian_impedance`: the largest moment of the spring, and of a wrench target.",
        "N m",
        high=1000000.0,
        positive=True,
        live=True,
    )
    max_joint_effort: PerJoint | None = declared(
        None,
        "In `joint_impedance`: the largest effort of the spring. Unset: half the limit.",
        "N m",
        positive=True,
        live=True,
    )
    max_target_distance: float = declared(
        0.1,
        "In impedance modes: a reference further away pulls no harder.",
        "m",
        high=100,
        positive=True,
        live=True,
    )
    max_target_angle: float = declared(
        0.5,
        "In impedance modes: a reference at a larger angle pulls no harder.",
        "rad",
        high=100,
        positive=True,
        live=True,
    )
    workspace: Sequence[float] | None = declared(
        None,
        "The box that pose targets and `cartesian_impedance` keep the tool in: the lowest x, y "
        "and z in the root link, then the highest.",
        "m",
        length=6,
    )

    stream_speed: PerJoint | None = declared(
        None,
        "The top speed towards streamed targets. Unset: 80% of the joint's limit, at most 2.",
        "rad/s",
        positive=True,
        live=True,
    )
    stream_acceleration: PerJoint | None = declared(
        None,
        "The top acceleration towards streamed targets. Unset: what half of the spare effort "
        "gives, at most 10.",
        "rad/s²",
        high=10000.0,
        positive=True,
        live=True,
    )
    stream_tool_speed: float = declared(
        0.5,
        "The tool's top speed towards a pose. It turns at 4 rad/s for each m/s.",
        "m/s",
        high=100,
        positive=True,
        live=True,
    )
    stream_tool_acceleration: float = declared(
        3.0,
        "The tool's top acceleration towards a pose.",
        "m/s²",
        high=1000.0,
        positive=True,
        live=True,
    )
    stream_smoothing: float | None = declared(
        None,
        "The time constant of the way to a streamed target. Less lags less, and overshoots where "
        "targets stop short. Unset: 0.118.",
        "s",
        low=0.02,
        high=1,
        live=True,
    )
    stream_velocities: bool = declared(
        False, "Use the velocities in `~/target_joint`, to take out the stream's lag.", live=True
    )
    stream_timeout: float = declared(
        1.0,
        "How long after its last target a stream brakes and holds.",
        "s",
        positive=True,
        live=True,
    )

    state_timeout: float | None = declared(
        None,
        "The longest gap between good joint states. Unset: 0.2, or 2 in simulated time.",
        "s",
        positive=True,
    )
    saturation_timeout: float = declared(
        0.5, "How long an effort may stay at its limit.", "s", positive=True
    )
    soft_limit_margin: PerJoint | None = declared(
        None,
        "How far inside its limits a joint is pushed back. Unset: 2% of its range, at most 0.1.",
        "rad",
        low=0,
    )
    collision_threshold: PerJoint = declared(
        0.0,
        "The external effort that counts as a collision; 0 turns detection off.",
        "N m",
        low=0,
        live=True,
    )

    feedback_margin: float = declared(
        0.1, "The share of each effort limit that a trajectory must leave free.", low=0, high=0.9
    )
    path_tolerance: PerJoint = declared(
        0.2, "The error that aborts a goal, unless it has its own.", "rad", positive=True, live=True
    )
    goal_tolerance: PerJoint = declared(
        0.01, "How near a goal must end, unless it has its own.", "rad", positive=True, live=True
    )
    stopped_velocity_tolerance: PerJoint = declared(
        0.05, "The speed that counts as standing still.", "rad/s", positive=True, live=True
    )
    goal_time_tolerance: float = declared(
        0.4, "How long a goal may take to settle, unless it says.", "s", positive=True, live=True
    )

    def __post_init__(self) -> None:
        values = checked_settings(SETTINGS, {p.name: getattr(self, p.name) for p in SETTINGS})
        if self.joints:
            spread_over_joints(SETTINGS, values, self.joints)
        if isinstance(mode := values["mode"], str):
            values["mode"] = _imported(values["laws"]).get(mode, mode)
        for name, value in values.items():
            object.__setattr__(self, name, tuple(value) if isinstance(value, list) else value)
        if not np.all(np.abs(self.effort_scale) >= 1e-9):
            raise InputError(f"parameter 'effort_scale' cannot be 0: it is {self.effort_scale}")
        if 0 < self.model_rate < _MIN_MODEL_RATE:
            raise InputError(
                f"parameter 'model_rate' must be 0, or {_MIN_MODEL_RATE:g} Hz or more, not "
                f"{self.model_rate:g}"
            )
        if (box := self.workspace) is not None and not np.less(box[:3], box[3:]).all():
            raise InputError(
                f"parameter 'workspace' is the lowest x, y and z, then higher ones, not {box}"
            )

    @property
    def mode_name(self) -> str:
        """What to call the mode in a message."""
        if isinstance(self.mode, str):
            return self.mode
        return str(getattr(self.mode, "__name__", type(self.mode).__name__))


SETTINGS = parameters_of(Settings)


def _imported(entries: Sequence[str]) -> dict[str, Callable[..., Any]]:
    """Return the functions that `laws` lists, by name."""
    laws: dict[str, Callable[..., Any]] = {}
    for entry in entries:
        name = function_name(entry)
        if ":" not in entry:
            raise InputError(f"in 'laws': write '{entry}' as module:function")
        if name in laws or name in MODE_NAMES:
            raise InputError(f"in 'laws': there is a mode '{name}' already, so rename '{entry}'")
        try:
            laws[name] = pkgutil.resolve_name(entry)
        except Exception as error:
            hint = ". Is its folder on PYTHONPATH?" if isinstance(error, ImportError) else ""
            raise InputError(f"in 'laws': cannot import '{entry}': {error!r}{hint}") from error
        if not callable(laws[name]):
            raise InputError(f"in 'laws': '{entry}' is no function")
    return laws
