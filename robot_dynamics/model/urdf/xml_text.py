"""XML as people save it: any common encoding, read without namespaces, with line numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from robot_dynamics import text_files
from robot_dynamics.errors import InputError, ModelError
from robot_dynamics.model.place import Place

MAX_BYTES = 50_000_000
MAX_LINKS = 2000

_ASIDES = re.compile(
    r"<!\[CDATA\[.*?(?:]]>|\Z)|<!--.*?(?:-->|\Z)|<\?xml\s.*?(?:\?>|\Z)|&(?!#?\w+;)", re.DOTALL
)
_KEPT = ("link", "joint", "inertial", "origin", "axis", "limit", "dynamics", "mimic")
_MAX_DEPTH = 4  # robot, link, inertial, mass


@dataclass
class Element:
    """An XML element, with the place where it starts."""

    tag: str
    attributes: dict[str, str]
    place: Place
    children: list[Element] = field(default_factory=list)
    text: str = ""
    """The start of the text in it."""


def refuse_oversize(size: int, origin: str) -> None:
    """Raise if a description of this many bytes is too large to be a robot."""
    if size > MAX_BYTES:
        raise ModelError(
            f"{origin} is over {MAX_BYTES // 10**6} MB, the most that a robot description may be. "
            "Is it the right file?"
        )


def read_text(path: Path) -> str:
    """Return a file's text, whichever encoding it was saved in."""
    try:
        return text_files.read_text(path, MAX_BYTES, "a robot description")
    except InputError as error:
        raise ModelError(str(error)) from None


def tidy(text: str, keep_comments: bool = False) -> str:
    """Return the text without what ROS's parser forgives and a strict one does not.

    That is a misplaced declaration, '--' inside a comment and a bare '&'. Lines keep their numbers.
    """

    def mended(match: re.Match[str]) -> str:
        aside = match[0]
        if aside.startswith("<!["):
            return aside
        if keep_comments and aside.startswith("<!--"):
            return f"<!--{re.sub('-(?=-|$)', '- ', aside[4:-3])}-->"
        return "&amp;" if aside == "&" else "\n" * aside.count("\n")

    text = text.lstrip("\ufeff").rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return _ASIDES.sub(mended, text)


def parse_xml(text: str, origin: str, places: Sequence[Place] = ()) -> Element:
    """Return the root element, holding only its links and joints and what describes them."""
    refuse_oversize(len(text), origin)
    parser = expat.ParserCreate()
    parser.specified_attributes = True
    top = Element("", {}, Place(origin, 0))
    open_elements: list[Element | None] = [top]
    links = 0

    def here() -> Place:
        line = parser.CurrentLineNumber
        return places[line - 1] if places else Place(origin, line)

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal links
        parent, depth = open_elements[-1], len(open_elements)
        if parent is None or depth > _MAX_DEPTH or (depth == 2 and tag.lower() not in _KEPT):
            open_elements.append(None)
            return
        links += depth == 2 and tag == "link"
        if links > MAX_LINKS:
            raise ModelError(
                f"{here()}: more than {MAX_LINKS:,} <link> elements, the most that a robot may have"
            )
        parent.children.append(Element(tag, attributes, here()))
        open_elements.append(parent.children[-1])

    def refuse_entity(name: str, *_: object) -> None:
        raise ModelError(
            f"{here()}: <!ENTITY {name}> is refused, because XML "
            "entities can expand without bound. Write the value out, or use a xacro property."
        )

    def keep(text: str) -> None:
        if (element := open_elements[-1]) and not element.text:
            element.text = text[:100].strip()

    parser.StartElementHandler = start
    parser.CharacterDataHandler = keep
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.EntityDeclHandler = refuse_entity
    tidied = tidy(text)
    if not tidied.strip():
        raise ModelError(f"{origin} is empty: it has no <robot> element")
    try:
        parser.Parse(tidied.encode(errors="replace"), True)
    except expat.ExpatError as error:
        lines = tidied.split("\n", error.lineno)
        near = lines[min(error.lineno, len(lines)) - 1][max(0, error.offset - 60) :][:100].strip()
        inside = next((element for element in reversed(open_elements[1:]) if element), None)
        raise ModelError(
            f"{here()}: broken XML ({expat.ErrorString(error.code)})"
            + (f" inside the <{inside.tag}> of {inside.place.brief}" if inside else "")
            + (f", at {near!r}" if near else "")
        ) from None
    return top.children[0]
