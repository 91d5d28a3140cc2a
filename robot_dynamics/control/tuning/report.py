"""What tuning found, and how sure it is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

_COLUMNS = {
    "rotor_inertia": "rotor",
    "coulomb_friction": "Coulomb",
    "viscous_friction": "viscous",
    "load_friction": "by load",
    "tracking_bandwidth": "bandwidth",
    "rigidity": "rigidity",
}


@dataclass(frozen=True)
class TuningReport:
    """It holds only numbers, text and lists of them, in SI units. `str` lays it out."""

    joints: Sequence[str]
    """The commanded joints, in the order of every list here."""
    tuned: Sequence[str]
    found: Mapping[str, Any]
    """The controller's parameters."""
    errors: Mapping[str, Any]
    """Standard errors of some of them, and of the payload's mass as `payload`."""
    gain_margin: float | None
    """In dB, at the pose where it was tuned. None if the motors close their own loop."""
    before: Mapping[str, Any]
    after: Mapping[str, Any]
    """One test move with the old gains and with the new: `time`, `q`, `q_ref` and `effort`."""
    notes: Sequence[str]

    @staticmethod
    def largest_errors(move: Mapping[str, Any]) -> Any:
        """Return each joint's largest error in a test move."""
        return np.abs(np.subtract(move["q"], move["q_ref"])).max(axis=0)

    def __str__(self) -> str:
        columns = [name for name in _COLUMNS if name in self.found]
        before, after = (1e3 * self.largest_errors(move) for move in (self.before, self.after))
        rows = [["joint", *(_COLUMNS[name] for name in columns), "before", "after"]]
        for i in map(self.joints.index, self.tuned):
            cells = [self._cell(name, i) for name in columns]
            rows.append([self.joints[i], *cells, f"{before[i]:.1f}", f"{after[i]:.1f}"])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        lines += [
            "",
            "SI units, ± two standard errors. Before and after: the largest error of a test move",
            "in mrad or mm, with the old gains and the new, both with the load that was found.",
            "",
        ]
        if "payload" in self.errors:
            mass, *moment = self.found["payload_inertia"][:4]
            centre = ", ".join(f"{round(x / mass, 3) + 0.0:.3f}" for x in moment) if mass else ""
            at = f", centred at ({centre}) m in '{self.found['payload_frame']}'"
            at = at if mass > 2 * self.errors["payload"] else ""
            lines.append(f"load:   {mass:.3f} ± {2 * self.errors['payload']:.1g} kg{at}")
        lines.append(
            f"lag:    {1e3 * self.found['command_lag']:.1f} ms from a state to its effort, and "
            f"{1e3 * max(self.found['velocity_lag']):.1f} ms more in the measured speeds"
        )
        if self.gain_margin is not None:
            lines.append(f"margin: {self.gain_margin:.1f} dB of gain, at this pose")
        return "\n".join(lines + [f"note:   {note}" for note in self.notes])

    def _cell(self, name: str, joint: int) -> str:
        error = self.errors[name][joint] if name in self.errors else 0.0
        return f"{self.found[name][joint]:.3g}" + (f" ± {2 * error:.1g}" if error else "")
