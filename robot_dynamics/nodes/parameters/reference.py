"""The manual's page of parameters, made from their declarations."""

from __future__ import annotations

from collections.abc import Iterable

from robot_dynamics.control.core.parameter_file import MAX_BYTES, MAX_PARAMETERS, yaml_value
from robot_dynamics.control.core.parameters import ROBOT_PARAMETERS, Parameter
from robot_dynamics.nodes.parameters import controller, observer, simulator, watchdog
from robot_dynamics.yaml_limits import MAX_ALIASED, MAX_DEPTH

_INTRODUCTION = f"""\
# Parameters

<!-- Made by scripts/parameter-docs from the declarations in the code. -->

The controller's parameters are the same in the node, in `rd.Controller` and in `simulate --set`.
A misspelt name, a value out of bounds or a list of the wrong length is refused with a message
that names it. `100` works where `100.0` does, but ROS refuses a list that mixes the two kinds.
Per-joint lists follow the order of `joints`; on a prismatic joint, read m for rad and N for N m.
Those marked *live* can be changed with `ros2 param set`. After a refusal, the old value stays.

## Files

Give several as `params_file:=a.yaml,b.yaml`, or repeat `--params-file`. The later wins, and a
per-joint list stays with the `joints` that it was written for. The file of `identify` gives the
robot, and that of `init` the order of joints, whichever comes first. A `/**` section may hold other
nodes' parameters. A repeated key, and a node or a `/**` parameter that looks misspelt, get a
warning. A file may have {MAX_BYTES / 1e6:g} MB, {MAX_PARAMETERS:,} parameters and {MAX_DEPTH} \
levels, and its aliases may stand for
{MAX_ALIASED:,} characters.
"""
_FLAW = "imperfections."
_FLAWS = (
    f"`{_FLAW}NAME` sets one of [the imperfections](simulator.md#imperfections), in SI units or as "
    "a share. Most take one value for each joint too.\n"
)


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
        own = (p for p in parameters if p not in ROBOT_PARAMETERS)
        parts += [f"## `{node}`\n", _table(p for p in own if not p.name.startswith(_FLAW))]
        parts += [_FLAWS] * any(p.name.startswith(_FLAW) for p in parameters)
    return "\n".join(parts)


if __name__ == "__main__":
    print(reference(), end="")
