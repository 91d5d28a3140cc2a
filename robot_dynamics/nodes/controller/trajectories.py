"""Trajectories from the topic and the action: checked off the loop, then followed."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.serialization import deserialize_message
from trajectory_msgs.msg import JointTrajectory

from robot_dynamics.control.reference.feasibility import warm_up
from robot_dynamics.control.reference.goal import Goal, Refusal, Tolerances
from robot_dynamics.control.reference.servo import jerk_rule
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.nodes.controller.hand_over import HandOver
from robot_dynamics.nodes.controller.owner import Owner
from robot_dynamics.nodes.runtime.qos import NEWEST
from robot_dynamics.nodes.runtime.stamps import seconds
from robot_dynamics.nodes.runtime.worker import Worker

# A message of more bytes than this would hold up the loop while it is read.
_LARGEST_WINDOW = 16_000
# What has not happened for this many seconds is news again.
_QUIET = 5.0
_NUMBER = re.compile(r"(?<![\w'])-?\d[\d.e+-]*")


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
        self._newest = b""
        self._windows = 0
        self._said: dict[str, float] = {}
        warm_up(owner.loop.setup.robot)
        jerk_rule(len(node.joints))
        node.hot_subscription(JointTrajectory, "~/joint_trajectory", self._on_message, NEWEST, True)
        node.serve("~/hold", self._hold)

    def begin(
        self,
        message: JointTrajectory,
        tolerances: Tolerances | None = None,
        withdrawn: Callable[[], bool] = lambda: False,
    ) -> Goal | None:
        """Check a trajectory and follow it, or raise a Refusal. Runs on the worker."""
        owner, start = self._owner, self._start(message)
        waypoints = waypoints_of(message)
        # rclpy keeps a goal long after its end, and each full collection would walk its points.
        message.points = []
        plan = owner.loop.plan(waypoints, start, may_end_moving=not tolerances)
        if withdrawn():
            raise Refusal("the goal was cancelled")
        return self.hand_over.steer(lambda: owner.loop.follow(plan, tolerances))

    def _hold(self) -> Any:
        """Brake now, and again after whatever is still being checked."""
        loop, why = self._owner.loop, "the arm was told to hold"
        loop.cancel(why)
        return self.worker.submit(lambda: self._owner.call(loop.cancel, why) or "holding")

    def _on_message(self, data: bytes) -> None:
        """Follow a stream's window here, on the hot loop, and leave all else to the worker."""
        self._newest = data
        try:
            if len(data) > _LARGEST_WINDOW or not self._chase(data):
                self.worker.submit(partial(self._check, data, self._windows))
        except Refusal as refusal:
            self._refuse(refusal)

    def _chase(self, data: bytes) -> bool:
        owner, message = self._owner, deserialize_message(data, JointTrajectory)
        waypoints, start = waypoints_of(message), self._start(message)
        motion = self.hand_over.steer(lambda: owner.loop.chase(waypoints, start))
        self._windows += motion is not None
        if motion and motion.warning:
            self._say(motion.warning, lambda x: self._node.get_logger().warning(x))
        return motion is not None

    def _check(self, data: bytes, windows: int) -> None:
        """Begin a trajectory, unless a later message has overtaken it."""
        try:
            if data is self._newest:
                message = deserialize_message(data, JointTrajectory)
                self.begin(message, withdrawn=lambda: self._windows != windows)
        except Refusal as refusal:
            if self._windows == windows:
                self._refuse(refusal)

    def _start(self, message: JointTrajectory) -> float | None:
        stamp = seconds(message.header.stamp)
        return self._owner.call(self._owner.timing.robot_time, stamp) if stamp else None

    def _refuse(self, refusal: Refusal) -> None:
        self._say(f"trajectory refused: {refusal}", lambda x: self._node.get_logger().error(x))

    def _say(self, news: str, log: Callable[[str], object]) -> None:
        """Log news, unless it differs only in its numbers from what keeps happening."""
        kind, now = _NUMBER.sub("", news), time.monotonic()
        self.last_word = news
        if now - self._said.get(kind, -math.inf) > _QUIET:
            log(news)
            self._node.report_now()
        self._said = {k: t for k, t in list(self._said.items()) if now - t <= _QUIET} | {kind: now}
