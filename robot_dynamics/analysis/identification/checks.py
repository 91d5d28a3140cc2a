"""Reasons not to trust a fit. Each joint is judged by itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robot_dynamics.analysis.identification.effort_scales import wrong_efforts
from robot_dynamics.analysis.identification.estimates import Estimate
from robot_dynamics.analysis.identification.logged import (
    measured_joints,
    moving_joints,
    regression_of,
)
from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.fitting.least_squares import normal_equations, reweighted
from robot_dynamics.fitting.unknowns import (
    Unknown,
    drive_unknowns,
    link_unknowns,
    payload_unknown,
    scales_of,
)
from robot_dynamics.model.model import Model
from robot_dynamics.model.pseudo_inertia import pseudo_inertia
from robot_dynamics.trajectory.sampled import SampledTrajectory

_DESCRIBED_LINK_ERROR = 0.05
"""The share by which links that are taken as described may yet be off."""
_MAX_ERROR, _MAX_JOINT_ERROR = 0.2, 0.9
_MAX_WORSENING = 1.1
_MASS_TOLERANCE = 0.005
"""The share of the moving mass that a description may always be off by."""
_MAX_MISSING_MASS = {"payload": _MASS_TOLERANCE, "friction": 4 * _MASS_TOLERANCE}
"""For the scopes that take the links as described. Friction suffers less from an error in them."""


@dataclass(frozen=True)
class HeldOutError:
    """A joint's RMS effort on the held-out data, and the RMS error of each model there."""

    joint: str
    effort: float
    before: float
    after: float
    controller: float
    """The error with only those terms of the fit that the controller has."""


def _missing_mass(
    model: Model, log: SampledTrajectory, frame: str | None, drives: Sequence[Unknown], most: float
) -> list[str]:
    """Return a sentence if the payload, where it is allowed to be negative, clearly is.

    `most` is the share of the moving mass that may be missing.
    """
    try:
        unknowns = [payload := payload_unknown(model, frame), *drives]
    except InputError:  # The robot has no one tool.
        return []
    equations = regression_of(model, unknowns, log, list(measured_joints(log)))
    H, g = normal_equations(*reweighted(equations, unknowns))
    covariance, spread = np.linalg.inv(H + np.eye(len(g)))[:10], payload.spread[0]
    mass, doubt = payload.at(covariance @ g)[0], np.sqrt(spread @ covariance[:, :10] @ spread)
    if -mass < max(3 * doubt, most * scales_of(model)[0]):
        return []
    return [
        f"The arm is {-mass:.2g} kg lighter than described, as if a part near '{payload.name}' "
        "were not mounted. Correct the description, or use --fit all."
    ]


def faults_of_log(
    model: Model,
    log: SampledTrajectory,
    scope: str,
    frame: str | None,
    terms: Sequence[Unknown],
    rigid: Array,
) -> list[str]:
    """Return why the log cannot be of this arm in motion.

    `terms` are the drives' optional ones, and `rigid` the efforts of the fitted bodies.
    """
    if not moving_joints(model, log):
        return ["The arm did not move, and one pose shows next to nothing. See --excite."]
    loads = measured_joints(log)
    drives = [*drive_unknowns(model, loads), *terms]
    links = link_unknowns(model, frame, *[_DESCRIBED_LINK_ERROR] * (scope != "all"))
    equations = regression_of(model, [*links, *drives], log, list(loads))
    found = wrong_efforts(equations, [*links, *drives], rigid, scope)
    if found or scope not in _MAX_MISSING_MASS:
        return found
    return _missing_mass(model, log, frame, drives, _MAX_MISSING_MASS[scope])


def faults_of_estimates(found: Model, scope: str, estimates: Sequence[Estimate]) -> list[str]:
    """Return why the estimates are not what was asked for, or no real load's."""
    known = {(e.part, e.parameter) for e in estimates if e.determined}
    if scope == "gain" and ("joint", "gain") not in known:
        return ["The payload determines no gain. Use a heavier one, or log a richer motion."]
    if scope == "payload" and found.payload:
        if ("payload", "m") not in known:
            return ["The log does not determine the payload's mass. Log a richer motion."]
        load, (mass, radius) = found.payload.inertia, scales_of(found)
        # A few grams far away have the inertia of a real load.
        spread = np.trace(pseudo_inertia(load.parameters)[:3, :3])
        most = load.mass * (7 * radius) ** 2 + _MASS_TOLERANCE * mass * (3 * radius) ** 2
        moments = [e for e in estimates if e.parameter in ("Ixx", "Iyy", "Izz")]
        if spread > most and any(e.value > 3 * e.uncertainty for e in moments):
            return [
                f"The payload would lie {np.sqrt(spread / load.mass):.2g} m from "
                f"'{found.payload.frame}', so it stands for an error in the links. Use --fit all."
            ]
    return [] if known else ["The log determines nothing. Log a richer motion."]


def change_of_weight(described: Array, identified: Array) -> list[str]:
    """Return a note if the identified bodies need quite other efforts, as a wrong scale makes."""
    ratio = float(np.linalg.norm(identified) / (np.linalg.norm(described) + 1e-9))
    text = (
        f"The identified links need {ratio:.2g} times the efforts of the described ones. Unless "
        "the arm is that much heavier or lighter, check the efforts' scale."
    )
    return [] if 0.8 < ratio < 1.25 else [text]


def doubts(errors: Sequence[HeldOutError]) -> list[str]:
    """Return a note for each joint that is worse off in a way that fails no check."""
    notes, slack = [], 1e-4 * max(error.effort for error in errors)
    for e in errors:
        if e.before + slack < e.after <= _MAX_WORSENING * e.before + 10 * slack:
            notes.append(f"Joint '{e.joint}' is predicted a little worse than it was before.")
        elif e.after > max(0.5 * e.effort, 200 * slack):
            notes.append(f"The fit explains under half of the effort of joint '{e.joint}'.")
        elif e.controller > max(e.before, e.after) + 10 * slack:
            notes.append(
                f"With only the controller's terms, joint '{e.joint}' is predicted worse than it "
                f"was before: {e.controller:.3g} against {e.before:.3g}."
            )
    return notes


def poor_predictions(errors: Sequence[HeldOutError]) -> list[str]:
    """Return a sentence for the whole, and for each joint, that is predicted badly."""
    largest = max(error.effort for error in errors)
    effort, after = np.linalg.norm([(e.effort, e.after) for e in errors], axis=0)
    advice = "Check that nothing touched the robot and that each effort belongs to its joint"
    if after > _MAX_ERROR * effort:
        problems = [
            f"The model misses {after / effort:.0%} of the held-out efforts. {advice}, or try "
            "--fit all."
        ]
    else:
        # A light joint's effort may be little but noise.
        problems = [
            f"The model misses {e.after / e.effort:.0%} of the held-out effort of joint "
            f"'{e.joint}'. {advice}."
            for e in errors
            if e.after > _MAX_JOINT_ERROR * e.effort and e.after > 0.02 * largest
        ]
    return problems + [
        f"The model predicts joint '{e.joint}' worse than the description did: {e.after:.3g} "
        f"against {e.before:.3g}. Log a richer motion, and if its motor also turns with another "
        "joint, pass --coupling."
        for e in errors
        if e.after > _MAX_WORSENING * e.before + 1e-3 * largest
    ]
