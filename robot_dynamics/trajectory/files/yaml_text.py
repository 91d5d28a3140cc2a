"""YAML as people type it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.trajectory.files.text import number_text, read_plain_text
from robot_dynamics.yaml_limits import MAX_BYTES, check_yaml

YAML_SUFFIXES = (".yaml", ".yml", ".json")
_Base: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Loader(_Base):
    def construct_mapping(self, node: Any, deep: bool = False) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if (name := str(self.construct_object(key, deep=True))) in mapping:
                raise yaml.MarkedYAMLError(None, None, f"'{name}' is given twice", key.start_mark)
            mapping[name] = self.construct_object(value, deep=True)
        if isinstance(mapping.get("<<"), dict):
            return {**mapping.pop("<<"), **mapping}
        return mapping


def load_yaml(path: Path) -> list[Any]:
    """Return a file's documents, refusing a key that is given twice.

    Every scalar stays a string, so that 1e-3 can be a number and a joint can be called "no".
    """
    # Text copied from a web page brings no-break spaces and code fences.
    text = re.sub(r"(?m)^```.*", "", read_plain_text(path, MAX_BYTES, "YAML").replace("\xa0", " "))
    try:
        check_yaml(text, str(path))
        return list(yaml.load_all(text, _Loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place, cause, lines = "", getattr(error, "problem", None) or error, text.splitlines()
        if mark and mark.line >= len(lines):
            place = f", line {len(lines)}, at its end"
        elif mark:
            place = f", line {mark.line + 1}, column {mark.column + 1}"
            if "\t" in lines[mark.line]:
                cause = "it has a tab, and must be indented with spaces"
        raise InputError(f"{path}{place}: this is not valid YAML: {cause}.") from None


def as_mapping(where: str, node: Any, known: Sequence[str]) -> dict[str, Any]:
    """Return a mapping whose keys are all known, and spelt as there whatever their letter case."""
    if not isinstance(node, dict):
        raise InputError(f"{where} must be a mapping, with keys from: {', '.join(known)}")
    spelling, found = {key.casefold(): key for key in known}, {}
    for given, value in node.items():
        if (key := given if given in known else spelling.get(given.casefold())) is None:
            raise InputError(f"{where}: '{given}' is not known. {did_you_mean(given, known)}")
        if key in found:
            raise InputError(f"{where}: '{key}' is given twice")
        found[key] = value
    return found


def as_number(what: str, node: Any) -> float:
    """Return a finite number."""
    try:
        return float(number_text(str(node), "."))
    except ValueError as error:
        raise InputError(f"{what} must be a number, with no unit: {error}") from None
