"""The controller against the plant, with no ROS and no waiting."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.control.setup import Setup
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import Payload
from robot_dynamics.simulation.experiments.verdict import goal_abort
from robot_dynamics.simulation.hardware.faults import Fault
from robot_dynamics.simulation.hardware.imperfections import Imperfections, varied
from robot_dynamics.simulation.hardware.motors import Hardware
from robot_dynamics.simulation.plant import Plant
from robot_dynamics.simulation.scene import Scene
from robot_dynamics.trajectory.cycles.cycle import with_own_payload

# How long the arm holds still before the move, and the least and the most after it, in s.
HOLD, _SETTLING = 0.2, (0.5, 10.0)
_MAX_STEPS = 10_000_000
_STEPS_PER_REPORT = 100


@dataclass(frozen=True, eq=False)
class Run:
    """What happened, with a row for each step."""

    time: Array
    q: Array
    """The true configuration."""
    reference: Array
    """Where the commanded joints should have been."""
    measured: Array
    """Of shape (steps, 3, joints): the sensors' positions, velocities and efforts."""
    error: Array
    """The reference less the true position."""
    fault: str
    """Why the controller or the plant gave up; empty if neither did."""
    fault_time: float | None
    abort: str
    """Why a goal would have aborted; empty if it had succeeded."""
    contact_forces: Array
    """Of shape (steps, spheres, 3), in N and world axes."""
    payloads: dict[int, tuple[Payload, ...]]
    """What the plant really carried, from each of these steps on."""


@dataclass(frozen=True, eq=False)
class Experiment:
    """A robot that starts at the first point of `move`, follows it, and settles."""

    model: Model
    move: Waypoints
    settings: Settings = field(default_factory=Settings)
    imperfections: Imperfections = field(default_factory=Imperfections)
    scene: Scene = field(default_factory=Scene)
    built: Model | None = None
    """What the imperfections are added to, if that is not the controller's `model`."""
    faults: tuple[Fault, ...] = ()
    """Those to inject, with times from the start of the run."""
    payloads: tuple[tuple[float, Payload | None], ...] = ()
    """A duty cycle's, with times from the start of the move. The controller is told of each."""

    def __post_init__(self) -> None:
        self.scene.require_tree(self.model)
        if self.steps > _MAX_STEPS:
            raise InputError(
                f"the move lasts {self.move.times[-1]:g} s, which is {self.steps:,} steps at "
                f"{self.settings.rate:g} Hz, and a run keeps at most {_MAX_STEPS:,}. Check that "
                "its times are in seconds, or simulate a part of it"
            )

    @property
    def joints(self) -> list[str]:
        """The commanded joints."""
        return list(self.settings.joints or self.scene.actuated(self.model))

    @property
    def steps(self) -> int:
        """The length of a run."""
        after = float(np.clip(self.settings.goal_time_tolerance, *_SETTLING))
        return round((HOLD + float(self.move.times[-1]) + after) * self.settings.rate)

    def payload_changes(self) -> dict[int, tuple[Model, Payload]]:
        """Return, by step, the controller's new model and all that the plant then carries."""
        changes, frames = {}, [pick.frame for _, pick in self.payloads if pick]
        for time, given in self.payloads:
            pick = given or Payload(frames[0], Inertia())
            told = replace(self.model, payload=with_own_payload(self.model, pick))
            step = round(HOLD * self.settings.rate) + round(time * self.settings.rate)
            changes[step] = told, with_own_payload(self.built or self.model, pick)
        return changes

    def trial(self, seed: int) -> Experiment:
        """Return this with the amount of each imperfection drawn at random."""
        return replace(self, imperfections=varied(self.imperfections, seed))

    def check(self) -> None:
        """Raise now whatever would keep a run from starting."""
        self.payload_changes()
        plant, controller = self._start(0)
        controller.step(0.0, plant.q, plant.v)
        controller.plan(self.move, may_end_moving=True)

    def run(self, seed: int = 0, advance: Callable[[int], None] = lambda _: None) -> Run:
        """Run it once. `advance` is told of steps as they are taken."""
        plant, controller = self._start(seed)
        steps, begin, stopped = self.steps, round(HOLD * self.settings.rate), ""
        nq, touches = self.model.nq, bool(self.scene.spheres)
        # Bytes take small arrays several times faster than the rows of a table do.
        rows, runner = bytearray(), controller.runner
        aim, mechanics = runner.place("seen.reference.q"), plant._mechanics
        is_rigid = len(mechanics.q) == nq
        changes, carried, fault_time = self.payload_changes(), plant.payloads, None
        payloads, may_change = {0: carried}, bool(changes or self.faults)
        for step in range(steps):
            stamp, position, velocity, effort = plant.read()
            is_stalled = stamp != step * plant.dt
            command = None if is_stalled else controller.step(stamp, position, velocity)
            rows += (mechanics.q if is_rigid else plant.q).tobytes() + position.tobytes()
            rows += velocity.tobytes() + effort.tobytes() + runner.flat[aim].tobytes()
            if touches:
                rows += plant.contact_forces.tobytes()
            if may_change and plant.payloads is not carried:
                payloads[step] = carried = plant.payloads
            if controller.status.cause and fault_time is None:
                fault_time = plant.time
            if command:
                plant._send(command)
            try:
                if step == begin and not controller.cause:
                    controller.follow(controller.plan(self.move, may_end_moving=True))
                plant.step()
                if step + 1 in changes:
                    told, load = changes[step + 1]
                    plant.set_payload(load.inertia, load.frame)
                    # The weight comes at once here, with no table to bear it during a blend.
                    controller.adopt(controller.setup.changed(model=told), blend=False)
            except RobotDynamicsError as error:
                steps, stopped = step + 1, str(error)
                break
            if step % _STEPS_PER_REPORT == 0:
                advance(_STEPS_PER_REPORT)
        table = np.frombuffer(rows).reshape(steps, -1)
        q, measured, reference, forces = np.hsplit(table, np.cumsum([nq, 3 * nq, len(self.joints)]))
        measured, forces = measured.reshape(steps, 3, nq), forces.reshape(steps, -1, 3)
        own = [self.model.q_index(name) for name in self.joints]
        time, fault = np.arange(steps) / self.settings.rate, controller.cause or stopped
        if fault and fault_time is None:
            fault_time = float(time[-1])
        abort = fault or goal_abort(
            self.settings,
            [self.model.joint(name) for name in self.joints],
            time - HOLD - float(self.move.times[-1]),
            reference - measured[:, 0, own],
            measured[:, 1, own],
        )
        errors = reference - q[:, own]
        return Run(time, q, reference, measured, errors, fault, fault_time, abort, forces, payloads)

    def plant(self, seed: int, hardware: Hardware) -> Plant:
        """Return the plant at the start of the move, with its faults to come."""
        plant = Plant(
            self.built or self.model,
            dict(zip(self.move.names, self.move.positions[0], strict=True)),
            joints=self.joints,
            dt=1 / self.settings.rate,
            imperfections=self.imperfections,
            seed=seed,
            scene=self.scene,
            hardware=hardware,
        )
        for fault in self.faults:
            plant.inject(*fault)
        return plant

    def _start(self, seed: int) -> tuple[Plant, ControlLoop]:
        s = self.settings
        settings = replace(s, joints=tuple(self.joints), autostart=True)
        setup = _setup(self.model, settings, threading.get_ident())
        controller = ControlLoop(setup.robot.model, settings, setup)
        driver = Hardware(s.hardware, s.effort_scale, s.torque_rate_limit, s.firmware_knows_payload)
        return self.plant(seed, driver), controller


@lru_cache(maxsize=4)
def _setup(model: Model, settings: Settings, thread: int) -> Setup:
    """Trials share one, but threads must not, as Pinocchio works in memory of its own."""
    return ControlLoop(model, settings).setup
