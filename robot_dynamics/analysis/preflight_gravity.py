"""Measured efforts against predicted gravity, and the simplest cause of a mismatch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from robot_dynamics.analysis.finding import OK, PROBLEM, WARNING, Finding
from robot_dynamics.arrays import Array
from robot_dynamics.control.estimation.payload import Rest, weigh
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model, carrying
from robot_dynamics.model.parts import Payload
from robot_dynamics.model.tool import tool_frame

_MAX_STANDSTILL_TRAVEL = 0.01
# A measured effort may be off by this share of its own prediction, and of the largest one.
_OWN_SHARE, _LARGEST_SHARE = 0.05, 0.01
_MIN_TOLERANCE = 1e-3
_MAX_TOOL_COM = 0.5
_TOOL_FIT_MARGIN = 0.025


class _Tool(NamedTuple):
    frame: str
    mass: float
    gravity: Array
    """The gravity torque of the robot with this tool."""


def check_gravity(model: Model, joints: Sequence[str], q: Array, effort: Array) -> Finding:
    """Judge the efforts of `joints` at a standstill. Each array has a row for each state."""
    if not np.isfinite(effort).all():
        return Finding("efforts", WARNING, "not reported for every joint: the model is unchecked")
    if np.ptp(q, axis=0).max() > _MAX_STANDSTILL_TRAVEL:
        return Finding("efforts", WARNING, "the arm moved: let it stand still to check the model")
    dynamics, index = Dynamics(model), [model.v_index(name) for name in joints]
    pose, measured = q.mean(axis=0), effort.mean(axis=0)
    predicted = dynamics.gravity_torque(pose)[index]
    size = np.abs(predicted)
    tolerance = model.friction[index] + _OWN_SHARE * size + _LARGEST_SHARE * size.max()
    tolerance += _MIN_TOLERANCE
    loaded = size > 2 * tolerance
    figures = {"joints": list(joints), "measured": measured, "predicted": predicted}
    finding = partial(Finding, "efforts")

    def misfit(hypothesis: Array) -> float:
        return float((np.abs(measured - hypothesis) / tolerance).max())

    def listed(chosen: Array) -> str:
        return ", ".join(
            f"{joints[k]} ({measured[k]:.3g} for {predicted[k]:.3g})"
            for k in np.flatnonzero(chosen).tolist()
        )

    if misfit(predicted) <= 1:
        if not loaded.any():
            return finding(WARNING, "gravity loads no joint in this pose: try another", figures)
        names = ", ".join(joints[k] for k in np.flatnonzero(loaded).tolist())
        return finding(OK, f"match gravity, which in this pose loads {names}", figures)
    if np.abs(measured).max() <= _LARGEST_SHARE * size.max():
        text = "are zero: the driver measures none or leaves gravity out, or brakes carry the arm"
        return finding(WARNING, text, figures)

    flipped = loaded & (measured * predicted < 0) & (np.abs(measured) > tolerance)
    if flipped.any():
        text = f"have the wrong sign at {listed(flipped)}. Check the axes and the driver's signs"
        text += ", and 'gravity' if the arm hangs" if (flipped == loaded).all() else ""
        return finding(PROBLEM, text, figures | {"flipped": np.array(joints)[flipped]})

    scale = float(measured @ predicted / (predicted @ predicted)) if loaded.any() else 1.0
    by_scale = misfit(scale * predicted) / scale if scale > 0 else np.inf
    tool = _best_tool(dynamics, index, pose, measured)
    # A tool has more unknowns than a scale, so it must fit clearly better to be believed.
    if tool and misfit(tool.gravity) <= min(1, by_scale / 2 - _TOOL_FIT_MARGIN):
        text = (
            f"fit {tool.mass:.3g} kg more at '{tool.frame}': add the tool's mass to the "
            "description, or publish it on 'payload'"
        )
        return finding(PROBLEM, text, figures | {"missing_mass": tool.mass})
    if by_scale <= 1:
        text = (
            f"are {scale:.3g} times gravity's. If they are currents, multiply "
            f"--reported-effort-scale and the observer's 'reported_effort_scale' by "
            f"{1 / scale:.3g}, which leaves commands alone; if not, the masses are wrong"
        )
        return finding(PROBLEM, text, figures | {"scale": scale})
    text = (
        f"differ from gravity at {listed(np.abs(measured - predicted) > tolerance)}. Suspect a "
        "--reported-effort-scale for each joint, as with currents, or friction or masses that "
        "the model lacks"
    )
    return finding(PROBLEM, text, figures)


def _best_tool(dynamics: Dynamics, index: list[int], pose: Array, measured: Array) -> _Tool | None:
    """Return the further mass at the tool that fits best, if a believable one does."""
    model, effort = dynamics.model, np.zeros(dynamics.model.nv)
    effort[index] = measured
    try:
        frame = tool_frame(model)
        tool = weigh(dynamics, frame, index, [Rest(pose, effort)]).inertia
    except InputError:
        return None
    if np.linalg.norm(tool.com) > _MAX_TOOL_COM:
        return None
    loaded = carrying(model, Payload(frame, tool))
    return _Tool(frame, tool.mass, Dynamics(loaded, "reference").gravity_torque(pose)[index])
