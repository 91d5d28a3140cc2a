"""Telling at once that a process on this machine has ended, where DDS takes seconds.

The process holds a name among Linux's abstract sockets, which the kernel frees when it ends.
"""

from __future__ import annotations

import hashlib
import socket
from contextlib import suppress
from typing import Any


def _address(node: Any, topic: str) -> str:
    name = f"{node.context.get_domain_id()}{node.resolve_topic_name(topic)}"
    return f"\0robot_dynamics/{hashlib.sha256(name.encode()).hexdigest()}"


def show_presence(node: Any, topic: str) -> socket.socket:
    """Return what marks this process as a topic's publisher, for as long as it is kept."""
    mark = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    # With no mark, the heartbeat alone counts, as it does from another machine.
    with suppress(OSError):
        mark.bind(_address(node, topic))
    return mark


def is_present(node: Any, topic: str) -> bool:
    """Return whether a process on this machine is marked as a topic's publisher."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        return probe.connect_ex(_address(node, topic)) == 0
