"""The parameters of `dynamics_simulator`, and the plant that they describe."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

from robot_dynamics.control.core.configuration import with_joint_settings
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.parameters import (
    FLOATS,
    PER_JOINT,
    ROBOT_PARAMETERS,
    Parameter,
    ParameterValues,
    checked_settings,
)
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model, tree_of
from robot_dynamics.simulation.hardware.imperfections import (
    PRESETS,
    Imperfections,
    amounts,
    joint_amounts,
)
from robot_dynamics.simulation.hardware.motors import Hardware
from robot_dynamics.simulation.plant import Plant

_DECLARED_LOAD = ("payload", "payload_frame", "payload_com")

IMPERFECTIONS = tuple(
    Parameter(
        f"imperfections.{amount.name}",
        PER_JOINT if amount.metadata["per_joint"] else float,
        None,
        amount.metadata["text"] + " The preset's by default.",
        unit=amount.metadata["unit"],
        low=0,
        high=amount.metadata["high"],
    )
    for amount in amounts()
) + (
    Parameter(
        "imperfections.payload_frame", str, "", "The link with that mass; the tool if empty."
    ),
)

PARAMETERS = (
    *ROBOT_PARAMETERS,
    Parameter("time_step", float, 0.001, "Time from one state to the next.", "s", 1e-6, 0.1),
    Parameter("lockstep", bool, False, "Take one step for each command, and publish `/clock`."),
    Parameter(
        "initial_positions",
        FLOATS,
        None,
        "Where to start: one for each of `joints`, or for every joint. Nearest to zero by default.",
        unit="rad",
    ),
    Parameter("brakes", bool, True, "Hold the joints until the first command."),
    Parameter("wrap_continuous", bool, False, "Publish continuous joints' angles within ±π."),
    Parameter("floating_base", bool, False, "Set the root link free, and publish `odom`."),
    Parameter(
        "initial_base_pose",
        FLOATS,
        None,
        "A floating base's xyz and xyzw quaternion. By default it starts upright, on the planes.",
        length=7,
    ),
    Parameter(
        "scene", str, "", "A YAML file of loops and contacts. By default, the one beside the URDF."
    ),
    Parameter("gripper_joint", str, "", "The joint, outside `joints`, that `~/gripper_cmd` moves."),
    Parameter(
        "discovery_time",
        float,
        4.0,  # Fast DDS repeats a missed step of discovery only after 3 s.
        "How long to look for another publisher of `joint_states` before starting; 0 not to.",
        unit="s",
        low=0,
        high=30,
    ),
    Parameter(
        "command_type",
        str,
        "array",
        "Take commands as a Float64MultiArray or as a named JointState.",
        choices=("array", "joint_state"),
    ),
    Parameter("hardware", str, "effort", "The hardware profile to play.", choices=tuple(PROFILES)),
    Parameter("effort_scale", PER_JOINT, 1.0, "Effort for each unit commanded or reported.", "N m"),
    Parameter(
        "torque_rate_limit",
        PER_JOINT,
        None,
        "How fast the driver lets a command change. The profile's by default.",
        unit="N m/s",
        positive=True,
    ),
    Parameter(
        "firmware_knows_payload", bool, False, "The firmware's gravity includes the payload."
    ),
    Parameter(
        "motor_kp", PER_JOINT, None, "Under `motor_pd`; 30 rad/s by default.", "N m/rad", low=0
    ),
    Parameter(
        "motor_kd", PER_JOINT, None, "Under `motor_pd`; critical by default.", "N m s/rad", low=0
    ),
    Parameter(
        "preset",
        str,
        "ideal",
        "The imperfections to start from. `geared` has drives of its own, and ignores the rotors, "
        "friction and tool that a controller is told of: change it through `imperfections`.",
        choices=tuple(PRESETS),
    ),
    Parameter("seed", int, 0, "Seeds every imperfection.", low=0),
    *IMPERFECTIONS,
)


def untuned_robot(described: Model, settings: ParameterValues) -> Model:
    """Return what the `geared` preset builds on: the description, and the declared `payload`.

    That preset has drives and a tool of its own. The other robot parameters are a controller's
    estimates of those very things, so a plant that took them would have them twice.
    """
    load = {name: settings[name] for name in _DECLARED_LOAD if name in settings}
    load["payload"] = load.get("payload") or 0.0
    return with_joint_settings(described, [], checked_settings(ROBOT_PARAMETERS, load))


def plant_of(model: Model, joints: list[str], settings: ParameterValues) -> Plant:
    """Return the plant for checked settings, whose per-joint values follow `joints`."""
    driver = {field.name: settings.get(field.name) for field in fields(Hardware)[1:]}
    return Plant(
        model,
        _start(model, joints, settings),
        joints=joints,
        dt=round(settings["time_step"], 9),
        imperfections=_imperfections(model, joints, settings),
        seed=settings["seed"],
        scene=settings["scene"],
        hardware=Hardware(settings["hardware"], **driver),  # type: ignore[arg-type]
        brakes=settings["brakes"],
    )


def _start(
    model: Model, joints: list[str], settings: ParameterValues
) -> dict[str, float] | list[float]:
    positions, base = settings["initial_positions"] or [], settings["initial_base_pose"]
    names = joints if len(positions) == len(joints) else model.joint_names
    if positions and len(positions) != len(names):
        raise InputError(
            f"parameter 'initial_positions' has {len(positions)} numbers: give one for each of "
            f"the {len(joints)} joints ({', '.join(joints)})"
        )
    by_name = dict(zip(names, positions, strict=False))
    if base is None:
        return by_name
    if not has_floating_base(model):
        raise InputError("parameter 'initial_base_pose' needs 'floating_base' to be true")
    q = [*base, *model.neutral()[7:]]
    for name, position in by_name.items():
        q[model.q_index(name)] = position
    return q


def has_floating_base(model: Model) -> bool:
    """Tell whether q starts with a pose, by `floating_base` or by a floating joint in the file."""
    return any(body.kind == "floating" for body in tree_of(model).bodies[:1])


def _imperfections(model: Model, joints: list[str], settings: ParameterValues) -> Imperfections:
    flaws = PRESETS[settings["preset"]](model)
    frame = settings["imperfections.payload_frame"] or flaws.payload_frame
    changes: dict[str, Any] = {"payload_frame": frame}
    for amount in amounts():
        if (value := settings[f"imperfections.{amount.name}"]) is None:
            continue
        changes[amount.name] = value
        if amount.metadata["per_joint"]:
            changes[amount.name] = every = joint_amounts(flaws, amount.name, model)
            every[[model.joint_names.index(name) for name in joints]] = value
    return replace(flaws, **changes)
