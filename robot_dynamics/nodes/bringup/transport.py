"""The environment that keeps a node off Fast DDS's shared-memory transport.

When a node on the same machine comes or goes, as each `ros2` command does, that transport can hold
up a publisher for a third of a second.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from pathlib import Path

from robot_dynamics.errors import RobotDynamicsWarning

_PROFILE, _OLD_PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"
_OLD_DISTROS = ("humble", "iron", "jazzy")
_OWN_SET_UP = (_PROFILE, _OLD_PROFILE, "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE")


def without_shared_memory(
    environment: Mapping[str, str], middleware: str, loopback_profile: Path
) -> dict[str, str]:
    """Return the variables to add. They never let discovery reach further than it does now."""
    distro = environment.get("ROS_DISTRO", "")
    reach = "" if distro == "humble" else environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "")
    if "fastrtps" not in middleware or reach == "OFF":
        return {}
    # ROS takes a range that it does not know for LOCALHOST.
    local = reach not in ("", "SUBNET", "SYSTEM_DEFAULT")
    local |= environment.get("ROS_LOCALHOST_ONLY") == "1"
    own = [name for name in (*_OWN_SET_UP, "ROS_STATIC_PEERS") if environment.get(name)]
    if not local:
        return {
            "FASTDDS_BUILTIN_TRANSPORTS": environment.get("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
        }
    if own or not loopback_profile.is_file():
        why = f"{own[0]} is set" if own else f"'{loopback_profile}' is missing"
        warnings.warn(
            f"as {why}, Fast DDS keeps its shared memory, and a `ros2` command can trip the "
            "controller: see docs/safety.md",
            RobotDynamicsWarning,
            stacklevel=2,
        )
        return {}
    # Under LOCALHOST, ROS adds shared memory to any profile. So the profile confines the node.
    names = [_OLD_PROFILE] if distro in _OLD_DISTROS else [_PROFILE]
    names += [] if distro else [_OLD_PROFILE]
    return dict.fromkeys(names, str(loopback_profile)) | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_LOCALHOST_ONLY": "0",
    }
