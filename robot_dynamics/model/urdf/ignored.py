"""What URDF ignores in a link or a joint, though it looks as if it were meant to count."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence

from robot_dynamics.model.urdf.xml_text import Element

_SCHEMA: dict[str, tuple[Sequence[str], Sequence[str]]] = {
    "link": (("name",), ("inertial", "visual", "collision")),
    "inertial": ((), ("origin", "mass", "inertia")),
    "origin": (("xyz", "rpy", "quat_xyzw"), ()),
    "mass": (("value",), ()),
    "inertia": (("ixx", "iyy", "izz", "ixy", "ixz", "iyz"), ()),
    "joint": (
        ("name", "type"),
        ("parent", "child", "origin", "axis", "limit", "dynamics", "mimic"),
    ),
    "parent": (("link",), ()),
    "child": (("link",), ()),
    "axis": (("xyz",), ()),
    "limit": (("lower", "upper", "velocity", "effort"), ()),
    "dynamics": (("damping", "friction"), ()),
    "mimic": (("joint", "multiplier", "offset"), ()),
}
"""The attributes and the elements that count in each element."""
_CLOSED = ("inertial", "origin", "mass", "inertia", "axis", "mimic")
"""Simulators and drivers add things of their own to the other elements, but not to these."""
_HOMES = {
    **{f"<{tag}>": parent for parent, (_, tags) in _SCHEMA.items() for tag in tags},
    **{name: parent for parent, (names, _) in _SCHEMA.items() for name in names},
    "<origin>": "inertial",
    "xyz": "origin",
}
_PHYSICAL = re.compile(
    r"(?:^|_)(?:origin|pose|pos|xyz|rpy|quat|axis|mass|weight|density|inertial?|com|cog|armature"
    r"|rotor|damping|friction|frictionloss|stiffness|springref|limits?|range|lower|upper|effort"
    r"|torque|force|mimic|dynamics|units?|min|max)(?:_|$)|^(?:velocity|speed|joint_properties)$"
)
_OF_OTHER_TOOLS = ("command_effort", "self_collision_checking", "safety_controller")


def _says_nothing(text: str) -> bool:
    return not text.strip("0.+- \n\t")


def _is_empty(element: Element) -> bool:
    values = (*element.attributes.values(), element.text)
    return all(map(_says_nothing, values)) and all(map(_is_empty, element.children))


def _verdict(element: Element, word: str, spelling: str, absent: Sequence[str]) -> str | None:
    """Return what to say of an unknown attribute or child, if it seems meant to count."""
    plain = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word).lower()
    swapped = [right for right in absent if sorted(right) == sorted(word.lower())]
    least = 0.75 if len(word) == 4 else 0.8  # One wrong letter of four, as in <axes>.
    for right in swapped or difflib.get_close_matches(word[:40].lower(), absent, 1, least):
        return f"{spelling} is ignored. Did you mean '{right}'?"
    if ":" in word or word in _OF_OTHER_TOOLS:
        return None
    if element.tag not in _CLOSED and not _PHYSICAL.search(plain):
        return None
    text = f"{spelling} is ignored in <{element.tag}>"
    if home := _HOMES.get(spelling):
        return f"{text}. It belongs in <{home}>"
    names = _SCHEMA[element.tag][0]
    return f"{text}, which takes {', '.join(names)}" if element.tag in _CLOSED and names else text


def ignored_in(element: Element) -> Iterator[tuple[Element, str]]:
    """Yield each such thing in a link or a joint: the element where it is, and what to say."""
    names, tags = _SCHEMA[element.tag]
    absent = [name for name in names if name not in element.attributes]
    for name, value in element.attributes.items():
        # An inertia may give both halves of its symmetric matrix.
        mirrored = element.tag == "inertia" and element.attributes.get(f"i{name[:0:-1]}") == value
        if name in names or (mirrored and name[1:] != name[:0:-1]) or _says_nothing(value):
            continue
        if said := _verdict(element, name, name, absent):
            yield element, said
    if not tags and not _says_nothing(element.text):
        yield element, f"the text in <{element.tag}> is ignored: values go in attributes"
    seen: set[str] = set()
    absent = [tag for tag in tags if all(child.tag != tag for child in element.children)]
    absent = [tag for tag in absent if tag not in ("visual", "collision")]
    for child in element.children:
        if child.tag in ("visual", "collision"):
            for part in child.children:
                if part.tag in ("inertial", "mass", "inertia"):
                    yield part, f"<{part.tag}> is ignored in <{child.tag}>. Move it out of that"
        elif child.tag in tags and child.tag in seen:
            yield child, f"a second <{child.tag}> is ignored"
        elif child.tag in tags:
            yield from ignored_in(child)
        elif not _is_empty(child) and (
            said := _verdict(element, child.tag, f"<{child.tag}>", absent)
        ):
            yield child, said
        seen.add(child.tag)
