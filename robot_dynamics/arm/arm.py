"""`Arm`: one script for a simulated arm and for a real one."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arm import motions
from robot_dynamics.arm.recording import Recording
from robot_dynamics.arm.simulated_link import SimulatedLink
from robot_dynamics.arm.state import ArmState, state_of
from robot_dynamics.arrays import Array
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.parameter_file import File
from robot_dynamics.control.core.robot import Snapshot
from robot_dynamics.control.reference import requests
from robot_dynamics.control.reference.goal import Goal, Tolerances
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.control.tuning.plan import TuningPlan, plan_tuning
from robot_dynamics.control.tuning.report import TuningReport
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError, RobotDynamicsError, RobotDynamicsWarning
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model
from robot_dynamics.model.tool import tool_frame
from robot_dynamics.simulation.hardware.imperfections import Imperfections
from robot_dynamics.simulation.plant import Plant
from robot_dynamics.simulation.scene_file import SceneSource
from robot_dynamics.trajectory.files.read import read_trajectory
from robot_dynamics.trajectory.sampled import SampledTrajectory
from robot_dynamics.trajectory.spline import Sample

Positions = ArrayLike | Mapping[str, float]

_FLOATING = "gravity_compensation"
_LONGEST_BRAKING = 3.0
# Within this, a change in the controller shows in its samples.
_NEWS_S = 0.05
# From this near a trajectory's start, in rad or m, the arm needs no move of its own to get there.
_AT_THE_START = 1e-3


class Arm:
    """An arm under the controller, from `simulate` or `connect`. It is for one thread at a time.

    Every call waits until it is done, and raises a `RobotDynamicsError` with the reason for a
    refusal or a fault. Leaving its `with` block, or Ctrl-C, brakes and holds.
    """

    def __init__(self, link: motions.Link) -> None:
        self._link = link
        self._dynamics: Dynamics | None = None
        self._recordings: list[Recording] = []
        self._steered = self._closed = self._pressing = False
        self._holding_mode: Any = "pd_feedforward"

    @classmethod
    def simulate(
        cls,
        robot: Model | File | None = None,
        preset: str | Imperfections = "ideal",
        *,
        q0: Positions | None = None,
        scene: SceneSource = None,
        seed: int = 0,
        params_file: File | Sequence[File] | None = None,
        **parameters: Any,
    ) -> Arm:
        """Return a `Controller` on a `Plant`, with no ROS. Time passes only while a call waits."""
        return cls(SimulatedLink(robot, preset, params_file, q0, scene, seed, parameters))

    @classmethod
    def connect(
        cls,
        controller: str = "dynamics_controller",
        *,
        robot: Model | File | None = None,
        timeout: float = 10.0,
    ) -> Arm:
        """Return the arm of a running controller node, whose name may have a namespace.

        `robot` is for a machine that cannot read the controller's own file. A controller that is
        silent for `timeout` seconds is an error.
        """
        try:
            from robot_dynamics.nodes.clients.controller_link import ControllerLink
        except ModuleNotFoundError as error:
            raise RobotDynamicsError(
                f"Arm.connect needs ROS 2, and {error.name} is missing: source your ROS "
                "installation, or install the [ros] extra. Arm.simulate needs none"
            ) from None
        with ExitStack() as stack:
            link = ControllerLink(controller, timeout)
            stack.callback(link.close)
            link.load(robot)
            stack.pop_all()
        return cls(link)

    def __enter__(self) -> Arm:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self.close()
        except RobotDynamicsError as error:
            if kind is None:
                raise
            # What ended the block says more, but this must not go unsaid.
            warnings.warn(f"while leaving the arm: {error}", RobotDynamicsWarning, stacklevel=2)

    def __repr__(self) -> str:
        return f"<Arm '{self.model.name}': {self._link.status[2]}, {self.state}>"

    @property
    def model(self) -> Model:
        """The robot as the controller knows it now."""
        return self._link.model

    @property
    def joints(self) -> list[str]:
        """The commanded joints, in the order of every vector here."""
        return list(self._link.settings.joints)

    @property
    def state(self) -> str:
        """'idle', 'active' or 'fault'."""
        return self._link.status[0]

    @property
    def plant(self) -> Plant | None:
        """The simulated robot itself, to push, load or break. None for a connected arm."""
        return self._link.plant if isinstance(self._link, SimulatedLink) else None

    def start(self) -> None:
        """Take the arm where it is. It does no harm to one that is taken already."""
        with self._steering(active=False) as link:
            link.start()
        motions.require_active(link)

    def stop(self) -> None:
        """Brake, and give the arm to the fallback controller. With none, it can fall."""
        self._open().stop()

    def reset(self) -> None:
        """Clear a fault."""
        self._open().reset()

    def read(self) -> ArmState:
        """Return the newest time, q, v, effort and reference, and the tool's pose and wrench."""
        link, tool = self._open(), None
        with suppress(InputError):
            tool = self._tool()
        own, recent = self._own(), motions.recent(link)
        # Motors with a loop of their own add to the command.
        reported = PROFILES[link.settings.hardware].motor_pd or self.state == "idle"
        efforts = recent.effort[:, own.index] if reported else recent.command
        return state_of(self._kinematics(), own, tool, recent, efforts)

    def wait(self, seconds: float) -> None:
        """Let the robot's time pass."""
        if not 0 <= seconds < math.inf:
            raise InputError(f"`seconds` is a time of 0 or more, not {seconds}")
        link = self._open()
        until = link.time + seconds - 1e-6
        with motions.braking_if_interrupted(link) if self._steered else nullcontext():
            while not link.status[1] and link.time < until:
                link.advance(until)
        if link.status[1]:
            motions.require_active(link)

    def move_to(
        self,
        q: Positions | None = None,
        seconds: float | None = None,
        pose: ArrayLike | None = None,
    ) -> None:
        """Go to joint positions, or to those nearby that put the tool at a 4 by 4 `pose`.

        The move is straight in joint space, and gentle unless `seconds` is given. Nothing checks
        for collisions.
        """
        if (q is None) == (pose is None):
            raise InputError("move_to takes either joint positions or `pose`")
        with self._steering() as link:
            now = motions.recent(link)
            here = Sample(now.reference[-1], now.reference_velocity[-1], 0 * now.reference[-1])
            if pose is not None:
                q = self._reaching(pose, self._own().spread(here.q, now.q[-1]))
            begin = partial(link.follow, tolerances=Tolerances())
            self._finish(requests.move(begin, self._own(), here, q, seconds))

    def follow(
        self, trajectory: SampledTrajectory | File, taught: bool = False, slower: float = 1.0
    ) -> None:
        """Move gently to the start of a trajectory or its file, and follow it.

        One that was `taught` by hand is smoothed first, and slowed only where the limits require.
        """
        if isinstance(trajectory, str | os.PathLike):
            trajectory = read_trajectory(trajectory, self.model, partial=True)
        if not isinstance(trajectory, SampledTrajectory):
            raise InputError(f"expected a SampledTrajectory or a file, not {trajectory!r:.40}")
        with self._steering() as link:
            joints, motion, _ = motions.prepared(link, trajectory, taught, slower)
            times, q, v, a = motion[:4]
            held = dict(zip(self.joints, motions.recent(link).reference[-1], strict=True))
            if np.allclose(q[0], [held[name] for name in joints], rtol=0, atol=_AT_THE_START):
                times, q, v, a = times[2:] - times[1], q[2:], v[2:], a[2:]
            self._finish(link.follow(Waypoints(joints, times, q, v, a), Tolerances()))

    def set_target(
        self,
        joints: Positions | None = None,
        pose: ArrayLike | None = None,
        wrench: ArrayLike | None = None,
    ) -> None:
        """Stream a target, and return at once. Repeat it within `stream_timeout`.

        The tool exerts a `wrench` along the axes where that is not 0, until another is given.
        """
        moves = (joints is not None) + (pose is not None)
        if moves > 1 or (not moves and wrench is None):
            raise InputError("a target is `joints` or `pose`, and perhaps a `wrench`")
        with self._steering() as link:
            link.set_target(joints, pose, wrench)
        self._pressing |= wrench is not None

    def set(self, **parameters: Any) -> None:
        """Change the mode or other live parameters, all of them or none."""
        with self._steering(active=False) as link:
            if (mode := link.status[2]) != _FLOATING:
                self._holding_mode = link.settings.mode if self.plant else mode
            link.set(**parameters)
        if self._pressing and "mode" in parameters and self.state == "active":
            # The reference has moved to the tool, and the next move must start from there.
            self._pressing = False
            self.wait(_NEWS_S)

    def set_payload(self, inertia: Inertia | float | None, frame: str | None = None) -> None:
        """Tell the controller what a link, by default the tool, carries: an inertia, kg or None."""
        if inertia is None:
            self._open().set_payload(None, self.model.root)
        else:
            load = inertia if isinstance(inertia, Inertia) else Inertia(inertia)
            self._open().set_payload(load, frame or self._tool())

    def tuning_plan(
        self, reach: ArrayLike | None = None, joints: Sequence[str] | None = None
    ) -> TuningPlan:
        """Return how far `tune` would move each joint from where it is. Print it to read it."""
        link, own, dynamics = self._open(), self._own(), self._kinematics()
        _, q, v, reference, *_ = (part[-1] for part in motions.recent(link))
        terms = own.pick(dynamics.gravity_torque(q)), own.block(dynamics.mass_matrix(q))
        now = Snapshot(link.time, q, v, own.pick(q), own.pick(v), *terms, Sample.at_rest(reference))
        start = reference if PROFILES[link.settings.hardware].motor_pd else now.position
        return plan_tuning(own, now, start, reach, joints)

    def tune(
        self,
        reach: ArrayLike | None = None,
        joints: Sequence[str] | None = None,
        progress: Callable[[float, str], None] | None = None,
    ) -> TuningReport:
        """Find the drives, the load, the delay and the gains as `Controller.tune` does.

        The controller goes on with them, and the result's `found` has them. `progress` is told the
        share that is done, and what is being done.
        """
        plan = self.tuning_plan(reach, joints)
        with self._steering() as link:
            return link.tune(plan.reach.tolist(), plan.names, progress or (lambda *_: None))

    def record(self, path: File) -> Recording:
        """Write every state, reference and command from now on to a .csv file, which is replaced.

        The result has `rows`, `duration` and `missed`. End it by its `stop`, or use it in a `with`.
        """
        self._recordings.append(Recording(path, self._open()))
        return self._recordings[-1]

    def as_env(
        self,
        action: str = "joints",
        period: float = 0.05,
        reward: Callable[[ArmState, Array], float] | None = None,
    ) -> Any:
        """Return a Gymnasium environment whose actions are "joints" or "pose" targets."""
        try:
            from robot_dynamics.arm.environment import ArmEnv
        except ModuleNotFoundError as error:
            raise RobotDynamicsError(f"this needs Gymnasium: pip install {error.name}") from None
        return ArmEnv(self, self._open(), action, period, reward)

    def close(self) -> None:
        """Brake and hold, unless the arm was only read, and end the recordings."""
        if self._closed:
            return
        link, self._closed = self._link, True
        with ExitStack() as stack:
            stack.callback(link.close)
            for recording in self._recordings:
                stack.callback(recording.stop)
            if self._steered:
                link.hold()
                if link.status[2] == _FLOATING and link.status[0] != "idle":
                    link.set(mode=self._holding_mode)
                self._come_to_rest()

    def _come_to_rest(self) -> None:
        link = self._link
        until = link.time + _LONGEST_BRAKING
        while link.status[0] == "active" and link.time < until:
            link.advance()
            if not motions.recent(link).reference_velocity[-1].any():
                return

    def _open(self) -> motions.Link:
        if self._closed:
            raise RobotDynamicsError("the arm is closed: its `with` block has ended")
        return self._link

    @contextmanager
    def _steering(self, active: bool = True) -> Iterator[motions.Link]:
        link = self._open()
        if active:
            motions.require_active(link)
        self._steered = True
        with motions.braking_if_interrupted(link):
            yield link

    def _finish(self, goal: Goal) -> None:
        if not motions.see_out(self._link, goal).succeeded:
            raise RobotDynamicsError(f"the goal failed: {goal.message}")

    def _own(self) -> Joints:
        return Joints(self.model, self._link.settings)

    def _tool(self) -> str:
        return self._link.settings.tool_frame or tool_frame(self.model, "'tool_frame'")

    def _kinematics(self) -> Dynamics:
        # Pinocchio has nothing to compile when the payload changes.
        if not self._dynamics or self._dynamics.model is not self.model:
            self._dynamics = Dynamics(self.model, "pinocchio")
        return self._dynamics

    def _reaching(self, pose: ArrayLike, q: Array) -> Array:
        requests.place(pose)
        own, tool = self._own(), self._tool()
        found = self._kinematics().inverse_kinematics(tool, pose, q, tolerance=1e-6)
        if not found.converged or not np.allclose(own.spread(own.pick(found.q), q), found.q):
            raise InputError(
                f"no joint positions near the present ones put '{tool}' at that pose: it is out "
                "of reach or past a limit, or needs another posture. Move nearer by joints first"
            )
        return own.pick(found.q)
