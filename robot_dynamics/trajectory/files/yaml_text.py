"""YAML as people type it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import yaml

from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.files.text import read_plain_text
from robot_dynamics.yaml_limits import MAX_BYTES, check_yaml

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
