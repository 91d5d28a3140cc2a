"""The controller for a real arm. It commands nothing until its ~/start service is called."""

from robot_dynamics.nodes.bringup import wiring
from robot_dynamics.nodes.bringup.launching import (
    SHARED_ARGUMENTS,
    fail_launch,
    launch_description,
    our_node,
)

ARGUMENTS = {
    "robot": "A URDF, xacro or MJCF file. By default the robot_description topic.",
    "mode": "The control mode. By default pd_feedforward, which forgives a poor model.",
    **SHARED_ARGUMENTS,
    "rate": "How often joint states arrive, in Hz.",
    "effort_limits": "One for each joint, as a,b,c. Required where the description has none.",
    "fallback_controller": "The position controller that holds the arm when this one does not.",
    "accept_falling_arm": "true waives fallback_controller. THE ARM CAN THEN FALL.",
    "plugin": "The controller from `codegen --ros2-control` that runs the tick in real time.",
    "joint_states": "The topic of the robot's joint states.",
    "commands": "The topic for commands, in place of the forward controller's.",
}
REFUSED_TO_START = 2


def on_controller_exit(event, context):
    # After any other end, the watchdog must stay to give the arm to the fallback.
    if event.returncode == REFUSED_TO_START:
        fail_launch(event, context)


OPTIONS = {
    wiring.CONTROLLER: {"on_exit": on_controller_exit},
    wiring.WATCHDOG: {"respawn": True, "respawn_delay": 1.0},
}


def actions(arguments):
    return [
        our_node(name, wired, arguments["namespace"], **OPTIONS.get(name, {}))
        for name, wired in wiring.real(arguments).items()
    ]


def generate_launch_description():
    return launch_description(ARGUMENTS, actions)
