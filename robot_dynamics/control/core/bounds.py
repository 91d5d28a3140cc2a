"""The range that a setting's numbers must lie in."""

from __future__ import annotations

import math
from typing import NamedTuple


class Bounds(NamedTuple):
    """From `low` to `high`, and with `positive` not zero either."""

    low: float = -math.inf
    high: float = math.inf
    positive: bool = False

    def __str__(self) -> str:
        """Return the range in words; empty where any number will do."""
        lowest = "above 0" if self.positive and self.low <= 0 else f"at least {self.low:g}"
        limits = [lowest] if self.positive or self.low > -math.inf else []
        limits += [f"at most {self.high:g}"] if self.high < math.inf else []
        return " and ".join(limits)

    def allow(self, value: float) -> bool:
        """Return whether the value is finite and in the range."""
        inside = self.low <= value <= self.high and (value > 0 or not self.positive)
        return inside and math.isfinite(value)
