"""A log as the equations of a fit, and the terms that they are offered."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.fitting.regression import Regression, regression_at
from robot_dynamics.fitting.unknowns import DRIVE_TERMS, Unknown, drive_unknown, drive_unknowns
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.sampled import SampledTrajectory

_SPAN_S = 0.02
"""Seconds over which both sides are averaged, which keeps noise in a from biasing the inertias."""
_MAX_SPANS = 10_000
_MIN_SPANS = 24
_MIN_TRAVEL = {"prismatic": 0.005, "revolute": 0.03, "continuous": 0.03}
_LOAD_FRICTION = 0.2
"""The share of its load that a gear may lose to friction."""


def measured_joints(log: SampledTrajectory) -> dict[str, float]:
    """Return the RMS effort of each joint that has efforts."""
    efforts = [] if log.effort is None else zip(log.joint_names, log.effort.T, strict=True)
    sizes = {name: float(np.sqrt(np.mean(effort**2))) for name, effort in efforts}
    # A driver that cannot measure effort often publishes zeros.
    if not (sizes := {name: size for name, size in sizes.items() if 0 < size < np.inf}):
        raise InputError(
            f"{log.source} has no efforts, or only zeros. Identification needs the joints' "
            f"torques, in columns like '{log.joint_names[0]}.effort'."
        )
    return sizes


def moving_joints(model: Model, log: SampledTrajectory) -> list[str]:
    """Return the joints that travel further than a held joint gives way."""
    travels = zip(log.joint_names, np.ptp(log.position, axis=0), strict=True)
    return [name for name, travel in travels if travel > _MIN_TRAVEL[model.joint(name).kind]]


def regression_of(
    model: Model, unknowns: Sequence[Unknown], log: SampledTrajectory, joints: Sequence[str]
) -> Regression:
    """Return a log's equations, but for its two ends, where estimates of a are poor."""
    if lacking := set(joints) - measured_joints(log).keys():
        raise InputError(f"{log.source} has no efforts for {', '.join(sorted(lacking))}")
    assert log.effort is not None
    count = len(log.time)
    edge = int(min(np.searchsorted(log.time, log.time[0] + 0.1), count // 50))
    span = max(1, round(_SPAN_S * (count - 1) / log.duration)) if count > 1 else 1
    starts = np.arange(edge, count - edge - span + 1, span)
    if len(starts) < _MIN_SPANS:
        raise InputError(
            f"{log.source} is too short: {count} samples over {log.duration:.3g} s. "
            "Log some seconds of motion, as `identify --excite` designs."
        )
    rows = (starts[:: len(starts) // _MAX_SPANS + 1, None] + np.arange(span)).ravel()
    q, v, a, effort = (x[rows] for x in (log.position, log.velocity, log.acceleration, log.effort))
    return regression_at(Dynamics(model), unknowns, joints, q, v, a, effort, span)


def optional_terms(
    model: Model, log: SampledTrajectory, loads: Mapping[str, float]
) -> list[Unknown]:
    """Return the terms that only some drives have. A still joint's would take up its weight."""
    moving = {name: loads[name] for name in moving_joints(model, log) if name in loads}
    gravity = Dynamics(model).gravity_torque(log.position[:: len(log.time) // 500 + 1])
    # Where gravity does work, a spring could pass for a mass.
    level = {n: x for n, x in moving.items() if gravity[:, model.v_index(n)].std() < 0.02 * x}
    return [
        *(drive_unknown(model, "offset", name, load) for name, load in moving.items()),
        *(drive_unknown(model, "load_friction", name, _LOAD_FRICTION) for name in moving),
        *drive_unknowns(model, level, ["stiffness"]),
    ]


def coupled_terms(
    model: Model, loads: Mapping[str, float], ratios: Mapping[str, float]
) -> list[Unknown]:
    """Return the terms of a motor that turns by the sum of each joint's angle times its ratio."""
    if not isinstance(ratios, Mapping) or len(ratios) < 2:
        raise InputError(f"a coupling gives the ratios of two joints or more, not {ratios}")
    for name, ratio in ratios.items():
        model.v_index(name)
        if name not in loads or not ratio or not math.isfinite(ratio):
            raise InputError(f"coupled joint '{name}' needs efforts, and a ratio other than 0")
    doubt = max(loads[name] / abs(ratio) for name, ratio in ratios.items()) / 2
    name = " ".join(f"{ratio:+g} {name}" for name, ratio in ratios.items())
    name = re.sub(r"(?<!\S)([-+])1 ", r"\1 ", name).lstrip("+ ")
    return [drive_unknown(model, term, name, doubt, ratios) for term in DRIVE_TERMS]
