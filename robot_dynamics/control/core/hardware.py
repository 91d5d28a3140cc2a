"""Hardware profiles: what a driver does with a command, and so what it must be sent."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from robot_dynamics.arrays import Array


class Command(NamedTuple):
    """What goes to the driver, in the order of the commanded joints."""

    effort: Array
    position: Array | None = None
    velocity: Array | None = None


@dataclass(frozen=True)
class Profile:
    """One kind of driver."""

    adds_gravity: bool = False
    """The firmware adds the robot's gravity torque to what it is sent."""
    motor_pd: bool = False
    """The motors add a PD term of their own, on the position and velocity that they are sent."""
    named_commands: bool = False
    """Commands must be JointState messages."""
    rate_limit: float = math.inf
    """The default bound on the change of effort, in N m/s."""
    interfaces: tuple[str, ...] = ("effort",)
    """The fields of a command that ros2_control passes on."""


PROFILES = {
    "effort": Profile(),
    "firmware_gravity": Profile(adds_gravity=True, rate_limit=1000.0),
    "firmware_impedance": Profile(
        adds_gravity=True, motor_pd=True, interfaces=("position", "effort")
    ),
    "motor_pd": Profile(motor_pd=True, interfaces=("position", "velocity", "effort")),
    "topic_based": Profile(named_commands=True),
}
