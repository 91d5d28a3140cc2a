"""What to tell somebody whose command needs a package that is not installed."""

from __future__ import annotations

import platform
import sys

_PIP_NAMES = {"pinocchio": "pin", "yaml": "pyyaml"}
_ROS_MODULES = ("rclpy", "rcl_interfaces", "builtin_interfaces", "std_srvs")


def what_to_install(error: ModuleNotFoundError) -> str:
    """Return the remedy for a failed import. One of our own modules is a bug, and is raised."""
    module = (error.name or "robot_dynamics").partition(".")[0]
    if module == "robot_dynamics":
        raise error
    if module in ("control_msgs", "controller_manager_msgs"):
        package = "ros-$ROS_DISTRO-" + module.replace("_", "-")
        return f"this needs {module}: install {package}, or with no ROS run scripts/setup"
    if module not in _ROS_MODULES and not module.endswith("_msgs"):
        return f"this needs {module}: pip install {_PIP_NAMES.get(module, module)}"
    if sys.platform == "linux" and platform.machine() == "x86_64" and sys.version_info < (3, 15):
        return (
            "this command needs ROS 2. Source your ROS installation, or install this package "
            "with its [ros] extra in a virtual environment"
        )
    return (
        "this command needs ROS 2, whose wheels exist only for Python 3.10 to 3.14 on Linux "
        "x86-64. Source a ROS installation, or use the commands that need none, such as "
        "torques, equations and codegen"
    )
