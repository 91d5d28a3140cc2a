"""How closely an arm followed its reference, in numbers and as a plot."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from robot_dynamics.analysis.plot_text import literal
from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import units_of
from robot_dynamics.outputs import PathLike, atomic_output, check_output

_PLOT_FORMATS = (".png", ".pdf", ".svg")
_BLUE, _ORANGE, _GREY, _RED = "#1f5fa8", "#e08214", "#c8c8c8", "#c0262c"
# In inches, at 100 dots each: seven joints fit a laptop's screen.
_WIDTH, _ROW, _HEADER, _LINE, _FOOTER = 13.0, 0.95, 0.95, 0.2, 0.5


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
    fault: tuple[float, str] | None = None
    """When the controller gave up, and why."""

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
                row["effort_limit"] = self.effort_limit(name)
            rows.append(row)
        return rows

    def effort_limit(self, joint: str) -> float:
        """Return the limit that the controller kept to."""
        return self.effort_limits.get(joint, self.model.joint(joint).effort_limit)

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
    """Save a row for each joint: its position, its error beside a named rival's, and its effort."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    check_plot(path, inputs)
    time, rows = tracking.time - tracking.time[0], len(tracking.joints)
    headings = [
        f"Position ({tracking.unit('rad', 'm')})",
        f"Error: reference less position ({tracking.unit('mrad', 'mm')})",
        f"Effort ({tracking.unit('N m', 'N')})",
    ][: 2 if tracking.effort is None else 3]
    keys = {"this run": (_BLUE, 1.2), "reference": (_GREY, 4.0)}
    if rival:
        keys[rival[0]] = (_ORANGE, 1.2)
    cause = []
    if tracking.fault:
        fault_time = tracking.fault[0] - tracking.time[0]
        cause = textwrap.wrap(f"Fault at {fault_time:.2f} s: {tracking.fault[1]}", 160)
    header = _HEADER + _LINE * len(cause)
    height = header + rows * _ROW * max(1, 3 / rows) + _FOOTER

    with rc_context({"svg.fonttype": "none", "font.size": 9}):
        figure = Figure(figsize=(_WIDTH, height), dpi=100)
        margins = {"left": 0.055, "right": 0.985, "hspace": 0.38, "wspace": 0.17}
        margins |= {"top": 1 - header / height, "bottom": _FOOTER / height}
        axes = figure.subplots(rows, len(headings), squeeze=False, gridspec_kw=margins)
        for k, row in enumerate(axes):
            _draw_joint(row, tracking, k, rival)
        for axis in axes.flat:
            axis.set_xlim(0, max(time[-1], 1e-3))
            axis.locator_params(axis="y", nbins=3)
            axis.yaxis.set_major_formatter("{x:.4g}")
            axis.tick_params(labelbottom=axis in axes[-1])
            axis.spines[["top", "right"]].set_visible(False)
            axis.grid(alpha=0.25)
            if tracking.fault:
                axis.axvline(fault_time, color=_RED, linewidth=1)
        for heading, top, bottom in zip(headings, axes[0], axes[-1], strict=True):
            above = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "center"}
            top.annotate(heading, (0.5, 1), (0, 20), size=11, **above)
            bottom.set_xlabel("time (s)")
        figure.text(0.01, 1 - 0.3 / height, literal(title), size=13, weight="bold")
        figure.text(0.01, 1 - 0.4 / height, literal("\n".join(cause)), color=_RED, va="top")
        lines = [Line2D([], [], color=color, linewidth=width) for color, width in keys.values()]
        figure.legend(lines, map(literal, keys), loc="upper right", ncol=3, frameon=False)
        with atomic_output(path, inputs) as temporary:
            figure.savefig(temporary)


def _draw_joint(axes: Any, tracking: Tracking, k: int, rival: tuple[str, Tracking] | None) -> None:
    """Draw joint k on its row. All joints' errors get one scale, so that the worst stands out."""
    name, time = tracking.joints[k], tracking.time - tracking.time[0]
    length, force, _ = units_of(tracking.model.joint(name).kind)
    small = "mm" if length == "m" else "mrad"
    axes[0].set_title(literal(name), loc="left", pad=3, size=10, weight="bold", y=1)
    axes[0].plot(time, tracking.reference[:, k], color=_GREY, linewidth=4)
    axes[0].plot(time, tracking.position[:, k], color=_BLUE, linewidth=1.2)
    low, high = axes[0].get_ylim()
    # A joint that stands still would otherwise have its last digits magnified.
    axes[0].set_ylim(min(low, (low + high) / 2 - 0.01), max(high, (low + high) / 2 + 0.01))

    error, scale = 1e3 * tracking.error[:, k], tracking.largest_error
    note = f"at most {_figure(np.abs(error).max())} {small}"
    if rival:
        label, other = rival
        theirs, scale = 1e3 * other.error[:, k], max(scale, other.largest_error)
        axes[1].plot(other.time - other.time[0], theirs, color=_ORANGE, linewidth=1.2)
        note += f"; {literal(label)}: {_figure(np.abs(theirs).max())}"
    axes[1].plot(time, error, color=_BLUE, linewidth=1.2)
    axes[1].set_title(note, loc="right", pad=3, size=9, y=1)
    if 0 < scale < math.inf:
        axes[1].set_ylim(-1100 * scale, 1100 * scale)

    if tracking.effort is not None:
        peak, limit = np.abs(tracking.effort[:, k]).max(), tracking.effort_limit(name)
        axes[2].plot(time, tracking.effort[:, k], color=_BLUE, linewidth=1)
        axes[2].axhline(0, color="black", linewidth=0.5)
        share = f", {peak / limit:.0%} of its limit" if limit < math.inf else ""
        axes[2].set_title(
            f"at most {_figure(peak)} {force}{share}", loc="right", pad=3, size=9, y=1
        )


def _figure(value: float) -> str:
    return f"{value:.2g}" if value < 10 else f"{value:.0f}"
