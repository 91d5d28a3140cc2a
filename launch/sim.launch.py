"""The simulator and the controller, in a closed loop that cannot reach a real arm."""

from launch_ros.parameter_descriptions import ParameterValue

from robot_dynamics.nodes.bringup import wiring
from robot_dynamics.nodes.bringup.launching import (
    SHARED_ARGUMENTS,
    fail_launch,
    launch_description,
    optional_node,
    our_node,
    shared,
)

ARGUMENTS = {
    "robot": "A bundled robot's name, or a URDF, xacro or MJCF file. By default ur5e.",
    "mode": "The control mode. By default computed_torque.",
    **SHARED_ARGUMENTS,
    "initial_positions": "Where the joints start, as a,b,c.",
    "preset": "The simulator's imperfections: ideal, realistic or geared.",
    "lockstep": "true has the simulator wait for each command, and publish /clock.",
    "gripper_joint": "The joint, outside `joints`, that the simulator's GripperCommand moves.",
    "rviz": "true starts RViz.",
}


def actions(arguments):
    nodes, namespace = wiring.simulated(arguments), arguments["namespace"]
    started = [our_node(*node, namespace, on_exit=fail_launch) for node in nodes.items()]
    model = wiring.model_of(nodes[wiring.SIMULATOR])
    clock = {"use_sim_time": nodes[wiring.CONTROLLER].parameters.get("use_sim_time", False)}
    description = {"robot_description": ParameterValue(model.source, value_type=str)}
    started += optional_node(
        "robot_state_publisher",
        "neither robot_description nor transforms are published",
        namespace,
        parameters=[description, clock],
    )
    if wiring.is_on(arguments, "rviz"):
        view = shared("robot_dynamics", "config/view.rviz")
        words = ["-d", str(view), "-f", model.root]
        started += optional_node(
            "rviz2", "nothing is shown", namespace, arguments=words, parameters=[clock]
        )
    return started


def generate_launch_description():
    return launch_description(ARGUMENTS, actions)
