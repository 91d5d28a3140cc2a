"""The FollowJointTrajectory action and `~/controller_state`, as joint_trajectory_controller's."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTrajectoryControllerState
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectoryPoint

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import Snapshot
from robot_dynamics.control.reference.goal import (
    INVALID_GOAL,
    SUCCESSFUL,
    Goal,
    Outcome,
    Tolerances,
)
from robot_dynamics.nodes.controller.owner import Owner
from robot_dynamics.nodes.controller.trajectories import Trajectories
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.stamps import duration_message, seconds, time_message

# rclpy keeps a finished goal, with all its points, this many seconds for a late client.
_RESULT_TIMEOUT = 10


@dataclass
class _Running:
    handle: Any
    goal: Goal
    finished: Any


def _tolerances(request: Any) -> Tolerances:
    path, goal = (
        {entry.name: (entry.position, entry.velocity) for entry in entries}
        for entries in (request.path_tolerance, request.goal_tolerance)
    )
    return Tolerances(path, goal, seconds(request.goal_time_tolerance))


def _point(**fields: Array) -> JointTrajectoryPoint:
    return JointTrajectoryPoint(**{name: array("d", x.tobytes()) for name, x in fields.items()})


class TrajectoryAction:
    """Accepts every goal at once, as a rejected one carries no reason, and aborts the bad ones."""

    def __init__(
        self, owner: Owner, trajectories: Trajectories, on_goal: Callable[[], None]
    ) -> None:
        self._node = node = owner.node
        self._owner, self._trajectories, self._on_goal = owner, trajectories, on_goal
        self._running: list[_Running] = []
        self._state = node.create_publisher(
            JointTrajectoryControllerState, "~/controller_state", RELIABLE
        )
        self._server = ActionServer(
            node,
            FollowJointTrajectory,
            "~/follow_joint_trajectory",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=self._on_cancel,
            result_timeout=_RESULT_TIMEOUT,
        )

    @property
    def busy(self) -> bool:
        """Whether a goal's client has yet to be told how it ended."""
        return bool(self._running)

    def update(self) -> bool:
        """Publish state and feedback, and finish goals that have ended. Return if anybody cares."""
        for running in self._running:
            if running.handle.is_cancel_requested:
                self._owner.call(self._cancel, running)
            if running.goal.outcome and not running.finished.done():
                running.finished.set_result(None)
                self._node.executor.wake()
        live = [running for running in self._running if not running.goal.outcome]
        watched = self._state.get_subscription_count()
        if (live or watched) and (tick := self._owner.loop.snapshot):
            self._publish(tick, live, watched)
        return bool(live or watched)

    def _publish(self, tick: Snapshot, live: list[_Running], watched: bool) -> None:
        q, v, a = tick.reference
        desired = _point(positions=q, velocities=v, accelerations=a)
        actual = _point(positions=tick.position, velocities=tick.velocity)
        error = _point(positions=q - tick.position, velocities=v - tick.velocity)
        names, stamp = self._node.joints, time_message(round(tick.time * 1e9))
        if watched:
            output = _point(effort=self._owner.loop.effort)
            state = JointTrajectoryControllerState(
                joint_names=names, reference=desired, feedback=actual, error=error, output=output
            )
            state.header.stamp = stamp
            if hasattr(state, "speed_scaling_factor"):
                state.speed_scaling_factor = 1.0
            self._state.publish(state)
        for running in live:
            elapsed = duration_message(max(tick.time - running.goal.start, 0.0))
            desired.time_from_start = actual.time_from_start = elapsed
            feedback = FollowJointTrajectory.Feedback(
                joint_names=names, desired=desired, actual=actual, error=error
            )
            feedback.header.stamp = stamp
            running.handle.publish_feedback(feedback)

    async def _execute(self, handle: Any) -> Any:
        node, request, trajectories = self._node, handle.request, self._trajectories
        tolerances = _tolerances(request)
        if not tolerances.make_sense(node.joints):
            node.get_logger().warning(
                "a goal's tolerances name an unknown joint or are negative: using the defaults"
            )
        goal = await trajectories.worker.submit(
            lambda: trajectories.begin(
                request.trajectory, tolerances, lambda: bool(handle.is_cancel_requested)
            )
        )
        if isinstance(goal, Goal):
            running = _Running(handle, goal, Future())
            self._running.append(running)
            self._on_goal()
            await running.finished
            self._running.remove(running)
            assert goal.outcome
            return self._result(handle, goal.outcome)
        return self._result(handle, Outcome(getattr(goal, "code", INVALID_GOAL), str(goal)))

    def _result(self, handle: Any, outcome: Outcome) -> Any:
        code, message = outcome
        self._trajectories.last_word = message
        if code == SUCCESSFUL:
            handle.succeed()
        elif handle.is_cancel_requested:
            code = SUCCESSFUL
            handle.canceled()
        else:
            self._trajectories.last_word = f"goal aborted: {message}"
            self._node.get_logger().warning(f"goal aborted: {message}")
            self._node.report_now()
            handle.abort()
        return FollowJointTrajectory.Result(error_code=code, error_string=message)

    def _on_cancel(self, handle: Any) -> Any:
        for running in self._running:
            if running.handle is handle:
                self._owner.call(self._cancel, running)
        return CancelResponse.ACCEPT

    def _cancel(self, running: _Running) -> None:
        if not running.goal.outcome:
            self._owner.loop.cancel()
