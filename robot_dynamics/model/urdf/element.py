"""Reading the values inside one URDF link or joint, with errors that say where they are."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from robot_dynamics.errors import ModelError
from robot_dynamics.model.defect import Defect
from robot_dynamics.model.pose import Pose
from robot_dynamics.model.urdf.xml_text import Element

_NUMBER = re.compile(
    r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE | re.ASCII
)
_OVER_A_TURN = 6.4


def _advice(text: str) -> str:
    if "${" in text or "$(" in text:
        return " This is xacro: load the file by a name that ends in .xacro."
    if "," in text:
        return " Write a decimal point, not a comma, and put spaces between numbers."
    return ""


@dataclass(frozen=True)
class Reader:
    """Reads the elements inside `owner`, a <link> or a <joint>, and adds to `defects`."""

    owner: Element
    defects: list[Defect]

    @property
    def name(self) -> str:
        """The name of the link or joint."""
        return self.text(self.owner, "name")

    def error(self, element: Element, problem: str) -> ModelError:
        """Return an error that gives the file, the line and the element."""
        name = self.owner.attributes.get("name")
        what = f"{self.owner.tag} '{name}'" if name else f"<{self.owner.tag}>"
        if element is not self.owner:
            what = f"<{element.tag}> of {what}"
        return ModelError(f"{element.place}: {what} {problem}")

    def note(self, element: Element, problem: str, detail: str = "") -> None:
        """Record a defect that does not stop the robot from loading."""
        self.defects.append(Defect(self.owner.tag, self.name, element.place, problem, detail))

    def children(self, parent: Element) -> dict[str, Element]:
        """Return the first child with each tag."""
        return {child.tag: child for child in reversed(parent.children)}

    def text(self, element: Element, attribute: str) -> str:
        """Return an attribute that must be there."""
        if not element.attributes.get(attribute, "").strip():
            raise self.error(element, f"has no '{attribute}'")
        return element.attributes[attribute]

    def numbers(
        self, element: Element, attribute: str, count: int, infinite: bool = False
    ) -> list[float]:
        """Return an attribute that must hold this many numbers."""
        text = self.text(element, attribute)
        words = text.split()
        if len(words) == count and all(_NUMBER.fullmatch(word) for word in words):
            values = [float(word) for word in words]
            if infinite or all(math.isfinite(value) for value in values):
                return values
        wanted = "a finite number" if count == 1 else f"{count} finite numbers"
        shown = f'{attribute}="{" ".join(words)[:80]}"'
        raise self.error(element, f"has {shown}, which is not {wanted}.{_advice(text)}")

    def number(self, element: Element, attribute: str, default: float | None = None) -> float:
        """Return an attribute that holds one number. It must be there if it has no default."""
        if default is not None and attribute not in element.attributes:
            return default
        return self.numbers(element, attribute, 1)[0]

    def pose(self, origin: Element | None) -> Pose:
        """Return the pose of an <origin>. What is missing is zero."""
        if origin is None:
            return Pose()
        given = {key for key, text in origin.attributes.items() if text.strip()}
        xyz, rpy = (self.numbers(origin, k, 3) if k in given else [0.0] * 3 for k in ("xyz", "rpy"))
        if max(map(abs, rpy)) > _OVER_A_TURN:
            problem = "rpy is over a turn, so it looks like degrees. URDF has radians"
            self.note(origin, problem, " ".join(f"{angle:g}" for angle in rpy))
        if "quat_xyzw" not in given:
            return Pose.from_xyz_rpy(xyz, rpy)
        quaternion = self.numbers(origin, "quat_xyzw", 4)
        if "rpy" in given or not any(quaternion):
            raise self.error(origin, "needs either rpy or a quat_xyzw that is not zero")
        return Pose.from_xyz_quaternion(xyz, quaternion)
