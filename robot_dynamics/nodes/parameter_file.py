"""Parameters as the YAML that ROS reads, which is stricter than YAML itself."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import yaml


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
    return "\n".join([f"{node}:", "  ros__parameters:", *lines, ""])
