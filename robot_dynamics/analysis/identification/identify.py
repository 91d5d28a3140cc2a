"""Estimating a robot's parameters from a log, and judging the result on data held out."""

from __future__ import annotations

import os
from dataclasses import dataclass

import numpy as np

from robot_dynamics.analysis.identification.estimates import Estimate, estimates_of, updated_model
from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.fitting.least_squares import fit
from robot_dynamics.fitting.regression import Regression, regression_at
from robot_dynamics.fitting.unknowns import Unknown, unknowns_of
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.files.read import motion_of
from robot_dynamics.trajectory.moves import require_fixed_base
from robot_dynamics.trajectory.sampled import SampledTrajectory

_SPAN = 0.02
"""Seconds over which both sides are averaged, which keeps noise in a from biasing the inertias."""
_MOST_SPANS = 10_000
_LEAST_SPANS = 24
_STRETCHES = 12
_WORST_ERROR = 0.2
"""The share of the efforts that a fit may leave unexplained."""


@dataclass(frozen=True)
class HeldOutError:
    """A joint's RMS effort on the held-out data, and the RMS error of each model there."""

    joint: str
    effort: float
    before: float
    after: float


@dataclass(frozen=True, repr=False)
class Identification:
    """The identified model, and how far to trust it."""

    model: Model
    estimates: tuple[Estimate, ...]
    errors: tuple[HeldOutError, ...]
    determined: int
    """How many independent combinations of the estimates the log determines."""
    problems: tuple[str, ...]
    """Reasons not to use the model. There are none if it passed its checks."""
    notes: tuple[str, ...]


def _measured_joints(log: SampledTrajectory) -> dict[str, float]:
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


def regression_of(
    dynamics: Dynamics, unknowns: list[Unknown], log: SampledTrajectory, joints: list[str]
) -> Regression:
    """Return a log's equations, but for its two ends, where estimates of a are poor."""
    assert log.effort is not None
    count = len(log.time)
    edge = int(min(np.searchsorted(log.time, log.time[0] + 0.1), count // 50))
    span = max(1, round(_SPAN * (count - 1) / log.duration)) if count > 1 else 1
    starts = np.arange(edge, count - edge - span + 1, span)
    if len(starts) < _LEAST_SPANS:
        raise InputError(
            f"{log.source} is too short: {count} samples over {log.duration:.3g} s. "
            "Log some seconds of motion, as `identify --excite` designs."
        )
    rows = (starts[:: len(starts) // _MOST_SPANS + 1, None] + np.arange(span)).ravel()
    q, v, a, effort = (x[rows] for x in (log.position, log.velocity, log.acceleration, log.effort))
    return regression_at(dynamics, unknowns, joints, q, v, a, effort, span)


def _rms(values: Array, equations: Regression) -> Array:
    counts = np.maximum(equations.free.sum(axis=0), 1)
    return np.asarray(np.sqrt((values**2 * equations.free).sum(axis=0) / counts))


def _wrong_sign_or_scale(equations: Regression) -> list[str]:
    """Return what looks wrong in the efforts themselves, which a fit would absorb unnoticed."""
    measured, described = equations.measured, equations.described
    sizes, problems = _rms(described, equations), []
    for k, name in enumerate(equations.joints):
        # Friction and a payload can outweigh a light joint's own load, but not a heavy one's.
        if sizes[k] <= 0.2 * sizes.max():
            continue
        slope = measured[:, k] @ described[:, k] / (described[:, k] @ described[:, k])
        if not 0.6 < slope < 5:
            problems.append(
                f"The efforts of joint '{name}' are {slope:.2g} times those of the description. "
                "Check their sign and unit, that they include gravity, and the robot's mounting."
            )
    return problems


def _failures(errors: tuple[HeldOutError, ...], estimates: tuple[Estimate, ...]) -> list[str]:
    effort, before, after = np.linalg.norm([(e.effort, e.before, e.after) for e in errors], axis=0)
    problems = []
    if after > _WORST_ERROR * effort:
        problems.append(
            f"The model misses {after / effort:.0%} of the held-out efforts. Check that nothing "
            "touched the robot and that each effort belongs to its joint, or try --fit all."
        )
    elif after > 1.2 * before + 1e-3 * effort:
        problems.append("The model predicts the held-out efforts worse than the description did.")
    if any(e.part == "payload" and e.parameter == "m" and not e.determined for e in estimates):
        problems.append("The log does not determine the payload's mass. Log a richer motion.")
    elif not any(estimate.determined for estimate in estimates):
        problems.append("The log determines nothing. Log a richer motion.")
    return problems


def identify(
    model: Model,
    log: SampledTrajectory | str | os.PathLike[str],
    scope: str = "payload",
    *,
    frame: str | None = None,
    validation: SampledTrajectory | str | os.PathLike[str] | None = None,
) -> Identification:
    """Return the model that best explains a log's efforts, which must include gravity.

    `scope` is "friction"; or "payload", at `frame` or the tool, with the links as described; or
    "all", for every link. The last two estimate friction and rotor inertia too, or those would
    pass for mass. A quarter of the log is held out to judge the result, unless `validation` is.
    """
    require_fixed_base(model)
    log = motion_of(model, log)
    loads = _measured_joints(log)
    unknowns, dynamics = unknowns_of(model, scope, loads, frame), Dynamics(model)
    equations = regression_of(dynamics, unknowns, log, list(loads))
    if validation is None:
        # Whole stretches: a sample's neighbour would be no independent test of it.
        spans = len(equations.A)
        out = np.arange(spans) * _STRETCHES // spans % 4 == 2
        training, held_out = equations.rows(~out), equations.rows(out)
    else:
        validation = motion_of(model, validation)
        if lacking := loads.keys() - _measured_joints(validation).keys():
            raise InputError(f"{validation.source} has no efforts for {', '.join(sorted(lacking))}")
        training, held_out = equations, regression_of(dynamics, unknowns, validation, list(loads))

    z, information = fit(training, unknowns)
    missed = held_out.measured - held_out.described
    sizes = (
        _rms(x, held_out).tolist() for x in (held_out.measured, missed, missed - held_out.A @ z)
    )
    errors = tuple(HeldOutError(*row) for row in zip(loads, *sizes, strict=True))
    estimates = estimates_of(unknowns, z, information)
    notes = list(log.notes)
    if unmeasured := [name for name in model.joint_names if name not in loads]:
        notes.append(f"The log has no efforts for {', '.join(unmeasured)}.")
    if not equations.free.all():
        notes.append("The efforts of a joint at its position limit were left out.")
    if scope == "payload":
        notes.append(
            "The ± is from noise alone. The links are taken as described, so an error in their "
            "masses, above all near the tool, adds to the payload's."
        )
    return Identification(
        updated_model(model, unknowns, z),
        estimates,
        errors,
        int((np.linalg.eigvalsh(information) > 4).sum()),
        (*_wrong_sign_or_scale(equations), *_failures(errors, estimates)),
        tuple(notes),
    )
