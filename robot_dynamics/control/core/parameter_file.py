"""Parameters as the YAML that ROS reads, which is stricter than YAML itself."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from robot_dynamics.errors import InputError

_SECTION = "ros__parameters"


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as the number that ROS takes it for. To YAML 1.1 it is text."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)


def yaml_value(value: Any) -> str:
    """Return a value on one line. Text is quoted, or ROS would take a joint '1' for a number."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        # ROS refuses a list that mixes whole and other numbers.
        mixed = any(isinstance(item, float) for item in value)
        return "[" + ", ".join(yaml_value(float(item) if mixed else item) for item in value) + "]"
    if isinstance(value, float):
        return str(yaml.safe_dump(value)).partition("\n")[0]
    return json.dumps(value, ensure_ascii=False)


def parameter_file(node: str, parameters: Mapping[str, Any]) -> str:
    """Return a file of parameters for the nodes that the pattern `node` matches."""
    lines = [f"    {name}: {yaml_value(value)}" for name, value in parameters.items()]
    return "\n".join([f"{node}:", f"  {_SECTION}:", *lines, ""])


def parse_yaml(text: str | bytes, source: str) -> Any:
    """Return the value that a text spells."""
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def read_parameter_file(path: str, namespace: str, node: str) -> dict[str, Any]:
    """Return what a file sets for a node, by dotted name. A bare name fits in any namespace."""
    try:
        content = parse_yaml(Path(path).expanduser().read_bytes(), f"'{path}'")
    except OSError as error:
        raise InputError(f"cannot read the parameter file '{path}': {error.strerror}") from None
    full_name = "/" + "/".join(filter(None, [*namespace.split("/"), node]))
    found: dict[str, Any] = {}
    for keys, value in _leaves(content, ()):
        if _SECTION not in keys[1:]:
            raise InputError(
                f"'{path}' is no ROS parameter file: '{'.'.join(keys)}' should be under a node's "
                f"name and then '{_SECTION}'"
            )
        split = keys.index(_SECTION)
        pattern = "/".join(keys[:split])
        if split + 1 < len(keys) and (pattern == node or _matches(pattern, full_name)):
            found[".".join(keys[split + 1 :])] = value
    return found


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if not isinstance(value, dict):
        yield keys, value
        return
    for key, item in value.items():
        yield from _leaves(item, (*keys, str(key)))


def _matches(pattern: str, full_name: str) -> bool:
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    parts = [wildcards.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part]
    return bool(re.fullmatch("".join(parts), full_name))
