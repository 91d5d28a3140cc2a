"""What the launch files share: declaring arguments, and turning a wiring into launch actions."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from rclpy.utilities import get_rmw_implementation_identifier

from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.nodes.bringup.transport import without_shared_memory
from robot_dynamics.nodes.bringup.wiring import Arguments, Wiring, unheeded

SHARED_ARGUMENTS = {
    "xacro_args": "Arguments of a xacro file, as 'name:=value name:=value'.",
    "params_file": "ROS parameter files, as dynamics.yaml,identified.yaml. The later wins.",
    "joints": "The commanded joints in command order, as a,b,c.",
    "hardware": f"The hardware profile: {', '.join(PROFILES)}.",
    "gravity": "Gravity in the root link's frame, as x,y,z.",
    "namespace": "The namespace of every node.",
    "observer": "true starts dynamics_observer too.",
}


def launch_description(
    described: Mapping[str, str], actions: Callable[[Arguments], list[Any]]
) -> LaunchDescription:
    """Return a launch of `actions(arguments)`. Each argument is empty unless it is given."""

    def start(context: Any) -> list[Any]:
        log = get_logger("robot_dynamics").warning
        for warning in unheeded(context.launch_configurations, described):
            log(warning)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: log(str(message))
            return actions({name: context.launch_configurations[name] for name in described})

    declared = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in described.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def shared(package: str, file: str) -> Path:
    """Return the path of a file that a package installs."""
    return Path(get_package_share_directory(package), file)


def shared_yaml(package: str, file: str) -> Any:
    """Return what such a file holds."""
    return yaml.safe_load(shared(package, file).read_bytes())


def moveit_parameters() -> dict[str, Any]:
    """Return what MoveIt's nodes need to know of the bundled ur5e."""
    files = {
        "robot_description": "urdf/ur5e.urdf",
        "robot_description_semantic": "config/ur5e.srdf",
    }
    return dict(shared_yaml("robot_dynamics", "config/ur5e_move_group.yaml")) | {
        name: ParameterValue(shared("robot_dynamics", file).read_text("utf-8"), value_type=str)
        for name, file in files.items()
    }


@cache
def transport() -> dict[str, str]:
    """Return the environment that keeps a node off shared memory."""
    profile = shared("robot_dynamics", "config/loopback_udp.xml")
    return without_shared_memory(os.environ, get_rmw_implementation_identifier(), profile)


def our_node(name: str, wiring: Wiring, namespace: str, **options: Any) -> Node:
    """Return the action that starts one of this package's nodes."""
    return Node(
        package="robot_dynamics",
        executable=name,
        name=name,
        namespace=namespace or None,
        parameters=[wiring.parameters],
        remappings=list(wiring.remappings.items()),
        output="screen",
        additional_env=transport(),
        **options,
    )


def optional_node(package: str, without: str, namespace: str, **options: Any) -> list[Node]:
    """Return a package's node of the same name, or warn of what is lost `without` it."""
    if package not in get_packages_with_prefixes():
        get_logger("robot_dynamics").warning(f"{package} is not installed, so {without}")
        return []
    options |= {"namespace": namespace or None, "additional_env": transport()}
    return [Node(package=package, executable=package, **options)]


def fail_launch(event: Any, context: Any) -> None:
    """An `on_exit` handler that ends the launch with an error, unless it is ending anyway."""
    if event.returncode and not context.is_shutdown:
        raise RobotDynamicsError(f"{event.process_name} has stopped: its message is above")
