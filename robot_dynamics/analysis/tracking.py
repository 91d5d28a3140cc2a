"""How closely an arm followed its reference, in numbers and as a plot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from robot_dynamics.analysis.plot_text import literal
from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.outputs import PathLike, atomic_output, check_output

_PLOT_FORMATS = (".png", ".pdf", ".svg")


@dataclass(frozen=True, eq=False)
class Tracking:
    """A run: one row for each of `time`, one column for each of `joints`."""

    model: Model
    joints: Sequence[str]
    time: Array
    reference: Array
    position: Array
    effort: Array | None = None
    effort_limits: Mapping[str, float] = field(default_factory=dict)
    """Those that the controller has in place of the model's."""

    @property
    def error(self) -> Array:
        """The reference less the position."""
        return self.reference - self.position

    @property
    def largest_error(self) -> float:
        """Over all joints and times."""
        return float(np.abs(self.error).max())

    @property
    def slides(self) -> list[bool]:
        """Which joints are prismatic."""
        return [self.model.joint(name).kind == "prismatic" for name in self.joints]

    def summary(self) -> list[dict[str, Any]]:
        """Return each joint's figures, in SI units."""
        error = self.error
        rows = []
        for k, name in enumerate(self.joints):
            row = {
                "joint": name,
                "largest_error": float(np.abs(error[:, k]).max()),
                "rms_error": float(np.sqrt(np.mean(error[:, k] ** 2))),
            }
            if self.effort is not None:
                row["peak_effort"] = float(np.abs(self.effort[:, k]).max())
                described = self.model.joint(name).effort_limit
                row["effort_limit"] = self.effort_limits.get(name, described)
            rows.append(row)
        return rows

    def unit(self, turning: str, sliding: str) -> str:
        """Return the unit of a quantity, or both units where the joints are of both kinds."""
        slides = self.slides
        return sliding if all(slides) else f"{turning} or {sliding}" if any(slides) else turning


def check_plot(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse now a plot that could not be saved after the run."""
    if Path(path).suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"cannot draw '{path}': end its name in {', '.join(_PLOT_FORMATS)}")
    check_output(path, inputs)


def plot_tracking(
    tracking: Tracking,
    path: PathLike,
    title: str,
    inputs: Sequence[PathLike | None] = (),
    rival: tuple[str, Tracking] | None = None,
) -> None:
    """Save positions, errors and efforts over time, and a named rival's errors on that scale."""
    from matplotlib import colormaps, rc_context
    from matplotlib.figure import Figure

    check_plot(path, inputs)
    time = tracking.time - tracking.time[0]
    error = f"error ({tracking.unit('mrad', 'mm')})"
    panels = [
        (f"position ({tracking.unit('rad', 'm')})", tracking.position),
        (error, 1e3 * tracking.error),
    ]
    if rival:
        panels.append((f"{rival[0]}: {error}", 1e3 * rival[1].error))
    if tracking.effort is not None:
        panels.append((f"effort ({tracking.unit('N m', 'N')})", tracking.effort))
    colors = colormaps["tab10" if len(tracking.joints) <= 10 else "tab20"].colors
    figure = Figure(figsize=(10, 2.4 * len(panels) + 0.6), dpi=110, constrained_layout=True)
    axes = figure.subplots(len(panels), sharex=True)
    if rival:
        axes[2].sharey(axes[1])
    for axis, (label, values) in zip(axes, panels, strict=True):
        axis.set_prop_cycle(color=colors)
        lines = axis.plot(time[: len(values)], values[: len(time)], linewidth=1.3)
        axis.set(ylabel=label, xlim=(0, max(time[-1], 1e-3)))
        axis.grid(alpha=0.3)
    dashes = axes[0].plot(time, tracking.reference, "k--", linewidth=0.6)
    axes[-1].set_xlabel("time (s)")
    axes[0].set_title(literal(title), loc="left")
    names = [f" {literal(name)}" for name in (*tracking.joints, "reference")]
    axes[0].legend(
        [*lines, dashes[0]], names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    ).set_in_layout(False)
    with atomic_output(path, inputs) as temporary, rc_context({"svg.fonttype": "none"}):
        extra = [axes[0].get_legend(), *axes]
        figure.savefig(temporary, bbox_inches="tight", bbox_extra_artists=extra)
