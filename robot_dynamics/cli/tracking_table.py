"""The table of tracking errors that several commands print."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from robot_dynamics.cli.terminal import table

if TYPE_CHECKING:
    from robot_dynamics.analysis.tracking import Tracking


def print_tracking(tracking: Tracking) -> None:
    """Print each joint's largest and RMS error, and its peak effort where that is known."""
    headers = ["joint", "largest error", "RMS error"]
    headers += [] if tracking.effort is None else ["peak effort", "of limit"]
    rows = []
    for row, slides in zip(tracking.summary(), tracking.slides, strict=True):
        length, force = ("m  ", "N  ") if slides else ("rad", "N m")
        cells = [row["joint"], *(f"{row[k]:.1e} {length}" for k in ("largest_error", "rms_error"))]
        if tracking.effort is not None:
            peak, limit = row["peak_effort"], row["effort_limit"]
            cells += [f"{peak:.3g} {force}", f"{peak / limit:.0%}" if limit < math.inf else "none"]
        rows.append(cells)
    table(headers, rows)
