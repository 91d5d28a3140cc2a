"""XML as a tree that can be edited, with each element remembering where it was written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from xml.dom.expatbuilder import ExpatBuilder
from xml.sax.saxutils import escape

from robot_dynamics.model.place import Place
from robot_dynamics.model.urdf.xml_text import parse_xml, tidy

_ESCAPES = {'"': "&quot;", "\n": "&#10;"}


class _PassedToCopies:
    """A DOM user-data handler, so that a macro's copies of an element keep its notes."""

    def handle(self, operation: int, key: str, value: object, source: Any, copy: Any) -> None:
        remember(copy, key, value)


def remember(node: Any, key: str, value: object) -> None:
    """Attach a value to a node and to every copy made of it; `getUserData` gives it back."""
    node.setUserData(key, value, _PassedToCopies())


def build_document(
    text: str, file: str, included: bool = False, keep_comments: bool = False
) -> Any:
    """Return the DOM of a text, read as leniently and as warily as plain URDF."""
    parse_xml(text, file)
    builder: Any = ExpatBuilder()
    parser = builder.getParser()

    def start(tag: str, attributes: list[str]) -> None:
        builder.start_element_handler(tag, attributes)
        remember(builder.curNode, "place", Place(file, parser.CurrentLineNumber, included))

    parser.StartElementHandler = start
    return builder.parseString(tidy(text, keep_comments).encode(errors="replace"))


def lines_of(element: Any, indent: str = "") -> Iterator[tuple[str, Place]]:
    """Yield an element as lines of XML, each with the place that it came from."""
    place, tag = element.getUserData("place"), element.tagName
    pairs = "".join(f' {k}="{escape(v, _ESCAPES)}"' for k, v in element.attributes.items())
    children = [node for node in element.childNodes if node.nodeType == node.ELEMENT_NODE]
    text = "".join(getattr(node, "data", "") for node in element.childNodes).strip()
    opening = f"{indent}<{tag}{pairs}>{escape(text, _ESCAPES)}"
    if not children:
        yield (f"{opening}</{tag}>" if text else f"{opening[:-1]}/>"), place
        return
    yield opening, place
    for child in children:
        yield from lines_of(child, indent + "  ")
    yield f"{indent}</{tag}>", place
