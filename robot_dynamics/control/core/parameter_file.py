"""Parameters as the YAML that ROS reads, which is stricter than YAML itself."""

from __future__ import annotations

import copy
import json
import os
import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from robot_dynamics.control.core.parameters import (
    PER_JOINT,
    ROBOT_PARAMETERS,
    Parameter,
    ParameterValues,
    is_ros_own,
)
from robot_dynamics.control.core.settings import SETTINGS
from robot_dynamics.errors import InputError, RobotDynamicsWarning
from robot_dynamics.yaml_limits import check_yaml

NODES = ("dynamics_controller", "dynamics_observer", "dynamics_simulator", "dynamics_watchdog")
MAX_BYTES = 2_000_000
MAX_PARAMETERS = 10_000

_SECTION = "ros__parameters"
_IDENTIFIED = {"robot", "joints", "rotor_inertia", "coulomb_friction", "viscous_friction"}
_DRIVE_TERMS = {"effort_offset", "load_friction"}
_Base: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

File = str | os.PathLike[str]


class _Loader(_Base):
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


def read_parameter_file(
    path: File, namespace: str | None, node: str, known: Collection[str] | None = None
) -> ParameterValues:
    """Return what a file sets for a node, by dotted name.

    A bare name fits in any namespace, and a `namespace` of None is the one that the file uses.
    A section for all nodes may hold other nodes' parameters: those not `known` are left out.
    """
    entries = list(_entries(path))
    sections = {section for section, _, _ in entries}
    if namespace is None:
        namespace = _namespace(path, sections, node)
    full_name = "/" + "/".join(filter(None, [*namespace.split("/"), node]))
    own = {section for section in sections if section == node or _matches(section, full_name)}
    names = {section.rpartition("/")[2] for section in sections - own}
    for name in sorted(names - set(NODES)):
        near = get_close_matches(name, NODES, n=1, cutoff=0.8)
        # A name such as left_dynamics_controller is another arm's.
        if near and f"_{near[0]}_" not in f"_{name}_":
            _warn(f"'{path}': the section '{name}' is for no node of ours. Is it '{near[0]}'?")
    if not own and not names & (set(NODES) - {node}):
        raise InputError(f"'{path}' sets nothing for the node '{full_name}': check its name")
    found = {}
    for section, name, value in entries:
        if section not in own:
            continue
        if known is None or name in known or is_ros_own(name) or not section.endswith("*"):
            found[name] = value
        elif name in (p.name for p in SETTINGS):
            continue
        elif near := get_close_matches(name, list(known), n=1, cutoff=0.75):
            _warn(f"'{path}': '{node}' has no '{name}', and ignores it. Is it '{near[0]}'?")
    return found


def merged(layers: Sequence[ParameterValues], parameters: Sequence[Parameter]) -> ParameterValues:
    """Return several sets of parameters as one. The later wins.

    A per-joint list stays with the joints that were named when it was given. The file of
    `identify` says what the robot is, wherever it stands, and leaves `joints` to the others.
    """
    result: ParameterValues = {}
    orders: dict[str, Any] = {}
    order, identified = None, False
    for layer in map(dict, layers):
        order = layer.get("joints") or order
        orders |= dict.fromkeys(layer, order)
        if _IDENTIFIED <= layer.keys() - _DRIVE_TERMS <= {p.name for p in ROBOT_PARAMETERS}:
            # Its URDF is expanded, and has the payload in it.
            result = {k: v for k, v in result.items() if not k.startswith(("xacro", "payload"))}
            order = layer["joints"] = result.get("joints") or order
            identified = True
        elif identified and "forward_controller" in layer:
            layer = {name: layer[name] for name in layer if name not in ("robot", "xacro_args")}
        if "payload" in layer:
            result.pop("payload_inertia", None)
        result |= layer
    for name in (p.name for p in parameters if p.kind == PER_JOINT and p.name in result):
        result[name] = _reordered(name, result[name], orders[name], result.get("joints"))
    return result


def _reordered(name: str, values: Any, theirs: Any, ours: Any) -> Any:
    lists = all(isinstance(x, list | tuple) for x in (values, theirs, ours))
    if not lists or len(values) != len(theirs) or not any(joint in theirs for joint in ours):
        return values
    if lacking := [str(joint) for joint in ours if joint not in theirs]:
        raise InputError(
            f"parameter '{name}' was given for other joints, and has no value for "
            f"{', '.join(lacking)}: give it again beside the last 'joints'"
        )
    return [values[theirs.index(joint)] for joint in ours]


def _warn(message: str) -> None:
    warnings.warn(message, RobotDynamicsWarning, stacklevel=2)


def _namespace(path: File, sections: Collection[str], node: str) -> str:
    parts = [section.rpartition("/") for section in sections]
    spaces = {
        space.replace("**", "").strip("/").replace("*", "any")
        for space, _, name in parts
        if name in (node, "*", "**")
    } - {""}
    if len(spaces) > 1:
        raise InputError(
            f"'{path}' has parameters for several namespaces ({', '.join(sorted(spaces))}): "
            "give a file for one arm"
        )
    return spaces.pop() if spaces else ""


def _entries(path: File) -> Iterator[tuple[str, str, Any]]:
    """Yield each parameter of a file as its section, its dotted name and its value."""
    try:
        with Path(path).expanduser().open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise InputError(f"'{path}' is over {MAX_BYTES / 1e6:g} MB, the most for parameters")
        check_yaml(text, f"'{path}'")
        loader = _Loader(text)
        root = loader.get_single_node()
        leaves = list(islice(_leaves(loader, root, (), path), MAX_PARAMETERS + 1)) if root else []
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read the parameter file '{path}': {error.strerror}") from None
    # PyYAML lets its conversions' own errors through, as for the date 2020-13-01.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"'{path}' is not valid YAML: {' '.join(str(error).split())}") from None
    if len(leaves) > MAX_PARAMETERS:
        raise InputError(f"'{path}' has over {MAX_PARAMETERS:,} parameters, the most for a file")
    for keys, value in leaves:
        if _SECTION not in keys[1:]:
            raise InputError(
                f"'{path}' is no ROS parameter file: '{'.'.join(keys)}' should be under a node's "
                f"name and then '{_SECTION}'"
            )
        split = keys.index(_SECTION)
        if split + 1 < len(keys):
            yield "/".join(keys[:split]), ".".join(keys[split + 1 :]), value


def _leaves(
    loader: Any, node: Any, keys: tuple[str, ...], path: File
) -> Iterator[tuple[tuple[str, ...], Any]]:
    if not isinstance(node, yaml.MappingNode):
        yield keys, loader.construct_object(node, deep=True)
        return
    lines: dict[str, int] = {}
    for key, item in node.value:
        name, line = str(key.value), key.start_mark.line + 1
        if name in lines and name != "<<":
            both = isinstance(item, yaml.MappingNode)
            outcome = "both are read, and the later wins" if both else "the later one counts"
            _warn(
                f"'{path}': '{name}' is given twice, on lines {lines[name]} and {line}: {outcome}"
            )
        lines[name] = line
    flat = copy.copy(node)
    flat.value = list(node.value)
    loader.flatten_mapping(flat)
    for key, item in flat.value:
        yield from _leaves(loader, item, (*keys, str(key.value)), path)


def _matches(pattern: str, full_name: str) -> bool:
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    parts = [wildcards.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part]
    return bool(re.fullmatch("".join(parts), full_name))
