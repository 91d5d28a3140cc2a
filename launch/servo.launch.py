"""The simulated ur5e under MoveIt Servo."""

from pathlib import Path

from ament_index_python.packages import get_packages_with_prefixes
from launch.actions import IncludeLaunchDescription
from launch_ros.actions import Node

from robot_dynamics.errors import InputError
from robot_dynamics.nodes.bringup.launching import (
    SHARED_ARGUMENTS,
    launch_description,
    moveit_parameters,
    shared_yaml,
    transport,
)

ARGUMENTS = {
    "filter": "Servo's smoothing: acceleration, which is the default here, or butterworth.",
    "initial_positions": "Where the joints start, as a,b,c. By default the SRDF's 'ready'.",
    **SHARED_ARGUMENTS,
    **dict.fromkeys(("mode", "preset", "rviz"), "As for sim.launch.py."),
}
FILTERS = {"acceleration": "AccelerationLimitedPlugin", "butterworth": "ButterworthFilterPlugin"}
# With every joint at zero the arm is singular, and Servo follows no twist.
READY = "0,-1.5708,1.5708,-1.5708,-1.5708,0"


def actions(arguments):
    if (name := arguments["filter"] or "acceleration") not in FILTERS:
        raise InputError(f"launch argument 'filter' takes {' or '.join(FILTERS)}, not '{name}'")
    # Found any later, its absence would end the launch and leave the simulation running.
    if "moveit_servo" not in get_packages_with_prefixes():
        raise InputError("MoveIt Servo is missing: apt install ros-$ROS_DISTRO-moveit-servo")
    servo = shared_yaml("robot_dynamics", "config/ur5e_servo.yaml")
    plugin = f"online_signal_smoothing::{FILTERS[name]}"
    servo["moveit_servo"]["smoothing_filter_plugin_name"] = plugin
    start = {"initial_positions": arguments["initial_positions"] or READY}
    # Servo runs on the wall clock, and knows this robot alone.
    start |= {"robot": "ur5e", "lockstep": "false"}
    return [
        IncludeLaunchDescription(
            str(Path(__file__).with_name("sim.launch.py")), launch_arguments=start.items()
        ),
        Node(
            package="moveit_servo",
            executable="servo_node",
            namespace=arguments["namespace"] or None,
            parameters=[moveit_parameters() | servo],
            output="screen",
            additional_env=transport(),
        ),
    ]


def generate_launch_description():
    return launch_description(ARGUMENTS, actions)
