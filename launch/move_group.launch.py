"""MoveIt's move_group for the bundled ur5e, beside sim.launch.py."""

from launch_ros.actions import Node

from robot_dynamics.nodes.bringup.launching import (
    launch_description,
    moveit_parameters,
    shared_yaml,
    transport,
)
from robot_dynamics.nodes.bringup.wiring import is_on

ARGUMENTS = {
    "namespace": "As given to sim.launch.py.",
    "use_sim_time": "true when sim.launch.py runs in lock-step.",
}


def actions(arguments):
    # MoveIt's own defaults, as the names of its planning adapters differ between distributions.
    ompl = shared_yaml("moveit_configs_utils", "default_configs/ompl_planning.yaml")
    parameters = {
        **moveit_parameters(),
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
            additional_env=transport(),
        )
    ]


def generate_launch_description():
    return launch_description(ARGUMENTS, actions)
