"""Something questionable in a robot description that does not stop it from loading."""

from __future__ import annotations

from dataclasses import dataclass

from robot_dynamics.model.place import Place


@dataclass(frozen=True)
class Defect:
    """A `problem` of one link or joint, or of the robot. Defects of one kind share its wording."""

    element: str
    """'link', 'joint' or 'robot'."""
    name: str
    place: Place | None
    problem: str
    detail: str = ""
    serious: bool = False
    """Whether the dynamics cannot be trusted until it is mended."""

    def __str__(self) -> str:
        place = f" ({self.place.brief})" if self.place else ""
        detail = f" ({self.detail})" if self.detail else ""
        return f"{self.element} '{self.name}'{place}: {self.problem}{detail}"
