"""A ROS domain on loopback that nobody else uses, so that no real robot can hear it."""

from __future__ import annotations

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from robot_dynamics.errors import RobotDynamicsError

# The highest domains whose ports lie below Linux's ephemeral range: people pick low ones.
_DOMAINS = range(101, 40, -1)
# DDS gives domain d the ports from 7400 + 250 d on, of which participants use 10 and up.
_FIRST_PORT, _PORTS_PER_DOMAIN = 7400, 250
_PARTICIPANT_PORTS = (0, *range(10, 42, 2))
# These could carry discovery beyond this machine.
_WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS2_EASY_MODE",
    "ROS_LOCALHOST_ONLY",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
    "ZENOH_SESSION_CONFIG_URI",
    "ZENOH_CONFIG_OVERRIDE",
)


def _bind(kind: socket.SocketKind, port: int) -> socket.socket | None:
    held = socket.socket(socket.AF_INET, kind)
    try:
        held.bind(("127.0.0.1", port))
    except OSError:
        held.close()
        return None
    return held


def _is_silent(first_port: int) -> bool:
    for offset in _PARTICIPANT_PORTS:
        if not (probe := _bind(socket.SOCK_DGRAM, first_port + offset)):
            return False
        probe.close()
    return True


def _claim() -> tuple[int, socket.socket]:
    """Return an unused domain, and a TCP port whose being bound tells others that it is taken."""
    for domain in _DOMAINS:
        first_port = _FIRST_PORT + _PORTS_PER_DOMAIN * domain
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        if claim := _bind(socket.SOCK_STREAM, first_port):
            if _is_silent(first_port):
                return domain, claim
            claim.close()
    raise RobotDynamicsError(f"every ROS domain from {_DOMAINS[-1]} to {_DOMAINS[0]} is in use")


@contextmanager
def private_domain() -> Iterator[int]:
    """Confine ROS, in this process and in those that it starts, and yield the domain's number."""
    before = dict(os.environ)
    domain, claim = _claim()
    with claim:
        for name in _WAYS_OUT:
            os.environ.pop(name, None)
        os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        # Zenoh would join the machine's router, and through it the robot's network.
        if "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):
            os.environ["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"
        try:
            yield domain
        finally:
            os.environ.clear()
            os.environ.update(before)
