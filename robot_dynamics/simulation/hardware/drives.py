"""What works each joint: its motor, its brake, the motor's own PD loop, or a gripper's servo."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.simulation.hardware.command_link import Command
from robot_dynamics.simulation.hardware.motors import Hardware, Motors
from robot_dynamics.simulation.physics.mechanics import Mechanics

# A motor's own PD loop is critically damped at this frequency by default, in rad/s.
_MOTOR_BANDWIDTH = 30.0
# A gripper's servo is a speed loop so stiff that only its effort limit counts, and it closes on
# its target with this time constant, in s.
_SERVO_GAIN = 1e6
_SERVO_TIME = 0.02


class Drives:
    """Holds the command, and writes the brakes and the servos into the mechanics' settings.

    `effort` is the command that acts. Until the first arrives, with brakes, it `is_waiting`.
    """

    def __init__(
        self,
        mechanics: Mechanics,
        motors: Motors,
        commanded: Sequence[str],
        braked: Sequence[str],
        hardware: Hardware,
        brakes: bool,
    ) -> None:
        self._mechanics, self._motors, self._model = mechanics, motors, mechanics.dynamics.model
        names, n = self._model.joint_names, len(commanded)
        self._own = np.array([names.index(name) for name in commanded], dtype=np.intp)
        self.effort, self.is_waiting = np.zeros(n), brakes
        self.targets: dict[int, tuple[float, float]] = {}

        self._gains: tuple[Array, Array] | None = None
        if PROFILES[hardware.profile].motor_pd:
            inertia = np.diag(mechanics.dynamics.mass_matrix(mechanics.q))[list(motors.rows)]
            self._gains = (
                hardware.per_joint("motor_kp", n, inertia * _MOTOR_BANDWIDTH**2),
                hardware.per_joint("motor_kd", n, inertia * 2 * _MOTOR_BANDWIDTH),
            )

        settings = mechanics.settings
        settings.least_effort[self._own] = -motors.limits
        settings.most_effort[self._own] = motors.limits
        self._braked = np.array([name in braked for name in names], bool)
        self._braked[self._own] = brakes
        self._set_brakes()

    def take(self, command: Command, gravity: Array) -> None:
        """Act on a command that has arrived. `gravity` is what the firmware adds."""
        self.effort, position, velocity = command
        if self._gains:
            settings, (kp, kd) = self._mechanics.settings, self._gains
            # With no target to go to, the motor's loop only damps.
            settings.kp[self._own] = 0 if position is None else kp
            settings.kd[self._own] = kd
            settings.position[self._own] = 0 if position is None else position
            settings.velocity[self._own] = 0 if velocity is None else velocity
        if self.is_waiting:
            self.is_waiting = self._braked[self._own] = False
            self._motors.preload(self.effort, gravity)
            self._set_brakes()

    def steer_servos(self) -> None:
        """Give each of `targets` its speed for the next step."""
        mechanics = self._mechanics
        for joint, (target, speed) in self.targets.items():
            away = target - mechanics.q[mechanics.q_indices[joint]]
            mechanics.settings.velocity[joint] = min(max(away / _SERVO_TIME, -speed), speed)

    def servo(self, name: str, position: float, effort: float, speed: float) -> None:
        """Hand a joint from its brake to its servo, and give that a target."""
        joint, limits = self._model.joint_names.index(name), self._model.joint(name)
        settings = self._mechanics.settings
        effort, speed = min(effort, limits.effort_limit), min(speed, limits.velocity_limit)
        self.targets[joint] = (position, speed if speed < math.inf else 1.0)
        settings.kd[joint] = _SERVO_GAIN
        settings.least_effort[joint], settings.most_effort[joint] = -effort, effort
        self._braked[joint] = False
        self._set_brakes()

    def _set_brakes(self) -> None:
        mechanics = self._mechanics
        here = mechanics.q[mechanics.q_indices]
        mechanics.settings.lower[:] = np.where(self._braked, here, self._model.lower_limits)
        mechanics.settings.upper[:] = np.where(self._braked, here, self._model.upper_limits)
        self.brakes = self._braked.astype(float)
        mechanics.has_servos = bool(self._gains or self.targets)
        mechanics.changed()
