"""The parameters of `dynamics_watchdog`, of which the controller shares those of the hand-over."""

from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.parameters import Parameter

HAND_OVER_PARAMETERS = (
    Parameter(
        "command_type",
        str,
        "array",
        "`array` sends Float64MultiArray in the order of `joints`; `joint_state` sends JointState.",
        choices=("array", "joint_state"),
    ),
    Parameter(
        "forward_controller",
        str,
        "effort_controller",
        "The ros2_control controller that passes efforts on. Commands go to its `commands` topic.",
    ),
    Parameter(
        "fallback_controller",
        str,
        "",
        "The ros2_control position controller that holds the arm before a start, and after a "
        "stop, a fault or the controller's death.",
    ),
    Parameter("controller_manager", str, "controller_manager", "The controller manager's node."),
)

PARAMETERS = (
    Parameter("controller", str, "dynamics_controller", "The node to watch."),
    Parameter(
        "timeout",
        float,
        0.3,
        "How long the controller's heartbeat may fail before the fallback takes the arm.",
        unit="s",
        low=0.05,
    ),
    Parameter("hardware", str, "effort", "As the controller's.", choices=tuple(PROFILES)),
    *HAND_OVER_PARAMETERS,
)
