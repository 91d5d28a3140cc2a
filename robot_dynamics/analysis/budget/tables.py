"""A budget's figures as tables and as plain data, for the terminal, the page and JSON alike."""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import Any

from robot_dynamics.analysis.budget.loads import Demand
from robot_dynamics.analysis.budget.torques import PARTS, TorqueBudget

Table = tuple[str, list[str], list[list[str]]]
"""A title, the columns' headers and the rows."""


def _figure(value: float) -> str:
    if not math.isfinite(value):
        return "none"
    return f"{value:.0f}" if abs(value) >= 1e4 else f"{round(value, 9):.4g}"


def _against(demand: Demand) -> list[str]:
    margin = "" if math.isnan(demand.margin) else f"{round(demand.margin, 9) + 0.0:.0%}"
    return [_figure(demand.needed), _figure(demand.limit), margin + " OVER" * demand.exceeded]


def headline(budget: TorqueBudget) -> str:
    """Return one line on the robot and the motion."""
    motion, payload = budget.trajectory, budget.model.payload
    load = f", carrying {payload.inertia.mass:g} kg at '{payload.frame}'" if payload else ""
    size = f"{len(motion.time):,} samples over {motion.duration:.4g} s"
    return f"Robot '{budget.model.name}'{load}: {motion.source}, {size}"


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
            [d.joint, d.what, d.unit, *_against(d)] for m in budget.motors for d in m.demands
        ]
        inertias = [
            [m.joint, *map(_figure, (m.reflected_inertia, m.load_inertia, m.inertia_ratio))]
            for m in budget.motors
        ]
        found += [
            ("Motors and gearboxes", ["joint", "rating", "unit", "needed", *limit], demands),
            ("Inertia at the joint, kg m² or kg", ["joint", "drive", "load", "ratio"], inertias),
        ]
    return found


def as_data(budget: TorqueBudget) -> dict[str, Any]:
    """Return the figures of a budget as dictionaries and lists."""

    def rated(demand: Demand) -> dict[str, Any]:
        fields = {
            key: getattr(demand, key) for key in ("unit", "needed", "limit", "margin", "time")
        }
        return fields | {"exceeded": demand.exceeded}

    return {
        "robot": budget.model.name,
        "samples": len(budget.trajectory.time),
        "duration": budget.trajectory.duration,
        "fits": not budget.violations,
        "joints": [
            asdict(joint) | {"effort": rated(joint.effort), "speed": rated(joint.speed)}
            for joint in budget.joints
        ],
        "motors": [
            {
                "joint": motor.joint,
                **{d.what.lower().replace(" ", "_"): rated(d) for d in motor.demands},
                "reflected_inertia": motor.reflected_inertia,
                "load_inertia": motor.load_inertia,
                "inertia_ratio": motor.inertia_ratio,
            }
            for motor in budget.motors
        ],
        "violations": budget.violations,
        "notes": budget.notes,
    }
