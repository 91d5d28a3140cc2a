"""`~/tune`, and `~/tune_with`, which takes a reach and joints and answers with the whole report."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from typing import Any

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from robot_dynamics.control.tuning.routine import Setups
from robot_dynamics.control.tuning.run import Tuning
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.nodes.controller.owner import Owner
from robot_dynamics.nodes.controller.trajectories import Trajectories
from robot_dynamics.nodes.runtime.worker import Worker

_POLL = 0.05


class TuningServices:
    """Each answers when tuning has ended. `~/hold` and `~/stop` end it early."""

    def __init__(self, owner: Owner, trajectories: Trajectories) -> None:
        self._node = node = owner.node
        self._loop, self._trajectories, self._waiter = owner.loop, trajectories, Worker(node)
        self.run: Tuning | None = None
        """The one that is being prepared or is under way."""
        group = ReentrantCallbackGroup()
        node.create_service(Trigger, "~/tune", self._on_tune, callback_group=group)
        node.create_service(
            SetParametersAtomically, "~/tune_with", self._on_tune_with, callback_group=group
        )

    async def _on_tune(self, _: Any, response: Any) -> Any:
        run = await self._tuned({})
        response.success = run.succeeded
        response.message = f"{run.message}\n{run.report}" if run.succeeded else run.message
        return response

    async def _on_tune_with(self, request: Any, response: Any) -> Any:
        run = await self._tuned(
            {p.name: Parameter.from_parameter_msg(p).value for p in request.parameters}
        )
        response.result.successful, response.result.reason = run.succeeded, run.message
        if run.report:
            # In pieces, so that the control loop's thread runs between them.
            pieces = json.JSONEncoder().iterencode(vars(run.report))
            response.result.reason = await self._waiter.submit(lambda: "".join(pieces))
        return response

    async def _tuned(self, options: Mapping[str, Any]) -> Tuning:
        run = Tuning({})
        if self.run:
            run.cancel("tuning is under way already")
            return run
        self.run, run.message = run, "preparing"
        # In the goals' queue, where a later `~/hold` also ends what is still being prepared.
        refusal = await self._trajectories.worker.submit(lambda: self._begin(run, options))
        if isinstance(refusal, RobotDynamicsError):
            run.cancel(str(refusal))
        await self._waiter.submit(lambda: self._wait(run))
        self.run = None
        self._node.get_logger().info(run.message)
        self._node.report_now()
        return run

    def _begin(self, run: Tuning, options: Mapping[str, Any]) -> None:
        if others := sorted(options.keys() - {"reach", "joints"}):
            raise InputError(f"tuning takes 'reach' and 'joints', and no '{others[0]}'")
        loop, hand_over = self._loop, self._trajectories.hand_over
        loop.require_free()
        stops, setups = hand_over.stops, Setups(loop.setup, threaded=True)
        if hand_over.stops != stops:
            raise InputError("the controller was stopped while tuning was being prepared")
        reach, joints = options.get("reach"), options.get("joints")
        hand_over.steer(lambda: run.begin(loop, setups, reach, joints, self._keep))
        self._node.get_logger().info(str(run.plan))

    def _wait(self, run: Tuning) -> None:
        while not (run.done or self._node.hot_loop.closed):
            time.sleep(_POLL)

    def _keep(self, found: Mapping[str, Any]) -> None:
        self._node.model = self._loop.setup.robot.model
        self._node.overrule(found)
