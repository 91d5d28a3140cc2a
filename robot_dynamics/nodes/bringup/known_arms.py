"""What the ROS 2 drivers of some arms need. It comes from their sources, not from trying them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Driver:
    """One arm's driver."""

    hardware: str | None = None
    """Its profile; None if that is unknown, or if it cannot take torques."""
    note: str = ""
    """What the user has to know or do."""
    rate: int = 1000
    cancels_friction: bool = False
    joint_states: str = "joint_states"
    hold_gains: tuple[tuple[float, float], ...] = ()
    """Each joint's stiffness and damping, where the fallback must command efforts."""


DRIVERS = {
    "franka": Driver(
        "firmware_gravity",
        "Its position commands start as zeros, so the fallback commands efforts",
        cancels_friction=True,
        joint_states="franka/joint_states",
        # Those of the trajectory controller in franka_fr3_moveit_config.
        hold_gains=(*[(600.0, 30.0)] * 4, (250.0, 10.0), (150.0, 10.0), (50.0, 5.0)),
    ),
    "ur": Driver(
        "firmware_gravity",
        "Torque commands need PolyScope 5.25.1 or 10.12.1, and are in N m. Reported efforts may "
        "be currents: scale them with 'reported_effort_scale', never with 'effort_scale'",
        rate=500,
        cancels_friction=True,
    ),
    "iiwa": Driver(
        "firmware_impedance",
        "Run FRI in torque mode at this rate. Its joint impedance gives the stiffness, for the "
        "fallback too, so do not set that to zero",
        rate=200,
    ),
    "openarm": Driver(
        "motor_pd",
        "Leave the driver's kp1 to kp7 and kd1 to kd7 on: with none, the fallback holds nothing",
    ),
    "kinova": Driver(note="its driver offers an effort interface, but never sends the command"),
    "so101": Driver(note="its Feetech driver commands positions only"),
}
