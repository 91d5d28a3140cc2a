"""A controller on a plant, with no ROS. Time passes only in `advance`."""

from __future__ import annotations

import math
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from robot_dynamics.arm.state import WINDOW
from robot_dynamics.arrays import Array
from robot_dynamics.control.controller import Controller, loop_of
from robot_dynamics.control.core.configuration import configure
from robot_dynamics.control.core.parameter_file import File
from robot_dynamics.control.core.settings import SETTINGS, Settings
from robot_dynamics.control.reference import requests
from robot_dynamics.control.reference.goal import Goal, Tolerances
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.control.samples import Sampler
from robot_dynamics.control.tuning.report import TuningReport
from robot_dynamics.errors import InputError, RobotDynamicsError, RobotDynamicsWarning, did_you_mean
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model
from robot_dynamics.nodes.parameters.simulator import untuned_robot
from robot_dynamics.simulation.hardware.imperfections import PRESETS, Imperfections
from robot_dynamics.simulation.hardware.motors import Hardware
from robot_dynamics.simulation.plant import Plant
from robot_dynamics.simulation.scene_file import SceneSource, scene_of
from robot_dynamics.trajectory.moves import require_fixed_base

_NAMING = ("robot", "robot_description", "xacro_args", "gravity")


class SimulatedLink:
    """It has the members of `ControllerLink`, and the `plant`."""

    name = ""

    def __init__(
        self,
        robot: Model | File | None,
        preset: str | Imperfections,
        params_file: File | Sequence[File] | None,
        q0: Any,
        scene: SceneSource,
        seed: int,
        parameters: dict[str, Any],
    ) -> None:
        if not isinstance(preset, Imperfections) and preset not in PRESETS:
            raise InputError(f"there is no preset '{preset}'. {did_you_mean(preset, PRESETS)}")
        model, s, given = configure(robot, params_file, parameters)
        require_fixed_base(model)
        scene, built = scene_of(model, scene), model
        scene.require_tree(model)
        if not given.get("joints"):
            s = replace(s, joints=tuple(scene.actuated(model)))
        if preset == "geared":
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", RobotDynamicsWarning)  # They have been given.
                built = configure(robot, None, {k: given[k] for k in _NAMING if k in given})[0]
            built = untuned_robot(built, given) if "payload" in given else built
        self._use(model, s)
        self.plant = Plant(
            built,
            self._by_name(q0),
            joints=s.joints,
            dt=1 / s.rate,
            imperfections=PRESETS[preset](built) if isinstance(preset, str) else preset,
            seed=seed,
            scene=scene,
            hardware=Hardware(
                s.hardware, s.effort_scale, s.torque_rate_limit, s.firmware_knows_payload
            ),
        )
        self.sinks: list[Callable[[Array], None]] = []
        self._chunk = math.ceil(WINDOW * s.rate)
        self._kept: deque[tuple[Array, Array]] = deque(maxlen=self._chunk + 1)
        self._begin()

    def close(self) -> None:
        """There is nothing to leave."""

    @property
    def model(self) -> Model:
        return self._loop.setup.robot.model

    @property
    def settings(self) -> Settings:
        return self._loop.settings

    @property
    def status(self) -> tuple[str, str, str]:
        return *self._loop.status, self.settings.mode_name

    @property
    def time(self) -> float:
        return self._steps * self.plant.dt

    def recent(self) -> Array:
        return self._sampler.rows(self._kept)

    def advance(self, until: float = math.inf) -> None:
        """Take a few steps, and none that begins at `until` or later."""
        plant, step, runner = self.plant, self._loop.step, self._loop.runner
        dt, kept = plant.dt, []
        try:
            for _ in range(math.ceil(min(self._chunk, (until - self.time) / dt))):
                plant.step()
                self._steps += 1
                time, q, v, effort = plant.read()
                if time == plant.time:  # or else the loop is stalled
                    if command := step(self._steps * dt, q, v):
                        plant._send(command)
                    kept.append((runner.flat, effort))
        finally:
            self._kept += kept
            if self.sinks and kept:
                rows = self._sampler.rows(kept)
                for sink in self.sinks:
                    sink(rows)

    def restart(self, seed: int | None, q0: Any) -> None:
        """Put the plant back, with an idle controller that has the present parameters."""
        self.plant.reset(seed, self._by_name(q0))
        self._use(self.model, self.settings)
        self._begin()

    def start(self) -> None:
        self.controller.start()
        self.advance(self.time + self.plant.dt / 2)

    def stop(self) -> None:
        self.hold()
        while self._loop.moving and not self._loop.unready:
            self.advance()
        for command in self.controller.stop():
            self.plant.command(*command)
            self.plant.step()
            self._steps += 1

    def reset(self) -> None:
        self.controller.reset()

    def hold(self) -> None:
        self._loop.cancel()

    def follow(self, waypoints: Waypoints, tolerances: Tolerances) -> Goal:
        self._loop.follow(self._loop.plan(waypoints), tolerances, goal := Goal())
        return goal

    def set_target(self, joints: Any, pose: Any, wrench: Any) -> None:
        self.controller.set_target(joints, pose, wrench)

    def set(self, **parameters: Any) -> None:
        self.controller.set(**parameters)

    def set_payload(self, inertia: Inertia | None, frame: str) -> None:
        self.controller.set_payload(inertia, frame)

    def tune(
        self, reach: Any, joints: list[str], show: Callable[[float, str], None]
    ) -> TuningReport:
        run = self.controller.tune(reach, joints)
        while not run.done:
            self.advance()
            show(run.progress, run.message)
        if not (run.succeeded and run.report):
            raise RobotDynamicsError(run.message)
        return run.report

    def _use(self, model: Model, settings: Settings) -> None:
        own = {p.name: getattr(settings, p.name) for p in SETTINGS}
        self.controller = Controller(model, joints=settings.joints, **own)
        self._loop = loop_of(self.controller)
        self._sampler = Sampler(self._loop)
        self.titles = self._sampler.titles

    def _begin(self) -> None:
        self._steps, reading = 0, self.plant.read()
        if command := self._loop.step(0.0, reading.position, reading.velocity):
            self.plant.command(*command)
        self._kept.clear()
        self._kept.append((self._loop.runner.flat, np.array(reading.effort)))

    def _by_name(self, q: Any) -> dict[str, float] | None:
        if q is None:
            return None
        names, values = requests.named_positions(self._loop.setup.robot.joints, q)
        return dict(zip(names, values.tolist(), strict=True))
