"""The limits on every YAML file, checked before anything is built from it."""

from __future__ import annotations

from dataclasses import dataclass

import yaml

from robot_dynamics.errors import InputError

MAX_BYTES = 64_000_000
MAX_DEPTH = 50
MAX_ALIASED = 5_000_000
"""The characters that all aliases together may stand for."""


@dataclass
class _Node:
    """A value as it would be with its aliases written out."""

    anchor: str | None
    size: int = 1
    depth: int = 0


def check_yaml(text: str | bytes, source: str) -> None:
    """Raise `InputError` past a limit, and `yaml.YAMLError` for what is no YAML."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{source} is over {MAX_BYTES // 10**6} MB, the most that YAML may be.")
    parents, aliased = [_Node(None)], 0
    anchors: dict[str | None, _Node] = {}

    def refusal(event: yaml.Event, cause: str) -> InputError:
        return InputError(f"{source}, line {event.start_mark.line + 1}: {cause}")

    for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        node = None
        if isinstance(event, yaml.ScalarEvent):
            node = anchors[event.anchor] = _Node(event.anchor, 1 + len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            parents.append(_Node(event.anchor, depth=1))
            anchors.pop(event.anchor, None)
        elif isinstance(event, yaml.CollectionEndEvent):
            node = parents.pop()
            anchors[node.anchor] = node
        elif isinstance(event, yaml.AliasEvent):
            if (node := anchors.get(event.anchor)) is None:
                raise refusal(event, f"the alias *{event.anchor} has no finished anchor above it.")
            if (aliased := aliased + node.size) > MAX_ALIASED:
                raise refusal(
                    event,
                    f"its aliases stand for over {MAX_ALIASED:,} characters, the most that they "
                    "may. Write the values out.",
                )
        if node:
            parents[-1].size += node.size
            parents[-1].depth = max(parents[-1].depth, node.depth + 1)
        if len(parents) - 1 + (node.depth if node else 0) > MAX_DEPTH:
            raise refusal(event, f"it nests over {MAX_DEPTH} levels deep, the most that YAML may.")
