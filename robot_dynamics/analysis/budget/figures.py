"""The plots of a budget. They use no pyplot, so they leave a user's own figures alone."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from robot_dynamics.analysis.budget.maps import projected, range_maps, workspace_map
from robot_dynamics.analysis.budget.motor_file import Curve
from robot_dynamics.analysis.budget.torques import PARTS, TorqueBudget
from robot_dynamics.analysis.plot_text import literal
from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.model.model import carrying
from robot_dynamics.model.parts import units_of
from robot_dynamics.trajectory.cycles.cycle import phases

_LABELS = ("inertial", "Coriolis and centrifugal", "gravity", "friction")
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7")
_LIMIT = "#d00000"
_BUCKETS = 600


def _panels(titles: list[str], height: float = 2.5) -> tuple[Figure, list[Any]]:
    columns = 2 if len(titles) in (1, 2, 4) else 3
    rows = math.ceil(len(titles) / columns)
    figure = Figure(figsize=(11, height * rows + 0.4), constrained_layout={"hspace": 0.08})
    panels = [figure.add_subplot(rows, columns, k + 1) for k in range(len(titles))]
    for panel, title in zip(panels, titles, strict=True):
        panel.set_title(literal(title), fontsize=10, loc="left")
        panel.tick_params(labelsize=8)
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _extremes(values: Array) -> NDArray[np.intp]:
    """Return the samples to draw: of a long signal each stretch's extremes, to lose no peak."""
    if (size := len(values) // _BUCKETS) <= 2:
        return np.arange(len(values))
    starts = np.arange(0, len(values) - size + 1, size)
    buckets = values[: len(starts) * size].reshape(-1, size)
    rest = np.arange(len(starts) * size - 1, len(values))
    return np.unique([0, *(starts + buckets.argmin(1)), *(starts + buckets.argmax(1)), *rest])


def _line(panel: Any, time: Array, values: Array, **style: Any) -> None:
    kept = _extremes(values)
    time, values = time[kept], values[kept]
    marker = "." if len(time) < 30 else None
    panel.plot(time, values.round(9), **{"linewidth": 1.1, "marker": marker, **style})
    panel.set_xlabel("time, s", fontsize=8)
    panel.grid(alpha=0.25)


def _limits(panel: Any, values: Array, limit: float) -> None:
    """Draw each side of a limit, if it is near enough not to flatten the curves."""
    for side in (1, -1):
        if (side * values).max() > 0.4 * limit:
            panel.axhline(side * limit, color=_LIMIT, linestyle="--", linewidth=1, label="limit")


def _legend(figure: Figure) -> Figure:
    """Put one legend for all the panels below them."""
    entries = {x.get_label(): x for panel in figure.axes for x in (*panel.lines, *panel.patches)}
    named = {str(label): line for label, line in entries.items() if not str(label).startswith("_")}
    # Saving with a tight box makes room for it.
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "frameon": False}
    figure.legend(named.values(), named, ncol=min(len(named), 7), fontsize=9, **place)
    return figure


def efforts(budget: TorqueBudget) -> Figure:
    """Return each joint's effort and its parts over time."""
    figure, panels = _panels([f"{j.name}, {j.effort.unit}" for j in budget.joints])
    time, measured = budget.trajectory.time, budget.trajectory.effort
    for k, panel in enumerate(panels):
        if measured is not None and np.isfinite(measured[:, k]).all():
            _line(panel, time, measured[:, k], color="#bbbbbb", label="in the file")
        _line(panel, time, budget.total[:, k], color="black", label="total", linewidth=2)
        for part, label, colour in zip(PARTS, _LABELS, _COLOURS, strict=True):
            _line(panel, time, budget.parts[part][:, k], color=colour, label=label)
        _limits(panel, budget.total[:, k], budget.joints[k].effort.limit)
        for rows, payload in phases(budget.trajectory):
            if payload:
                panel.axvspan(*time[rows][[0, -1]], color="#eeeeee", label="carrying", zorder=0)
    return _legend(figure)


def _rating(panel: Any, curve: Curve, last_rpm: float, **style: Any) -> None:
    """Draw a rating, if there is one, from standstill to a speed."""
    if math.isfinite(curve.torque[0]):
        rpm = [0, *(x for x in curve.rpm if x < last_rpm), last_rpm]
        panel.plot(rpm, curve.at(rpm), linewidth=1.6, **style)


def torque_against_speed(budget: TorqueBudget) -> Figure:
    """Return the path of each motor's torque over its speed, inside its ratings."""
    figure, panels = _panels([f"{motor.joint}, motor N m" for motor in budget.motors], 3)
    for panel, motor in zip(panels, budget.motors, strict=True):
        duty, drive = motor.duty, motor.duty.drive
        rpm, torque = np.abs(duty.rpm), np.abs(duty.motor_torque)
        top = min(drive.motor.max_rpm, drive.gearbox.max_rpm)
        right = 1.08 * max(rpm.max(), top if math.isfinite(top) else 1.0)
        kept = np.union1d(_extremes(torque), _extremes(rpm))
        panel.plot(rpm[kept], torque[kept], color=_COLOURS[0], linewidth=1.1, label="the motion")
        end = min(drive.motor.max_rpm, right)
        _rating(panel, drive.motor.peak_torque, end, color=_LIMIT, label="peak rating")
        _rating(panel, drive.motor.continuous_torque, end, color=_COLOURS[1], label="continuous")
        if math.isfinite(top):
            panel.axvline(top, color=_LIMIT, linestyle="--", linewidth=1, label="top speed")
        dot = {"marker": "o", "linestyle": "", "markeredgecolor": "black", "clip_on": False}
        needed = motor.demands[1].needed
        panel.plot(duty.rms_rpm, needed, color=_COLOURS[1], label="RMS of the motion", **dot)
        panel.set_xlabel("motor speed, rpm", fontsize=8)
        panel.set_xlim(0, right)
        panel.set_ylim(bottom=0)
        panel.grid(alpha=0.25)
    return _legend(figure)


def motion(budget: TorqueBudget) -> Figure:
    """Return the joints' positions, velocities and accelerations over time."""
    model, trajectory = budget.model, budget.trajectory
    units = sorted({units_of(model.joint(name).kind)[0] for name in model.joint_names})
    suffixes = {"position": "", "velocity": "/s", "acceleration": "/s²"}
    titles = [f"{name}, " + " or ".join(u + per for u in units) for name, per in suffixes.items()]
    figure, panels = _panels(titles, 3)
    for panel, quantity in zip(panels, suffixes, strict=True):
        for name, values in zip(model.joint_names, getattr(trajectory, quantity).T, strict=True):
            _line(panel, trajectory.time, values, label=" " + literal(name))
    return _legend(figure)


def energies(budget: TorqueBudget, dynamics: Dynamics) -> Figure:
    """Return the energies, the joints' work and their power over time."""
    figure, (energy, flow) = _panels(["Energy, J", "Power of all joints together, W"], 3)
    time, q, v = budget.trajectory.time, budget.trajectory.position, budget.trajectory.velocity

    def work(power: Array) -> Array:
        return np.append(0, np.cumsum(np.diff(time) * (power[1:] + power[:-1]) / 2))

    power, kinetic, lifted = (budget.total * v).sum(axis=1), [], [np.zeros(1)]
    for rows, payload in phases(budget.trajectory):
        loaded = dynamics.with_model(carrying(budget.model, payload))
        kinetic.append(loaded.kinetic_energy(q[rows], v[rows]))
        # Only what is lifted counts, not the energy that a part has when it is picked up.
        lifted.append(np.diff(loaded.potential_energy(q[rows.start : rows.stop + 1])))
    curves = {
        "kinetic": np.concatenate(kinetic),
        "work of the joints": work(power),
        "potential, from the start": np.cumsum(np.concatenate(lifted)),
        "lost to friction": work((budget.parts["friction"] * v).sum(axis=1)),
    }
    for (label, values), colour in zip(curves.items(), _COLOURS, strict=True):
        _line(energy, time, values, color=colour, label=label)
    _line(flow, time, power, color="black")
    return _legend(figure)


def _titles(budget: TorqueBudget, quantity: str) -> list[str]:
    model, unit = budget.model, 1 if quantity == "gravity" else 2
    return [f"{name}, {units_of(model.joint(name).kind)[unit]}" for name in model.joint_names]


def _image(panel: Any, values: Array, extent: Any, scale: str, aspect: str) -> None:
    least, most = np.nanmin(values), np.nanmax(values)
    if most - least <= 1e-4 * abs(most):
        panel.text(0.5, 0.5, f"{most + 0.0:.4g} throughout", ha="center", transform=panel.transAxes)
        panel.set_axis_off()
        return
    top = max(-least, most)
    low = {"signed": -top, "from zero": 0.0, "own": least}[scale]
    colours = {"cmap": "RdBu_r" if scale == "signed" else "YlGnBu", "vmin": low, "vmax": top}
    image = panel.imshow(values, origin="lower", extent=extent, aspect=aspect, **colours)
    panel.figure.colorbar(image, ax=panel).ax.tick_params(labelsize=8)


def _trace(panel: Any, x: Array, y: Array) -> None:
    if panel.axison:
        panel.plot(x, y, color="white", linewidth=3, scalex=False, scaley=False)
        panel.plot(x, y, color="black", linewidth=1.2, scalex=False, scaley=False)


def over_ranges(budget: TorqueBudget, dynamics: Dynamics, quantity: str) -> Figure:
    """Return maps of "gravity" or "inertia" over the joints' ranges, with the motion drawn in."""
    figure, panels = _panels(_titles(budget, quantity), 2.8)
    path = budget.trajectory.position[:: len(budget.total) // 2000 + 1]
    for panel, found in zip(panels, range_maps(dynamics, quantity, path[0]), strict=True):
        labels = [literal(budget.model.joint_names[k]) for k in found.joints]
        panel.set_xlabel(labels[0], fontsize=8)
        if len(labels) == 1:
            panel.plot(found.axes[0], found.values)
            continue
        extent = [
            axis[end] + 1e-9 * side for axis in found.axes for end, side in ((0, -1), (-1, 1))
        ]
        _image(panel, found.values, extent, "signed" if quantity == "gravity" else "own", "auto")
        _trace(panel, *path[:, found.joints].T)
        panel.set_ylabel(labels[1], fontsize=8)
    return figure


def over_workspace(budget: TorqueBudget, dynamics: Dynamics, frame: str) -> dict[str, Figure]:
    """Return maps of "gravity" and "inertia" over the places that a frame reaches."""
    found, figures = workspace_map(dynamics, frame), {}
    path = budget.trajectory.position[:: len(budget.total) // 2000 + 1]
    across, up = projected(dynamics.frame_pose(path, frame)[:, :3, 3], found.from_above)
    labels = ("x, m", "y, m") if found.from_above else ("distance from the z axis, m", "z, m")
    for quantity, values in found.values.items():
        figures[quantity], panels = _panels(_titles(budget, quantity), 3.2)
        for panel, cells in zip(panels, values, strict=True):
            _image(panel, cells, found.extent, "from zero", "equal")
            _trace(panel, across, up)
            panel.set_xlabel(labels[0], fontsize=8)
            panel.set_ylabel(labels[1], fontsize=8)
    return figures
