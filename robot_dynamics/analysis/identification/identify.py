"""Estimating a robot's parameters from a log, and judging the result on data held out."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from robot_dynamics.analysis.identification import checks
from robot_dynamics.analysis.identification.checks import HeldOutError
from robot_dynamics.analysis.identification.estimates import (
    TERM_NAMES,
    Estimate,
    estimates_of,
    is_coupled,
    updated_model,
)
from robot_dynamics.analysis.identification.logged import (
    coupled_terms,
    measured_joints,
    moving_joints,
    optional_terms,
    regression_of,
)
from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.fitting.least_squares import fit
from robot_dynamics.fitting.regression import Regression
from robot_dynamics.fitting.selection import quarters, supported
from robot_dynamics.fitting.unknowns import (
    DRIVE_TERMS,
    Unknown,
    drive_unknown,
    drive_unknowns,
    link_unknowns,
    payload_unknown,
    slices,
    values_of,
    weighed_payload_unknown,
)
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.files.read import motion_of
from robot_dynamics.trajectory.moves import require_fixed_base
from robot_dynamics.trajectory.sampled import SampledTrajectory

SCOPES = ("payload", "friction", "all", "gain")
_CONTROLLER_TERMS = ("offset", "load_friction")
"""What the controller takes besides a `Model`."""
_MAX_LOAD_FRICTION = 0.9
Log = SampledTrajectory | str | os.PathLike[str]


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
    parameters: Mapping[str, Mapping[str, float]]
    """The controller's parameters that `model` cannot hold, each with its value by joint."""


def _bodies(model: Model, scope: str, frame: str | None, unloaded: bool) -> list[Unknown]:
    if scope not in SCOPES:
        raise InputError(f"'{scope}' cannot be identified. {did_you_mean(scope, SCOPES)}")
    if scope == "gain":
        if not model.payload or model.payload.inertia.mass <= 0:
            raise InputError("the gains are found from a load of known mass: pass --payload KG")
        links = link_unknowns(replace(model, payload=None), frame) if unloaded else []
        return [*links, weighed_payload_unknown(model)]
    if unloaded:
        raise InputError("a log without the payload serves only --fit gain")
    if scope == "payload":
        return [payload_unknown(model, frame)]
    return link_unknowns(model, frame) if scope == "all" else []


def _rough_gain(model: Model, log: SampledTrajectory) -> float:
    """Return the factor that takes efforts in another unit, such as amperes, near enough to SI."""
    plain = regression_of(model, [weighed_payload_unknown(model)], log, list(measured_joints(log)))
    rough = float(np.linalg.norm(plain.described) / np.linalg.norm(plain.measured))
    return 1.0 if 0.5 < rough < 2 else rough


def _best_fit(
    equations: Regression, offered: Sequence[Unknown], optional: Sequence[Unknown]
) -> tuple[list[Unknown], Array, Array]:
    """Return the unknowns that the equations support, their z, and its information matrix."""
    kept = supported(equations, offered, optional)
    z, information = fit(equations.columns(offered, kept), kept)
    unsure = {e.name for e in estimates_of(kept, z, information) if _is_unsure_gain(e)}
    if unsure:
        kept = [u for u in kept if not (u.kind == "gain" and u.name in unsure)]
        z, information = fit(equations.columns(offered, kept), kept)
    return kept, z, information


def _is_unsure_gain(estimate: Estimate) -> bool:
    return estimate.parameter == "gain" and not estimate.determined


def _controller_parameters(
    unknowns: Sequence[Unknown], z: Array, log: SampledTrajectory
) -> dict[str, dict[str, float]]:
    """Return the offsets and load friction. An offset takes a cable's mean pull, too."""
    found: dict[str, dict[str, float]] = {}
    for (kind, name), (value, *_) in values_of(unknowns, z).items():
        if kind == "stiffness":
            kind, value = "offset", value * log.position[:, log.joint_names.index(name)].mean()
        if kind == "load_friction":
            value = min(value, _MAX_LOAD_FRICTION)
        if kind in _CONTROLLER_TERMS:
            own = found.setdefault(TERM_NAMES[kind], {})
            own[name] = own.get(name, 0.0) + float(value)
    return found


def _controller_efforts(
    parameters: Mapping[str, Mapping[str, float]], plain: Regression, gravity: Array
) -> Array:
    """Return the efforts of the model whose equations are `plain`, with these parameters.

    The controller takes gravity alone for the load that friction grows with.
    """
    offset, mu = (
        np.array([parameters.get(TERM_NAMES[kind], {}).get(name, 0.0) for name in plain.joints])
        for kind in _CONTROLLER_TERMS
    )
    return np.asarray(plain.described + mu * np.abs(gravity) * plain.direction + offset)


def _notes(model: Model, log: SampledTrajectory, scope: str, kept: Sequence[Unknown]) -> list[str]:
    notes, measured = list(log.notes), measured_joints(log)
    if unmeasured := [name for name in model.joint_names if name not in measured]:
        notes.append(f"The log has no efforts for {', '.join(unmeasured)}.")
    if still := [name for name in measured if name not in moving_joints(model, log)]:
        notes.append(
            f"Nothing is learned of the drive of a joint that did not move: {', '.join(still)}. "
            "If friction held it, run `tune` and log again."
        )
    if scope == "payload":
        notes.append(
            "The ± is from noise alone. The links are taken as described, so an error in their "
            "masses, above all near the tool, adds to the payload's."
        )
    kinds = [kind for kind in TERM_NAMES if kind in {unknown.kind for unknown in kept}]
    used = [TERM_NAMES[kind] for kind in kinds if kind in (*DRIVE_TERMS, *_CONTROLLER_TERMS)]
    notes.append(f"The controller will use: {', '.join(['the inertias', *used])}.")
    if "stiffness" in kinds:
        notes.append("It has no cable_stiffness, and takes that term's mean as an effort_offset.")
    if own := {model.joint_names[u.index]: 0 for u in kept if is_coupled(u)}:
        notes.append(f"It has no coupled motors, and gives their terms to {', '.join(own)} alone.")
    if scope == "gain":
        known = {unknown.name for unknown in kept if unknown.kind == "gain"}
        if unknown := [name for name in measured if name not in known]:
            notes.append(f"The payload does not determine the gain of {', '.join(unknown)}.")
        notes.append(
            "The true effort is the gain times the logged one. The controller takes no gain from "
            "here: if the log holds the drives' commands, set its effort_scale to 1 / gain."
        )
    return notes


def identify(
    model: Model,
    log: Log,
    scope: str = "payload",
    *,
    frame: str | None = None,
    validation: Log | None = None,
    couplings: Sequence[Mapping[str, float]] = (),
    unloaded: Log | None = None,
) -> Identification:
    """Return the model that best explains a log's efforts, which must include gravity.

    `scope` is "friction"; or "payload", at `frame` or the tool, with the links as described; or
    "all", for every link; or "gain", for each drive's true effort per logged one, from the model's
    payload of known mass. The links are then as described, unless there is an `unloaded` log too.
    Each of `couplings` is a motor that turns with several joints, as {"wrist": 1, "flange": 1}.
    A quarter of the log is held out to judge the result, unless `validation` is.
    """
    require_fixed_base(model)
    bodies = _bodies(model, scope, frame, unloaded is not None)
    log = motion_of(model, log)
    rough = _rough_gain(model, log) if scope == "gain" else 1.0

    def in_si(given: Log) -> SampledTrajectory:
        motion = motion_of(model, given)
        return motion if motion.effort is None else replace(motion, effort=rough * motion.effort)

    log = in_si(log)
    test_log, loads = log if validation is None else in_si(validation), measured_joints(log)
    joints = list(loads)
    coupled = [term for ratios in couplings for term in coupled_terms(model, loads, ratios)]
    optional = [*optional_terms(model, log, loads), *coupled]
    moving = {name: loads[name] for name in moving_joints(model, log) if name in loads}
    drives = drive_unknowns(model, moving or loads, DRIVE_TERMS[: 2 if scope == "friction" else 3])
    gains = [drive_unknown(model, "gain", name, 1.0) for name in joints if scope == "gain"]
    offered = [*bodies, *drives, *optional, *gains]

    held_out = regression_of(model, offered, test_log, joints)
    if validation is None:
        out = quarters(len(held_out.A)) == 2
        training, held_out = held_out.rows(~out), held_out.rows(out)
    else:
        out = np.ones(len(held_out.A), bool)
        training = regression_of(model, offered, log, joints)
    bare = replace(model, payload=None) if gains else model
    if unloaded is not None:
        without = regression_of(bare, offered, in_si(unloaded), joints)
        without.A[:, :, slices(bodies)[-1]] = 0
        training = training.joined(without)

    kept, z, information = _best_fit(training, offered, optional)
    found, parameters = updated_model(bare, kept, z), _controller_parameters(kept, z, log)
    estimates = tuple(
        replace(e, value=rough * e.value, uncertainty=rough * e.uncertainty)
        if e.parameter == "gain"
        else e
        for e in estimates_of(kept, z, information)
    )

    fitted = held_out.columns(offered, kept).linearised(kept, z)
    plain = regression_of(found, drives[:1], test_log, joints)
    still = replace(test_log, velocity=0 * test_log.velocity, acceleration=0 * test_log.velocity)
    gravity = regression_of(found, drives[:1], still, joints).rigid
    misses = (
        held_out.measured - held_out.described,
        fitted.measured - fitted.described - fitted.A @ z,
        fitted.measured - _controller_efforts(parameters, plain, gravity)[out],
    )
    sizes = (held_out.rms(x).tolist() for x in (fitted.measured, *misses))
    errors = tuple(HeldOutError(*row) for row in zip(joints, *sizes, strict=True))

    notes = [*_notes(model, log, scope, kept), *checks.doubts(errors)]
    if scope == "all":
        notes += checks.change_of_weight(held_out.rigid, plain.rigid[out])
    if not training.free.all():
        notes.append("The efforts of a joint at its position limit were left out.")
    notes += [
        f"The log shows no sign of a motor that turns with {name}. Are its ratios right?"
        for name in sorted({term.name for term in coupled} - {term.name for term in kept})
    ]
    unreal = checks.faults_of_estimates(found, scope, estimates)
    # A fault in the log is the cause of whatever else is wrong with the fit.
    problems = checks.faults_of_log(model, log, scope, frame, optional, plain.rigid * (not unreal))
    problems = [*(problems or unreal), *checks.poor_predictions(errors)]
    determined = int((np.linalg.eigvalsh(information) > 4).sum())
    return Identification(
        found, estimates, errors, determined, tuple(problems), tuple(notes), parameters
    )
