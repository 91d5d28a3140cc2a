"""The parts of a description that dynamics does not use. A fault in one refuses nothing."""

from __future__ import annotations

import re
from xml.parsers import expat

from robot_dynamics.model.urdf.xml_text import tidy

_EXTRA = re.compile(
    r"<(visual|collision|material|gazebo|transmission|sensor|ros2_control)(?=[\s>])"
    r"(?:[^<>]*/>|.*?(?:</\1\s*>|\Z))",
    re.DOTALL,
)
_XACRO_TAG = re.compile(r"<xacro:([\w.-]+)")
_XACRO_STATEMENTS = {"macro", "include", "property", "arg", "if", "unless", "element", "attribute"}
_MAX_NAMED = 20


def needs_xacro(text: str) -> bool:
    """Return whether a text has xacro statements. Calls of macros that nothing defines are none."""
    return "<xacro:" in text and not _XACRO_STATEMENTS.isdisjoint(_XACRO_TAG.findall(tidy(text)))


def leftover_xacro(text: str) -> list[tuple[int, str]]:
    """Return the line of each macro that is called in plain URDF, and what to say of it."""
    lines = enumerate(tidy(text).split("\n") if "<xacro:" in text else (), start=1)
    first = {
        tag: number for number, line in reversed(list(lines)) for tag in _XACRO_TAG.findall(line)
    }
    return [
        (number, f"<xacro:{tag:.80}> is no macro here, so what it stands for is missing")
        for tag, number in list(first.items())[:_MAX_NAMED]
    ]


def _is_xml(text: str) -> bool:
    parser = expat.ParserCreate()
    try:
        return "<!ENTITY" in text or bool(parser.Parse(text.encode(errors="replace"), True))
    except expat.ExpatError:
        return False


def without_broken_extras(text: str) -> tuple[str, list[tuple[int, str]]]:
    """Return the text without such parts that are no XML, each one's line, and what to say."""
    if _is_xml(tidied := tidy(text)):
        return text, []
    dropped: list[tuple[int, str]] = []

    def kept(part: re.Match[str]) -> str:
        # A part that is never closed would take the links after it along.
        runs_on = part.end() == len(tidied) or re.search(r"</?(link|inertial|robot)\b", part[0])
        if runs_on or len(dropped) == 10 * _MAX_NAMED or _is_xml(part[0]):
            return part[0]
        line = tidied.count("\n", 0, part.start()) + 1
        dropped.append((line, f"a <{part[1]}> is broken XML, and is left out"))
        return "\n" * part[0].count("\n")

    mended = _EXTRA.sub(kept, tidied)
    robot, end, after = mended.rpartition("</robot>")
    if end and after.strip() and not re.search(r"<(link|joint)\b", after):
        dropped.append((robot.count("\n") + 1, "what follows </robot> is left out"))
        mended = robot + end
    return mended, dropped
