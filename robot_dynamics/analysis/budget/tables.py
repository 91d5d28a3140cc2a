"""A budget's figures as tables and as plain data, for the terminal, the page and JSON alike."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from robot_dynamics.analysis.budget.loads import Demand, tightest
from robot_dynamics.analysis.budget.torques import PARTS, TorqueBudget

Table = tuple[str, list[str], list[list[str]]]
"""A title, the columns' headers and the rows."""


def _figure(value: float) -> str:
    if not math.isfinite(value):
        return "none"
    return f"{value:.0f}" if abs(value) >= 1e4 else f"{round(value, 7):.4g}"


def percent(margin: float) -> str:
    """Return a margin in whole percent, rounded down so that it never promises too much."""
    return f"{math.floor(round(100 * margin, 6))}%" if math.isfinite(margin) else ""


def _against(demand: Demand) -> list[str]:
    margin = percent(demand.margin) + " OVER" * demand.exceeded
    return [_figure(demand.needed), _figure(demand.limit), margin]


def rating(demand: Demand) -> str:
    """Return what a demand is of, with the speed at which a curve was read."""
    return demand.what if demand.rpm is None else f"{demand.what}, {demand.rpm:.0f} rpm"


def _pose(q: Iterable[float]) -> str:
    return ", ".join(f"{round(x, 2) + 0.0:g}" for x in q)


def headline(budget: TorqueBudget) -> str:
    """Return one line on the robot and the motion."""
    motion, payload = budget.trajectory, budget.model.payload
    load = f", carrying {payload.inertia.mass:g} kg at '{payload.frame}'" if payload else ""
    if picked := dict.fromkeys(f"{load.inertia.mass:g}" for _, load in motion.payloads if load):
        load += f", picking {' and '.join(picked)} kg"
    size = f"{len(motion.time):,} samples over {motion.duration:.4g} s"
    return f"Robot '{budget.model.name}'{load}: {motion.source}, {size}"


def findings(budget: TorqueBudget) -> list[str]:
    """Return sentences on the smallest margin, the largest payload and the worst pose."""
    found = []
    for smallest in budget.margins[:1]:
        found.append(f"The smallest margin is {percent(smallest.margin) or 'none'}, on {smallest}.")
    if (payload := budget.largest_payload) and payload.bound:
        bound = f"the {payload.bound.what} of joint '{payload.bound.joint}'"
        found.append(
            f"Even with no payload, {bound} is over its limit."
            if math.isnan(payload.mass)
            else f"The largest payload for this motion is {payload.mass:.4g} kg, set by {bound}."
        )
    for held in tightest(d for pose in budget.worst_poses for d in pose.demands)[:1]:
        verb = "cannot" if held.exceeded else "can"
        found.append(f"The arm {verb} be held still in every pose. In the worst, on {held}.")
    return found


def tables(budget: TorqueBudget) -> list[Table]:
    """Return the tables of a budget."""
    efforts, parts, speeds = [], [], []
    for j in budget.joints:
        efforts.append([j.name, j.effort.unit, _figure(j.rms["total"]), *_against(j.effort)])
        parts.append([j.name, *(f"{_figure(j.peaks[p])} / {_figure(j.rms[p])}" for p in PARTS)])
        powers = map(_figure, (j.peak_power, j.peak_braking_power, j.mean_power))
        speeds.append([j.name, j.speed.unit, *_against(j.speed), *powers])
    limit = ["limit", "margin"]
    found = [
        ("Effort", ["joint", "unit", "RMS", "peak", *limit], efforts),
        ("Parts of the effort, peak / RMS", ["joint", "inertial", "Coriolis", *PARTS[2:]], parts),
        (
            "Speed and power",
            ["joint", "unit", "peak", *limit, "peak W", "braking W", "mean W"],
            speeds,
        ),
    ]
    if budget.motors:
        demands = [
            [d.joint, rating(d), d.unit, *_against(d)] for m in budget.motors for d in m.demands
        ]
        inertias = [
            [m.joint, *map(_figure, (m.reflected_inertia, m.load_inertia, m.inertia_ratio))]
            for m in budget.motors
        ]
        found += [
            ("Motors and gearboxes", ["joint", "rating", "unit", "needed", *limit], demands),
            ("Inertia at the joint, kg m² or kg", ["joint", "drive", "load", "ratio"], inertias),
        ]
    holding = [
        [d.joint, d.what, d.unit, *_against(d), "" if k else _pose(pose.q)]
        for pose in budget.worst_poses
        for k, d in enumerate(pose.demands)
    ]
    headers = ["joint", "rating", "unit", "needed", *limit, "pose, rad or m"]
    return [*found, ("Holding still, in the worst pose for each joint", headers, holding)]


def as_data(budget: TorqueBudget) -> dict[str, Any]:
    """Return the figures of a budget as dictionaries and lists."""

    def rated(demand: Demand) -> dict[str, Any]:
        keys = ("unit", "needed", "limit", "margin", "time", "rpm", "exceeded")
        return {key: getattr(demand, key) for key in keys}

    def named(demand: Demand | None) -> dict[str, Any] | None:
        return {"joint": demand.joint, "rating": demand.what} | rated(demand) if demand else None

    def by_rating(demands: Iterable[Demand]) -> dict[str, Any]:
        return {d.what.lower().replace(" ", "_"): rated(d) for d in demands}

    payload = budget.largest_payload
    return {
        "robot": budget.model.name,
        "samples": len(budget.trajectory.time),
        "duration": budget.trajectory.duration,
        "fits": not budget.violations,
        "smallest_margin": named(next(iter(budget.margins), None)),
        "largest_payload": payload and {"mass": payload.mass, "bound": named(payload.bound)},
        "joints": [
            asdict(joint) | {"effort": rated(joint.effort), "speed": rated(joint.speed)}
            for joint in budget.joints
        ],
        "motors": [
            {
                "joint": motor.joint,
                **by_rating(motor.demands),
                "reflected_inertia": motor.reflected_inertia,
                "load_inertia": motor.load_inertia,
                "inertia_ratio": motor.inertia_ratio,
            }
            for motor in budget.motors
        ],
        "worst_poses": [
            {"joint": pose.joint, "q": pose.q, **by_rating(pose.demands)}
            for pose in budget.worst_poses
        ],
        "violations": budget.violations,
        "notes": budget.notes,
    }
