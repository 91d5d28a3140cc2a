"""Trajectories from the topic and the action: checked off the loop, then followed."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from trajectory_msgs.msg import JointTrajectory

from robot_dynamics.control.reference.feasibility import warm_up
from robot_dynamics.control.reference.goal import Goal, Refusal, Tolerances
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.nodes.controller.hand_over import HandOver
from robot_dynamics.nodes.controller.owner import Owner
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.stamps import seconds
from robot_dynamics.nodes.runtime.worker import Worker

# A stream that outruns the checks loses its oldest messages instead of falling behind.
_BACKLOG = 4


def waypoints_of(message: JointTrajectory) -> Waypoints:
    """Return a message's points."""
    points = message.points
    for k, point in enumerate(points):
        if any(point.effort):
            raise Refusal(
                f"point {k} has efforts. The controller computes them itself, and adding these "
                "could double the gravity torque: leave them out"
            )
    return Waypoints(
        list(message.joint_names),
        [seconds(point.time_from_start) for point in points],
        [point.positions for point in points],
        [point.velocities for point in points],
        [point.accelerations for point in points],
    )


class Trajectories:
    """Serves `~/joint_trajectory`, and checks the action's goals in the same queue."""

    def __init__(self, owner: Owner, hand_over: HandOver) -> None:
        self._node = node = owner.node
        self._owner, self.hand_over = owner, hand_over
        self.worker = Worker(node)
        self.last_word = ""
        """How the last goal ended, or why the last trajectory was refused."""
        self._waiting: deque[JointTrajectory] = deque(maxlen=_BACKLOG)
        warm_up(owner.loop.setup.robot)
        node.create_subscription(JointTrajectory, "~/joint_trajectory", self._on_message, RELIABLE)

    def begin(
        self,
        message: JointTrajectory,
        tolerances: Tolerances | None = None,
        withdrawn: Callable[[], bool] = lambda: False,
    ) -> Goal | None:
        """Check a trajectory and follow it, or raise a Refusal. Runs on the worker."""
        owner, stamp = self._owner, seconds(message.header.stamp)
        start = owner.call(owner.timing.robot_time, stamp) if stamp else None
        waypoints = waypoints_of(message)
        # rclpy keeps a goal long after its end, and each full collection would walk its points.
        message.points = []
        plan = owner.loop.plan(waypoints, start, may_end_moving=not tolerances)
        if withdrawn():
            raise Refusal("the goal was cancelled")
        return self.hand_over.steer(lambda: owner.loop.follow(plan, tolerances))

    def _on_message(self, message: JointTrajectory) -> None:
        self._waiting.append(message)
        self.worker.submit(self._begin_next)

    def _begin_next(self) -> None:
        try:
            if self._waiting:
                self.begin(self._waiting.popleft())
        except Refusal as refusal:
            news = f"trajectory refused: {refusal}"
            if news != self.last_word:
                self._node.get_logger().error(news)
                self.last_word = news
                self._node.report_now()
