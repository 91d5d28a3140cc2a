"""The simulator's GripperCommand action."""

from __future__ import annotations

import math
from typing import Any

from control_msgs.action import GripperCommand
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.task import Future

from robot_dynamics.nodes.runtime.node import Node
from robot_dynamics.simulation.plant import Plant

_PERIOD = 0.02
_STALL_TIME = 0.25
# In m or rad. A goal this far past a limit is taken for the limit.
_TOLERANCE = 1e-3


class GripperServer:
    """Drives one joint by the plant's servo. A goal succeeds when it arrives or stalls."""

    def __init__(self, node: Node, plant: Plant, joint: str) -> None:
        self._node, self._plant, self._joint = node, plant, plant.model.joint(joint)
        self._index = plant.model.joint_names.index(joint)
        self._goal: Any = None
        self._endings: dict[bytes, Any] = {}
        self._last_moved = (0.0, 0.0)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_PERIOD, self._watch, clock=steady)
        self._timer.cancel()
        self._server = ActionServer(
            node,
            GripperCommand,
            "~/gripper_cmd",
            self._result,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._judge,
            handle_accepted_callback=self._begin,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def abort(self) -> None:
        """End the goal under way, if there is one."""
        if self._goal:
            self._end(self._goal.abort, self._state(GripperCommand.Result)[1])

    def _judge(self, goal: Any) -> Any:
        joint, position, effort = self._joint, goal.command.position, goal.command.max_effort
        inside = joint.lower - _TOLERANCE <= position <= joint.upper + _TOLERANCE
        if inside and math.isfinite(position) and not math.isnan(effort):
            return GoalResponse.ACCEPT
        self._node.get_logger().error(
            f"gripper goal rejected: position {position:g} with max_effort {effort:g}, "
            f"but '{joint.name}' moves from {joint.lower:g} to {joint.upper:g}"
        )
        return GoalResponse.REJECT

    def _begin(self, goal: Any) -> None:
        self.abort()
        command = goal.request.command
        # MoveIt sends 0 unless it is told otherwise, which here means the joint's own limit.
        effort = command.max_effort if command.max_effort > 0 else None
        self._node.hot_loop.call(self._plant.servo, self._joint.name, command.position, effort)
        time, state = self._state(GripperCommand.Feedback)
        self._goal, self._last_moved = goal, (time, state.position)
        self._endings[bytes(goal.goal_id.uuid)] = Future(executor=self._node.executor)
        # From Lyrical on, rclpy drops the feedback of a goal that is not executing.
        goal.execute()
        self._timer.reset()

    def _watch(self) -> None:
        if not (goal := self._goal):
            return
        time, state = self._state(GripperCommand.Result)
        if abs(state.position - self._last_moved[1]) > _TOLERANCE / 10:
            self._last_moved = (time, state.position)
        target = min(max(goal.request.command.position, self._joint.lower), self._joint.upper)
        state.reached_goal = abs(state.position - target) < _TOLERANCE / 10
        state.stalled = not state.reached_goal and time - self._last_moved[0] > _STALL_TIME
        if goal.is_cancel_requested:
            self._node.hot_loop.call(self._plant.servo, self._joint.name, state.position)
            self._end(goal.canceled, state)
        elif state.reached_goal or state.stalled:
            self._end(goal.succeed, state)
        else:
            goal.publish_feedback(self._state(GripperCommand.Feedback)[1])

    def _state(self, kind: type) -> tuple[float, Any]:
        time, position, _, effort = self._node.hot_loop.call(self._plant.read)
        return time, kind(position=float(position[self._index]), effort=float(effort[self._index]))

    def _end(self, verdict: Any, result: Any) -> None:
        """Pass the ending to the execute callback, from which alone rclpy takes a result."""
        goal, self._goal = self._goal, None
        self._timer.cancel()
        self._endings[bytes(goal.goal_id.uuid)].set_result((verdict, result))
        self._node.executor.wake()

    async def _result(self, goal: Any) -> Any:
        verdict, result = await self._endings[bytes(goal.goal_id.uuid)]
        del self._endings[bytes(goal.goal_id.uuid)]
        verdict()
        return result
