"""The process that runs xacro: a JSON request on standard input, a JSON reply on standard output.

Xacro is altered to read files as people save them, to find packages without ROS, and to stop
when it grows beyond any robot.
"""

from __future__ import annotations

import json
import os
import re
import sys
import traceback
from collections import Counter
from contextlib import redirect_stdout, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from robot_dynamics.errors import ModelError
from robot_dynamics.model.urdf.ros_packages import find_package
from robot_dynamics.model.urdf.xml_dom import build_document, lines_of, remember
from robot_dynamics.model.urdf.xml_text import MAX_BYTES, MAX_LINKS, read_text

_LIMITS = {
    "<link> elements": MAX_LINKS,
    "macro calls and includes": 5 * MAX_LINKS,
    "elements": 100 * MAX_LINKS,
    "characters": MAX_BYTES,
}
_CPU_SECONDS = 60
_MEMORY_BYTES = 2 * 1024**3


class _Arguments(dict[str, str]):
    """Xacro's arguments, noting which ones the file declares or reads."""

    def __init__(self, values: dict[str, str]) -> None:
        super().__init__(values)
        self.asked: set[object] = set()

    def __contains__(self, name: object) -> bool:
        self.asked.add(name)
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.asked.add(name)
        return super().__getitem__(name)


def _limit_growth(xacro: Any, origin: str) -> None:
    counts: Counter[str] = Counter()

    def count(what: str, amount: int = 1) -> None:
        counts[what] += amount
        if counts[what] > _LIMITS[what]:
            raise ModelError(
                f"{origin}: xacro expands it to more than {_LIMITS[what]:,} {what}, "
                "the most that a robot may have"
            )

    eval_all, eval_text = xacro.eval_all, xacro.eval_text

    def counted_element(node: Any, *tables: Any) -> None:
        count("elements")
        if node.tagName == "xacro:macro" or node.parentNode is node.ownerDocument:
            count("macro calls and includes")
        # A block is evaluated again wherever it is inserted.
        if node.tagName == "link" and not node.getUserData("counted"):
            remember(node, "counted", True)
            count("<link> elements")
        eval_all(node, *tables)

    def counted_text(text: str, symbols: Any) -> Any:
        result = eval_text(text, symbols)
        count("characters", len(result) if isinstance(result, str) else 0)
        return result

    xacro.eval_all, xacro.eval_text = counted_element, counted_text
    with suppress(ImportError, ValueError, OSError):  # not every system has these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))


def _read_leniently(xacro: Any, folder: Path, missing: dict[str, str]) -> None:
    def parse(_: object, filename: str) -> Any:
        try:
            os.stat(filename)
        except OSError as error:  # in the form that lets an optional include pass
            raise xacro.XacroException("cannot include:", exc=error) from None
        return build_document(read_text(Path(filename)), filename, included=True)

    found: dict[str, str] = {}

    def find(package: str) -> str:
        if package not in found:
            try:
                found[package] = str(find_package(package, folder))
            except ModelError as error:  # harmless if it only leads to a mesh
                found[package] = f"package://{package}"
                missing[found[package]] = str(error)
        return found[package]

    xacro.parse = parse
    xacro.substitution_args._eval_find = xacro.substitution_args._eval_dict["find"] = find


def _explain(error: Exception, origin: str, missing: dict[str, str]) -> str:
    """Return xacro's complaint with the element that it was working on."""
    where = origin
    for frame, _ in traceback.walk_tb(error.__traceback__):
        node = frame.f_locals.get("node", frame.f_locals.get("elt"))
        while node is not None and hasattr(node, "getUserData"):
            if place := node.getUserData("place"):
                where = f"{place}: <{node.tagName}>"
                break
            node = node.parentNode
    cause: object = error
    while getattr(cause, "exc", None):
        cause = cause.exc  # type: ignore[attr-defined]
    if isinstance(cause, ModelError):
        return str(cause)
    problem = " ".join(str(error).split())[:500]
    if isinstance(cause, RecursionError):
        problem = "macros or includes nest without end"
    elif isinstance(cause, MemoryError):
        problem = "it expands beyond the memory that xacro may use"
    elif type(cause).__name__ == "ArgException":
        problem = f"xacro argument '{cause}' has no value. Give it one, as {cause}:=VALUE."
    return f"{where}: {next((why for at, why in missing.items() if at + '/' in problem), problem)}"


def _expand(text: str, origin: str, folder: str, arguments: dict[str, str]) -> dict[str, Any]:
    try:
        import xacro.substitution_args
    except ImportError as error:
        return {"error": f"{origin} needs xacro ({error}): run `pip install xacro`, or source ROS"}
    missing: dict[str, str] = {}
    _limit_growth(xacro, origin)
    _read_leniently(xacro, Path(folder), missing)
    mappings = _Arguments(arguments)
    sys.setrecursionlimit(5 * MAX_LINKS)  # a macro may build a chain by calling itself
    try:
        xacro.init_stacks(str(Path(folder, Path(origin).name)))
        document = build_document(text, origin)
        xacro.process_doc(document, mappings=mappings)
        lines, places = zip(*lines_of(document.documentElement), strict=True)
    except Exception as error:  # an expression in the file can raise anything
        return {"error": _explain(error, origin, missing)}
    return {
        "urdf": re.sub("file://(?=package://)", "", "\n".join(lines)) + "\n",
        "places": [astuple(place) for place in places],
        "arguments": sorted(map(str, mappings.asked)),
    }


def main() -> None:
    """Answer one request."""
    with redirect_stdout(sys.stderr):
        reply = _expand(**json.load(sys.stdin))
    json.dump(reply, sys.stdout)
