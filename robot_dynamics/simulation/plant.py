"""A simulated robot as a controller meets it: commands in, readings out. It needs no ROS."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, link_frame, require_model
from robot_dynamics.model.parts import Payload
from robot_dynamics.simulation.compiled_step import compiled_step
from robot_dynamics.simulation.hardware.command_link import Command, CommandLink
from robot_dynamics.simulation.hardware.drives import Drives
from robot_dynamics.simulation.hardware.faults import Fault, Faults
from robot_dynamics.simulation.hardware.gears import Gears
from robot_dynamics.simulation.hardware.imperfections import Imperfections, as_built, hidden_payload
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
        if not isinstance(imperfections, Imperfections | None):
            raise InputError(f"give Imperfections, such as realistic(model), not {imperfections!r}")
        require_model(model, "Plant")
        self.model, self.dt = model, float(dt)
        self.scene = scene_of(model, scene)
        self.joints = _commanded(model, self.scene, joints)
        self._imperfections, self._seed, self._brakes = (
            imperfections or Imperfections(),
            seed,
            brakes,
        )
        self._hardware = (
            hardware if isinstance(hardware, Hardware) else Hardware(hardware or "effort")
        )
        self._nominal = _tunable(model)
        self._gears = Gears(model, self.scene.actuated(model), self._imperfections)
        self._geared = _tunable(self._gears.geared)
        self._constraints = constraints = Constraints(model, self.scene)
        if self._gears.geared is not model:
            constraints = Constraints(self._gears.geared, self.scene)
        self._q0 = start_pose(model, q0, self.scene, self._constraints)
        self._v0 = np.zeros(model.nv) if v0 is None else finite_vector(v0, model.nv, "v0")
        self._mechanics = Mechanics(self._geared, constraints, self.dt)
        self._zeros, self._h = np.zeros(self._gears.geared.nv), np.array([self.dt])
        self._steps = 0
        self.reset(_checked_seed(seed))

    @property
    def time(self) -> float:
        """The simulated time in s. It runs on through a reset."""
        return self._steps * self.dt

    @property
    def q(self) -> Array:
        """The true configuration, of the links and not the motors where gears flex."""
        return self._gears.link_side(self._mechanics.q)

    @property
    def v(self) -> Array:
        """The true velocity."""
        return self._gears.link_side(self._mechanics.v, is_velocity=True)

    @property
    def true_model(self) -> Model:
        """The robot as it really is, with its errors and its payload."""
        return self._mechanics.dynamics.model if self._gears.geared is self.model else self._true

    @property
    def contact_forces(self) -> Array:
        """The force on each of the scene's spheres over the last step, in N and world axes."""
        shape = (len(self.scene.spheres), len(self.scene.planes), 3)
        return np.asarray(self._mechanics.contact_forces.reshape(shape).sum(axis=1))

    @property
    def payloads(self) -> tuple[Payload, ...]:
        """What it really carries: its `payload`, and the mass that the imperfections add."""
        return self._payloads

    def reset(self, seed: int | None = None, q0: StartPose = None) -> None:
        """Go back to the start: the pose, the brakes, the payload and the random numbers.

        Injected faults end. A `seed` or a `q0` replaces the plant's own, for later resets too.
        """
        seed = self._seed if seed is None else _checked_seed(seed)
        model, imperfections, mechanics = self.model, self._imperfections, self._mechanics
        start = self._q0 if q0 is None else start_pose(model, q0, self.scene, self._constraints)
        streams = np.random.SeedSequence(seed).spawn(4)
        masses, gains, messages, noise = map(np.random.default_rng, streams)
        self._hidden_load = hidden_payload(imperfections, model)
        self._use_true_model(as_built(imperfections, model, masses))
        self._gears.install(mechanics, start, self._v0)
        self._seed, self._q0 = seed, start
        motors = Motors(
            model, self.joints, self._gears.geared, self._hardware, imperfections, self.dt, gains
        )
        braked = self.scene.actuated(model)
        self._drives = Drives(mechanics, motors, self.joints, braked, self._hardware, self._brakes)
        self._link = CommandLink(imperfections, self.dt, messages)
        self._sensors = Sensors(
            model, self.joints, mechanics, motors, imperfections, self.dt, noise
        )
        self._motors, self._whole_step = motors, compiled_step(mechanics, motors, self._sensors)
        self._pushes: dict[str, Array] = {}
        self._faults: Faults | None = None
        self._set_firmware_model(model)

    def read(self) -> Reading:
        """Return what the sensors say now."""
        reading = self._sensors.measure(self._steps * self.dt, self._drives.brakes)
        return self._faults.misread(reading, self._steps) if self._faults else reading

    def command(
        self,
        effort: ArrayLike,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
    ) -> None:
        """Send a command for `joints`, which is held until the next one arrives."""
        n = len(self.joints)
        command = (
            finite_vector(effort, n, "effort"),
            None if position is None else finite_vector(position, n, "position"),
            None if velocity is None else finite_vector(velocity, n, "velocity"),
        )
        self._send(command)

    def _send(self, command: Command) -> None:
        """Send arrays that are finite and that nobody will change, as the controller's are."""
        if not self._faults:
            self._link.send(command, self._steps)
        elif not self._faults.is_stalled(self._steps):
            self._link.send(self._faults.miswired(command), self._steps)

    def step(self) -> None:
        """Advance by `dt`."""
        mechanics, drives, gravity = self._mechanics, self._drives, self._zeros
        if self._firmware:
            known = self._firmware.gravity_torque(self._gears.motor_side(mechanics.q))
            gravity = self._gears.untwisted(known, is_velocity=True)
        if arrived := self._link.receive(self._steps):
            drives.take(arrived, gravity)
        if drives.targets:
            drives.steer_servos()
        pushes = self._zeros
        for frame, wrench in self._pushes.items():
            pushes = pushes + wrench @ self._geared.frame_jacobian(mechanics.q, frame)
        self._advance(drives.effort, self._zeros if drives.is_waiting else gravity, pushes)
        self._steps += 1
        if self._faults:
            self._begin_faults(self._faults)

    def _advance(self, command: Array, gravity: Array, pushes: Array) -> None:
        mechanics, motors, sensors = self._mechanics, self._motors, self._sensors
        if self._whole_step:
            margin, q, v, impulses, servos, efforts, motor_state, sensor_state = self._whole_step(
                mechanics.q,
                mechanics.v,
                mechanics.impulses,
                gravity,
                pushes,
                command,
                motors.state,
                sensors.state,
                motors.constants,
                sensors.constants,
                mechanics.table,
                mechanics.parameters,
                self._h,
            )
            if margin > 0:
                mechanics.take(q, v, impulses, servos)
                motors.efforts, motors.state, sensors.state = efforts, motor_state, sensor_state
                return
        motors.step(command, gravity)
        mechanics.step(motors.efforts, motors.efforts + pushes)
        sensors.step()

    def inject(
        self,
        kind: str,
        joints: str | Sequence[str] = (),
        value: float | None = None,
        after: float = 0.0,
    ) -> None:
        """Break something, `after` seconds from now and until a reset. No `joints` means all.

        frozen_position   The driver repeats the joints' positions, with fresh stamps.
        frozen_state      It repeats their velocities and efforts too.
        scaled_velocity   Their velocities come times `value`: -1 by default; 57.3 is degrees.
        reversed_motor    They get the negative of their efforts.
        swapped_commands  Two joints get each other's commands.
        dropped_payload   The robot loses all that it carries.
        stall             For `value` seconds, 0.04 by default, `read` repeats one reading with its
                          old time, and commands are lost.
        """
        if kind == "dropped_payload" and not self._payloads:
            raise InputError("the robot has no payload to drop: give it one first")
        faults = self._faults or Faults(self.model, self.joints, self.dt)
        faults.add(Fault(kind, joints, value, after), self._steps)
        self._faults = faults
        self._begin_faults(faults)

    def _begin_faults(self, faults: Faults) -> None:
        while faults.waiting and faults.waiting[0][0] <= self._steps:
            reading = self._sensors.measure(self.time, self._drives.brakes)
            if faults.begin(self._steps, reading) == "dropped_payload":
                masses = np.random.default_rng(np.random.SeedSequence(self._seed).spawn(1)[0])
                empty, self._hidden_load = replace(self.model, payload=None), None
                self._use_true_model(
                    as_built(replace(self._imperfections, payload=0.0), empty, masses)
                )

    def push(self, frame: str, wrench: ArrayLike | None) -> None:
        """Push on a link's origin with a force and a torque in world axes, until told None."""
        link_frame(self.model, frame)
        pushes = {name: push for name, push in self._pushes.items() if name != frame}
        if wrench is not None and (push := finite_vector(wrench, 6, "the wrench")).any():
            pushes[frame] = push
            # This compiles here, and not in a step.
            self._geared.frame_jacobian(self._mechanics.q, frame)
        self._pushes = pushes

    def set_payload(self, inertia: Inertia | float, frame: str) -> None:
        """Change the load that the robot really carries. No controller is told."""
        self._use_true_model(self._true.with_payload(inertia, frame))
        self._set_firmware_model(self.model.with_payload(inertia, frame))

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
        self._drives.servo(joint, position, *bounds)

    def _use_true_model(self, true: Model) -> None:
        self._true = true
        self._payloads = tuple(p for p in (true.payload, self._hidden_load) if p and p.inertia.mass)
        self._mechanics.use(self._geared.with_model(self._gears.fitted_to(true)))

    def _set_firmware_model(self, model: Model) -> None:
        self._firmware: Dynamics | None = None
        if PROFILES[self._hardware.profile].adds_gravity:
            known = model if self._hardware.firmware_knows_payload else replace(model, payload=None)
            self._firmware = self._nominal.with_model(known)
            self._firmware.gravity_torque(self._q0)


@lru_cache(maxsize=16)
def _tunable(model: Model) -> Dynamics:
    """Loading a robot's kernels takes as long as a short run, so its plants share them."""
    return Dynamics(model, tunable=True)


def _checked_seed(seed: int) -> int:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"the seed must be a whole number, 0 or more, not {seed!r}")
    return seed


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
