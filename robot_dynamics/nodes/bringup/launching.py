"""What the launch files share: declaring arguments, and turning a wiring into launch actions."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from ament_index_python.packages import get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.logging import get_logger
from launch_ros.actions import Node

from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.errors import RobotDynamicsError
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
        **options,
    )


def optional_node(package: str, without: str, namespace: str, **options: Any) -> list[Node]:
    """Return a package's node of the same name, or warn of what is lost `without` it."""
    if package not in get_packages_with_prefixes():
        get_logger("robot_dynamics").warning(f"{package} is not installed, so {without}")
        return []
    return [Node(package=package, executable=package, namespace=namespace or None, **options)]


def fail_launch(event: Any, context: Any) -> None:
    """An `on_exit` handler that ends the launch with an error, unless it is ending anyway."""
    if event.returncode and not context.is_shutdown:
        raise RobotDynamicsError(f"{event.process_name} has stopped: its message is above")
