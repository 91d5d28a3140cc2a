"""Something questionable in a robot description that does not stop it from loading."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """A `problem` of one link or joint, or of the robot. Faults of one kind share its wording."""

    element: str
    """'link', 'joint' or 'robot'."""
    name: str
    line: int | None
    problem: str
    detail: str = ""
    serious: bool = False
    """Whether the dynamics cannot be trusted until it is mended."""

    def __str__(self) -> str:
        line = f" (line {self.line})" if self.line else ""
        detail = f" ({self.detail})" if self.detail else ""
        return f"{self.element} '{self.name}'{line}: {self.problem}{detail}"
