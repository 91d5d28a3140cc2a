"""What works each joint: its motor, its brake, the motor's own PD loop, or a gripper's servo."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.hardware import PROFILES, Command
from robot_dynamics.simulation.hardware.motors import Hardware, Motors
from robot_dynamics.simulation.physics.mechanics import Mechanics
from robot_dynamics.simulation.scene import Scene

# A motor's own PD loop is critically damped at this frequency by default, in rad/s.
_MOTOR_BANDWIDTH = 30.0
# A gripper's servo is a speed loop so stiff that only its effort limit counts, and it closes on
# its target with this time constant, in s.
_SERVO_GAIN = 1e6
_SERVO_TIME = 0.02


class Drives:
    """Writes the mechanics' joint settings, and gives the effort to hold over each step."""

    def __init__(
        self,
        mechanics: Mechanics,
        motors: Motors,
        commanded: Sequence[int],
        scene: Scene,
        hardware: Hardware,
        brakes: bool,
    ) -> None:
        self._mechanics, self._motors, self._model = mechanics, motors, mechanics.dynamics.model
        self._own = np.array(commanded, dtype=np.intp)
        self._rows, n = mechanics.v_indices[self._own], len(commanded)
        self._zeros = self._motor_efforts = np.zeros(n)
        self._command = Command(self._zeros)
        self._is_waiting = brakes
        self._targets: dict[int, tuple[float, float]] = {}
        self._units = np.ones(len(mechanics.v_indices))
        self._units[self._own] = motors.scale

        self._gains: tuple[Array, Array] | None = None
        if PROFILES[hardware.profile].motor_pd:
            inertia = np.diag(mechanics.dynamics.mass_matrix(mechanics.q))[self._rows]
            self._gains = (
                hardware.per_joint("motor_kp", n, inertia * _MOTOR_BANDWIDTH**2),
                hardware.per_joint("motor_kd", n, inertia * 2 * _MOTOR_BANDWIDTH),
            )

        settings = mechanics.settings
        for column in settings:
            column[:] = 0
        settings.damping[:], settings.friction[:] = self._model.damping, self._model.friction
        self._braked = np.array([j not in scene.passive for j in self._model.joint_names], bool)
        self._braked[self._own] = brakes
        self._set_brakes()

    def step(self, arrived: Command | None, gravity: Array | None) -> Array:
        """Return the generalised force for the next step. `gravity` is what the firmware adds."""
        added = self._zeros if gravity is None else gravity[self._rows]
        if arrived is not None:
            self._take(arrived, added)
        settings, tau = self._mechanics.settings, np.zeros(self._model.nv)
        if not self._is_waiting:
            tau[self._rows] = self._motor_efforts = self._motors.step(self._command.effort, added)
        if self._gains:
            settings.least_effort[self._own] = -self._motors.limits - self._motor_efforts
            settings.most_effort[self._own] = self._motors.limits - self._motor_efforts
        for joint, (target, speed) in self._targets.items():
            away = target - self._mechanics.q[self._mechanics.q_indices[joint]]
            settings.velocity[joint] = min(max(away / _SERVO_TIME, -speed), speed)
        return tau

    def efforts(self) -> Array:
        """Return what each motor or brake gave over the last step, in the driver's units."""
        efforts = self._mechanics.servo_efforts
        if self._has_brakes_on:
            efforts[self._braked] = self._mechanics.joint_efforts[self._braked]
        efforts[self._own] += self._motor_efforts
        return efforts / self._units

    def servo(self, joint: int, position: float, effort: float, speed: float) -> None:
        """Hand a joint from its brake to its servo, and give that a target."""
        limits = self._model.joint(self._model.joint_names[joint])
        settings = self._mechanics.settings
        effort, speed = min(effort, limits.effort_limit), min(speed, limits.velocity_limit)
        self._targets[joint] = (position, speed if speed < math.inf else 1.0)
        settings.kd[joint] = _SERVO_GAIN
        settings.least_effort[joint], settings.most_effort[joint] = -effort, effort
        self._braked[joint] = False
        self._set_brakes()

    def _take(self, command: Command, gravity: Array) -> None:
        self._command = command
        if self._gains:
            settings, (kp, kd) = self._mechanics.settings, self._gains
            # With no target to go to, the motor's loop only damps.
            settings.kp[self._own] = 0 if command.position is None else kp
            settings.kd[self._own] = kd
            settings.position[self._own] = 0 if command.position is None else command.position
            settings.velocity[self._own] = 0 if command.velocity is None else command.velocity
        if self._is_waiting:
            self._is_waiting = self._braked[self._own] = False
            self._motors.preload(command.effort, gravity)
            self._set_brakes()

    def _set_brakes(self) -> None:
        mechanics = self._mechanics
        here = mechanics.q[mechanics.q_indices]
        mechanics.settings.lower[:] = np.where(self._braked, here, self._model.lower_limits)
        mechanics.settings.upper[:] = np.where(self._braked, here, self._model.upper_limits)
        self._has_brakes_on = bool(self._braked.any())
        mechanics.has_servos = bool(self._gains or self._targets)
        mechanics.changed()
