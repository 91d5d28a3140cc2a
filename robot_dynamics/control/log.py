"""What the tick has seen, kept for slow work to read later."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Layout
from robot_dynamics.control.safety.supervisor import Seen


class Log:
    """`latest` gives the tick's memory as a flat vector, which begins with a `Seen`."""

    def __init__(self, layout: Layout[Seen], latest: Callable[[], Array]) -> None:
        self._layout, self._latest = layout, latest
        self.rows: list[Array] = []

    def take(self) -> float:
        """Keep the last state, which costs a microsecond, and return its stamp."""
        self.rows.append(row := self._latest()[: self._layout.end].copy())
        return float(row[0])

    def read(self) -> Seen:
        """Return all that was kept, with a row in each field for each state."""

        def transposed(part: Any) -> Any:
            return type(part)(*map(transposed, part)) if isinstance(part, tuple) else part.T

        seen: Seen = transposed(self._layout.read(np.array(self.rows).T))
        return seen
