"""The manual's page of parameters, made from their declarations."""

from __future__ import annotations

from collections.abc import Iterable

from robot_dynamics.control.core.parameter_file import yaml_value
from robot_dynamics.control.core.parameters import ROBOT_PARAMETERS, Parameter
from robot_dynamics.nodes.parameters import controller, observer, simulator, watchdog

_INTRODUCTION = """\
# Parameters

<!-- Made by scripts/parameter-docs from the declarations in robot_dynamics/nodes. -->

A misspelt name, a value out of bounds or a list of the wrong length stops a node with a message
that names it. `100` works where `100.0` does, but ROS refuses a list that mixes the two kinds.
Per-joint lists follow the order of `joints`; on a prismatic joint, read m for rad and N for N m.

Parameters marked *live* can be changed with `ros2 param set` while the node runs. A bad value is
refused, and the old one stays.
"""


def declarations() -> dict[str, tuple[Parameter, ...]]:
    """Return each node's parameters by the node's name."""
    modules = (controller, observer, simulator, watchdog)
    return {f"dynamics_{m.__name__.rpartition('.')[2]}": tuple(m.PARAMETERS) for m in modules}


def _table(parameters: Iterable[Parameter]) -> str:
    lines = ["| Name | Takes | Default | Meaning |", "|---|---|---|---|"]
    for p in parameters:
        cells = (
            f"`{p.name}`" + (" *live*" if p.live else ""),
            "; ".join(filter(None, (p.kind_name, p.unit, p.bounds))),
            "unset" if p.default is None else f"`{yaml_value(p.default)}`",
            p.description,
        )
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def reference() -> str:
    """Return the page, as Markdown."""
    parts = [_INTRODUCTION, "## Every node that has a robot\n", _table(ROBOT_PARAMETERS)]
    for node, parameters in declarations().items():
        parts += [f"## `{node}`\n", _table(p for p in parameters if p not in ROBOT_PARAMETERS)]
    return "\n".join(parts)


if __name__ == "__main__":
    print(reference(), end="")
