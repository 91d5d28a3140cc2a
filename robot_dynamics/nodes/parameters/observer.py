"""The parameters of `dynamics_observer`."""

from robot_dynamics.control.core.parameters import PER_JOINT, ROBOT_PARAMETERS, Parameter

PARAMETERS = (
    *ROBOT_PARAMETERS,
    Parameter(
        "tool_frame",
        str,
        "",
        "The link of `~/external_wrench` and of a weighed payload. When empty, the arm's end.",
    ),
    Parameter(
        "bandwidth",
        float,
        50.0,
        "How fast the estimates of acceleration and external torque follow. Lower is smoother.",
        unit="rad/s",
        positive=True,
        high=10_000,
        live=True,
    ),
    Parameter(
        "effort_scale",
        PER_JOINT,
        1.0,
        "As the controller's, for a driver that takes and reports the same unit.",
        unit="N m",
    ),
    Parameter(
        "reported_effort_scale",
        PER_JOINT,
        None,
        "The effort that one reported unit stands for, such as one ampere. By default "
        "`effort_scale`.",
        unit="N m",
    ),
    Parameter(
        "publish_rate",
        float,
        0.0,
        "The most messages a second on each topic; 0 for one with every state.",
        unit="Hz",
        low=0,
        live=True,
    ),
)
