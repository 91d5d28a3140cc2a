"""One verdict of a preflight."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

OK, WARNING, PROBLEM = "ok", "warning", "problem"


@dataclass(frozen=True)
class Finding:
    """What was checked, how it came out, a sentence, and the figures behind it in SI units."""

    check: str
    level: str
    text: str
    figures: Mapping[str, Any] = field(default_factory=dict)
