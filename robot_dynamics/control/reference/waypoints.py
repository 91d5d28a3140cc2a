"""A trajectory as its sender gave it, and what makes one malformed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.reference.goal import INVALID_JOINTS, Refusal
from robot_dynamics.errors import did_you_mean

Rows = Sequence[Sequence[float]] | Array
"""One row for each point. An empty row supplies nothing."""

# Shorter segments than this overflow a quintic's coefficients.
_SHORTEST = 1e-7
_LARGEST = 1e9


@dataclass(frozen=True)
class Waypoints:
    """Timed points of some of the commanded joints, in any order."""

    names: Sequence[str]
    times: Sequence[float] | Array
    """Seconds from the start."""
    positions: Rows
    velocities: Rows | None = None
    accelerations: Rows | None = None

    def columns(self, commanded: Sequence[str]) -> list[int]:
        """Return where each of `names` is among the commanded joints."""
        if not len(self.names):
            raise Refusal("the trajectory names no joints", INVALID_JOINTS)
        for k, name in enumerate(self.names):
            if name not in commanded:
                hint = did_you_mean(name, commanded)
                raise Refusal(f"joint '{name}' is not commanded here. {hint}", INVALID_JOINTS)
            if name in self.names[:k]:
                raise Refusal(f"the trajectory names joint '{name}' twice", INVALID_JOINTS)
        return [commanded.index(name) for name in self.names]

    def tables(self) -> tuple[Array, Array, Array, Array]:
        """Return the times and three tables, in which a row of NaN supplies nothing."""
        times = np.array(self.times, dtype=float)
        if not len(times):
            raise Refusal("the trajectory has no points")
        if not 0 <= times[0] < _LARGEST:
            raise Refusal(f"point 0 is at {times[0]:g} s, and times start at 0 or later")
        late = (np.diff(times) >= _SHORTEST) & (times[1:] < _LARGEST)
        if not late.all():
            k = int(late.argmin()) + 1
            raise Refusal(
                f"times must increase, but point {k} is at {times[k]:g} s "
                f"and the one before it at {times[k - 1]:g} s"
            )
        return (
            times,
            self._table("positions", self.positions),
            self._table("velocities", self.velocities),
            self._table("accelerations", self.accelerations),
        )

    def _table(self, what: str, rows: Any) -> Array:
        table = np.full((len(self.times), len(self.names)), np.nan)
        if rows is None:
            return table
        if len(rows) != len(table):
            raise Refusal(f"the trajectory has {len(table)} times but {len(rows)} rows of {what}")
        given = np.zeros(len(table), dtype=bool)
        for k, row in enumerate(rows):
            if len(row) == len(self.names):
                table[k], given[k] = row, True
            elif len(row) or what == "positions":
                raise Refusal(f"point {k} has {len(row)} {what} for {len(self.names)} joints")
        wrong = given[:, None] & ~(np.abs(table) < _LARGEST)
        if wrong.any():
            k, i = np.argwhere(wrong)[0]
            raise Refusal(f"point {k} has {table[k, i]:g} in the {what} of joint '{self.names[i]}'")
        return table
