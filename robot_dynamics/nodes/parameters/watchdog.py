"""The parameters of `dynamics_watchdog`, of which the controller shares those of the hand-over."""

from robot_dynamics.control.core.configuration import HAND_OVER_PARAMETERS
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.parameters import Parameter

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
