"""A simulated robot as a controller meets it: commands in, readings out. It needs no ROS."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.hardware import PROFILES, Command
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, link_frame
from robot_dynamics.simulation.hardware.command_link import CommandLink
from robot_dynamics.simulation.hardware.drives import Drives
from robot_dynamics.simulation.hardware.imperfections import Imperfections, as_built
from robot_dynamics.simulation.hardware.motors import Hardware, Motors
from robot_dynamics.simulation.hardware.sensors import Reading, Sensors
from robot_dynamics.simulation.physics.constraints import Constraints
from robot_dynamics.simulation.physics.mechanics import Mechanics
from robot_dynamics.simulation.physics.start_pose import StartPose, start_pose
from robot_dynamics.simulation.scene import Scene
from robot_dynamics.simulation.scene_file import SceneSource, scene_of
from robot_dynamics.simulation.vectors import finite_vector


class Plant:
    """Run it as `plant.command(law(plant.read())); plant.step()`.

    A reading at time t is of the state at t. With no delay, the command that answers it is held
    from t to t + dt. `joints` are the commanded joints, in command order; the others stay braked,
    unless the scene calls them passive. With `brakes`, all are braked until the first command.
    """

    def __init__(
        self,
        model: Model,
        q0: StartPose = None,
        v0: ArrayLike | None = None,
        *,
        joints: Sequence[str] | None = None,
        dt: float = 1e-3,
        imperfections: Imperfections | None = None,
        seed: int = 0,
        scene: SceneSource = None,
        hardware: Hardware | str | None = None,
        brakes: bool = True,
    ) -> None:
        if not 0 < dt < math.inf:
            raise InputError(f"the time step must be above 0, not {dt}")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"the seed must be a whole number, 0 or more, not {seed!r}")
        if not isinstance(imperfections, Imperfections | None):
            raise InputError(f"give Imperfections, such as realistic(model), not {imperfections!r}")
        self.model, self.dt = model, float(dt)
        self.scene = scene_of(model, scene)
        self.joints = _commanded(model, self.scene, joints)
        self._flaws, self._seed, self._brakes = imperfections or Imperfections(), seed, brakes
        self._hardware = (
            hardware if isinstance(hardware, Hardware) else Hardware(hardware or "effort")
        )
        self._nominal = Dynamics(model, tunable=True)
        constraints = Constraints(model, self.scene)
        self._q0 = start_pose(model, q0, self.scene, constraints)
        self._v0 = np.zeros(model.nv) if v0 is None else finite_vector(v0, model.nv, "v0")
        self._mechanics = Mechanics(self._nominal, constraints, self.dt)
        self._steps = 0
        self.reset()

    @property
    def time(self) -> float:
        """The simulated time in s. It runs on through a reset."""
        return self._steps * self.dt

    @property
    def q(self) -> Array:
        """The true configuration."""
        return self._mechanics.q.copy()

    @property
    def v(self) -> Array:
        """The true velocity."""
        return self._mechanics.v.copy()

    @property
    def true_model(self) -> Model:
        """The robot as it really is, with its errors and its payload."""
        return self._mechanics.dynamics.model

    @property
    def contact_forces(self) -> Array:
        """The force on each of the scene's spheres over the last step, in N and world axes."""
        shape = (len(self.scene.spheres), len(self.scene.planes), 3)
        return np.asarray(self._mechanics.contact_forces.reshape(shape).sum(axis=1))

    def reset(self) -> None:
        """Go back to the start: the pose, the brakes, the payload and the random numbers."""
        streams = np.random.SeedSequence(self._seed).spawn(4)
        masses, gains, messages, noise = map(np.random.default_rng, streams)
        model, flaws = self.model, self._flaws
        self._mechanics.dynamics = self._nominal.with_model(as_built(flaws, model, masses))
        self._mechanics.place(self._q0, self._v0)
        own = [model.joint_names.index(name) for name in self.joints]
        motors = Motors(model, own, self._hardware, flaws, self.dt, gains)
        self._drives = Drives(
            self._mechanics, motors, own, self.scene, self._hardware, self._brakes
        )
        self._link = CommandLink(flaws, self.dt, messages)
        self._sensors = Sensors(model, flaws, noise)
        self._pushes: dict[str, Array] = {}
        self._tell_firmware(model)

    def read(self) -> Reading:
        """Return what the sensors say now."""
        state = self._mechanics
        position, velocity = state.q[state.q_indices], state.v[state.v_indices]
        return self._sensors.measure(self.time, position, velocity, self._drives.efforts())

    def command(
        self,
        effort: ArrayLike,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
    ) -> None:
        """Send a command for `joints`, which is held until the next one arrives."""
        n = len(self.joints)
        command = Command(
            finite_vector(effort, n, "effort"),
            None if position is None else finite_vector(position, n, "position"),
            None if velocity is None else finite_vector(velocity, n, "velocity"),
        )
        self._link.send(command, self._steps)

    def step(self) -> None:
        """Advance by `dt`."""
        mechanics = self._mechanics
        gravity = self._firmware.gravity_torque(mechanics.q) if self._firmware else None
        tau = self._drives.step(self._link.receive(self._steps), gravity)
        for frame, wrench in self._pushes.items():
            tau += wrench @ self._nominal.frame_jacobian(mechanics.q, frame)
        mechanics.step(tau)
        self._steps += 1

    def push(self, frame: str, wrench: ArrayLike | None) -> None:
        """Push on a link's origin with a force and a torque in world axes, until told None."""
        link_frame(self.model, frame)
        pushes = {name: push for name, push in self._pushes.items() if name != frame}
        if wrench is not None and (push := finite_vector(wrench, 6, "the wrench")).any():
            pushes[frame] = push
            self._nominal.frame_jacobian(self._q0, frame)  # compiles here, and not in a step
        self._pushes = pushes

    def set_payload(self, inertia: Inertia | float, frame: str) -> None:
        """Change the load that the robot really carries. No controller is told."""
        self._mechanics.dynamics = self._nominal.with_model(
            self.true_model.with_payload(inertia, frame)
        )
        self._mechanics.changed()
        self._tell_firmware(self.model.with_payload(inertia, frame))

    def servo(
        self,
        joint: str,
        position: float,
        max_effort: float | None = None,
        speed: float | None = None,
    ) -> None:
        """Drive a joint that is not commanded, such as a gripper's, to a position and hold it.

        The effort and the speed are at most the joint's limits.
        """
        if _commanded(self.model, self.scene, [joint])[0] in self.joints:
            raise InputError(f"joint '{joint}' takes commands, so it has no servo of its own")
        bounds = [math.inf if x is None else x for x in (max_effort, speed)]
        if not (math.isfinite(position) and bounds[0] > 0 and bounds[1] > 0):
            raise InputError("a servo takes a finite position, and an effort and a speed above 0")
        self._drives.servo(self.model.joint_names.index(joint), position, *bounds)

    def _tell_firmware(self, model: Model) -> None:
        self._firmware: Dynamics | None = None
        if PROFILES[self._hardware.profile].adds_gravity:
            known = model if self._hardware.firmware_knows_payload else replace(model, payload=None)
            self._firmware = self._nominal.with_model(known)
            self._firmware.gravity_torque(self._q0)


def _commanded(model: Model, scene: Scene, joints: Sequence[str] | None) -> list[str]:
    actuated = scene.actuated(model)
    chosen = actuated if joints is None else [joints] if isinstance(joints, str) else list(joints)
    for index, name in enumerate(chosen):
        model.v_index(name)
        if name not in actuated:
            raise InputError(f"joint '{name}' has no motor. These have: {', '.join(actuated)}")
        if name in chosen[:index]:
            raise InputError(f"joint '{name}' is listed twice")
    return chosen
