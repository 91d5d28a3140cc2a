"""MoveIt's move_group for the bundled ur5e, beside sim.launch.py. It has never been run."""

from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_directory
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from robot_dynamics.nodes.bringup.launching import launch_description
from robot_dynamics.nodes.bringup.wiring import is_on

ARGUMENTS = {
    "namespace": "As given to sim.launch.py.",
    "use_sim_time": "true when sim.launch.py runs in lock-step.",
}


def shared(package, file):
    return Path(get_package_share_directory(package), file).read_text(encoding="utf-8")


def actions(arguments):
    # MoveIt's own defaults, as the names of its planning adapters differ between distributions.
    ompl = yaml.safe_load(shared("moveit_configs_utils", "default_configs/ompl_planning.yaml"))
    urdf = shared("robot_dynamics", "urdf/ur5e.urdf")
    srdf = shared("robot_dynamics", "config/ur5e.srdf")
    parameters = {
        **yaml.safe_load(shared("robot_dynamics", "config/ur5e_move_group.yaml")),
        "robot_description": ParameterValue(urdf, value_type=str),
        "robot_description_semantic": ParameterValue(srdf, value_type=str),
        "ompl": {**ompl, "fix_start_state": True},
        "use_sim_time": is_on(arguments, "use_sim_time"),
    }
    return [
        Node(
            package="moveit_ros_move_group",
            executable="move_group",
            namespace=arguments["namespace"] or None,
            parameters=[parameters],
            output="screen",
        )
    ]


def generate_launch_description():
    return launch_description(ARGUMENTS, actions)
