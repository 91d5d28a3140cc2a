"""Where something was written."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """A line of a file. `included` tells that xacro drew the file into the one that was loaded."""

    file: str
    line: int
    included: bool = False

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"

    @property
    def brief(self) -> str:
        """The place, for a reader who knows which file was loaded."""
        return str(self) if self.included else f"line {self.line}"
