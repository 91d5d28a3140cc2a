"""The demo's run: the simulator and the controller as processes, watched over DDS."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from robot_dynamics.arrays import Array
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.nodes.bringup.private_domain import private_domain
from robot_dynamics.nodes.bringup.process import Process
from robot_dynamics.nodes.clients.client import Client, connect, trajectory_message
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.stamps import nanoseconds, time_message
from robot_dynamics.trajectory.spline import Spline

HOLD_TIME = 1.5
# Time for the trajectory to arrive before it starts, and for the arm to settle after it.
_LEAD_TIME, _SETTLING_TIME = 0.5, 0.5
PATIENCE = 180.0
START_TIME = 10.0
"""Seconds of asking again, as a start is refused until states come."""
_CONTROLLER = "dynamics_controller"

Stage = Callable[[str, float | None], AbstractContextManager[Callable[..., None]]]
"""Shows a stage of the given length, and yields `advance(to=elapsed)`."""


@dataclass(frozen=True)
class Recording:
    """Every state heard from the hold on, in seconds since the move's start."""

    time: Array
    position: Array
    effort: Array
    hold_end: float
    move_end: float
    health: Mapping[str, str]
    """The controller's diagnostics at the end."""
    fault: tuple[float, str] | None = None
    """When a fault was first heard of, and its cause."""

    @property
    def longest_held_command(self) -> float:
        """The longest time in the move for which no effort changed, as when a node stalls."""
        changes = self.time[1:][np.diff(self.effort, axis=0).any(axis=1)]
        return float(np.diff(np.clip([0, *changes, self.move_end], 0, self.move_end)).max())


@contextmanager
def simulated_nodes(
    robot: Mapping[str, Any],
    q0: Array,
    lockstep: bool,
    simulator: dict[str, Any],
    controller: dict[str, Any],
) -> Iterator[list[Process]]:
    """Run both nodes in a private domain. `robot` holds what they share, `joints` among it."""
    simulator = simulator | {"initial_positions": q0, "lockstep": lockstep, "discovery_time": 0}
    controller = controller | {"use_sim_time": lockstep}
    if lockstep:
        # The simulator waits for each command, so no stall can harm the arm.
        controller["state_timeout"] = PATIENCE
    with private_domain(), ExitStack() as stack:
        # The controller starts last and stops first, so that it never misses its states.
        yield [
            stack.enter_context(
                closing(Process(f"robot_dynamics.nodes.{name}", (), {**robot, **own}))
            )
            for name, own in (("simulator", simulator), ("controller", controller))
        ]


def run_demo(robot: dict[str, Any], move: Spline, lockstep: bool, stage: Stage) -> Recording:
    """Hold, then follow `move`."""
    floating = {"mode": "gravity_compensation"}
    with (
        simulated_nodes(robot, move.positions[0], lockstep, {}, floating) as nodes,
        connect("demo") as client,
    ):
        client.also(lambda: check_alive(nodes))
        return _Script(client, robot["joints"], stage).play(move)


def check_alive(nodes: list[Process]) -> None:
    """Raise, with what it said, if a node has stopped."""
    for node in nodes:
        if not node.alive:
            name = node.module.rpartition(".")[2]
            raise RobotDynamicsError(f"the {name} has stopped. It said:\n{node.output.rstrip()}")


class _Script:
    def __init__(self, client: Client, joints: list[str], stage: Stage) -> None:
        self._client, self._joints, self._stage = client, joints, stage
        self._states = client.record("joint_states")
        self._health = client.health_of(_CONTROLLER)
        self._fault: tuple[int, str] | None = None
        self._trajectories = client.node.create_publisher(
            JointTrajectory, f"{_CONTROLLER}/joint_trajectory", RELIABLE
        )

    def play(self, move: Spline) -> Recording:
        with self._stage("Starting the simulator and the controller", None):
            # Fast DDS can hold up a node's messages for a third of a second when it discovers
            # another, which is a fault. So the arm is taken only once all have found each other.
            self._client.require(self._is_up, PATIENCE, "the controller never came up")
            self._start()
        del self._states[:-1]
        self._let_pass(HOLD_TIME, "Holding still under gravity compensation")
        hold_end = self._now()

        mode = Parameter("mode", value="computed_torque").to_parameter_msg()
        request = SetParameters.Request(parameters=[mode])
        answer = self._client.call(
            SetParameters, f"{_CONTROLLER}/set_parameters", request, PATIENCE
        )
        if not answer.results[0].successful:
            raise RobotDynamicsError(f"the controller kept its mode: {answer.results[0].reason}")

        start = self._now() + round(_LEAD_TIME * 1e9)
        message = trajectory_message(self._joints, move.times, *move.sample(move.times))
        message.header.stamp = time_message(start)
        self._trajectories.publish(message)
        duration = _LEAD_TIME + move.end + _SETTLING_TIME
        self._let_pass(duration, "Following a move under computed torque")
        states = [arrival.message for arrival in self._states]
        self._health.clear()
        self._client.require(lambda: self._health, PATIENCE, "the controller has gone silent")

        columns = [states[0].name.index(name) for name in self._joints]
        stamps = np.array([nanoseconds(state.header.stamp) for state in states])
        return Recording(
            (stamps - start) / 1e9,
            np.array([state.position for state in states])[:, columns],
            np.array([state.effort for state in states])[:, columns],
            (hold_end - start) / 1e9,
            move.end,
            dict(self._health),
            self._fault and ((self._fault[0] - start) / 1e9, self._fault[1]),
        )

    def _is_up(self) -> bool:
        return bool(self._health and self._states and self._trajectories.get_subscription_count())

    def _start(self) -> None:
        answers = []

        def is_started() -> bool:
            request = Trigger.Request()
            answers.append(self._client.call(Trigger, f"{_CONTROLLER}/start", request, PATIENCE))
            return bool(answers[-1].success)

        if not self._client.wait(is_started, START_TIME):
            raise RobotDynamicsError(f"the controller did not start: {answers[-1].message}")

    def _now(self) -> int:
        """Return the simulator's time, in ns."""
        return nanoseconds(self._states[-1].message.header.stamp)

    def _let_pass(self, duration: float, description: str) -> None:
        start = self._now()
        with self._stage(description, duration) as advance:

            def is_over() -> bool:
                elapsed = (self._now() - start) / 1e9
                advance(to=elapsed)
                if not self._fault and (cause := self._health.get("cause")):
                    self._fault = self._now(), cause
                return elapsed >= duration

            self._client.require(is_over, PATIENCE + duration, "the simulator's time stands still")
