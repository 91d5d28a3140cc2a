"""`~/start`, `~/stop` and `~/reset`: taking the arm from the fallback, and giving it back."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from robot_dynamics.control.safety.stability import check_stability
from robot_dynamics.control.safety.supervisor import ACTIVE, FAULT, IDLE
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.nodes.clients.controller_manager import ControllerManager
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.worker import Worker

if TYPE_CHECKING:
    from robot_dynamics.nodes.controller.__main__ import ControllerNode

_HEARTBEAT_PERIOD = 0.02
_CHECK_PERIOD = 1.0
_LONGEST_BRAKING = 1.5
_CAN_FALL = "with no fallback controller, the last gravity torque stays on and the arm can fall"


class HandOver:
    """Each sequence blocks while ros2_control answers, so they run in turn on a worker."""

    def __init__(self, node: ControllerNode) -> None:
        self._node, self._controller, settings = node, node.controller, node.settings
        self.worker = Worker(node)
        self.under_way = False
        """While it is, no trajectory may begin."""
        self._turn = threading.RLock()
        self._fallback: str = settings["fallback_controller"]
        # A simulation must never switch the controllers of a real arm that it happens to see.
        wanted = self._fallback or settings["real_robot"]
        self._manager = ControllerManager(node) if wanted else None
        self._switched = False
        """Whether the forward controller has, or may have, been given the arm."""
        self._autostart = bool(settings["autostart"] and self._fallback)
        self._checking: Any = None
        self._ending = False
        group = ReentrantCallbackGroup()
        for job in (self.start, self.stop, self.reset):
            name = f"~/{job.__name__}"
            node.create_service(Trigger, name, self._service(job), callback_group=group)
        if self._manager:
            node.hot_timer(_CHECK_PERIOD, self._check_soon)
        if self._fallback:
            self._heartbeat = node.create_publisher(Bool, "~/heartbeat", RELIABLE)
            node.hot_timer(_HEARTBEAT_PERIOD, self._beat)

    def start(self) -> str:
        """Check the joints, send the holding torque, and have the controllers switched."""
        node, controller, manager = self._node, self._controller, self._manager
        self._autostart = False
        controller.status.started()
        if controller.state == ACTIVE:
            return "already active"
        note = ""
        if manager and not self._fallback and manager.is_absent():
            manager, note = (
                None,
                "; no ros2_control was found, so the order of 'joints' is unchecked",
            )
        if manager:
            manager.check_joints(node.joints)
            manager.check_interfaces()
            manager.check_loaded()
        with self._exclusive():
            if self._ending:
                raise RobotDynamicsError("the node is shutting down")
            with node.lock:
                if controller.tick and not controller.unready:
                    check_stability(controller.setup.robot, controller.tick.q)
                controller.start()
            if manager:
                self._switch_to_forward(manager)
        if controller.cause:
            raise RobotDynamicsError(f"it started, and faulted at once: {controller.cause}")
        return f"active in mode {controller.settings.mode}{note}"

    def stop(self) -> str:
        """Brake, and hand the arm back. If that fails, keep holding it."""
        node, controller = self._node, self._controller
        self._autostart = False
        with self._exclusive():
            with node.lock:
                controller.cancel("the controller was stopped")
                was_idle = controller.state == IDLE
            self._wait(lambda: not controller.moving or bool(controller.unready or node.error))
            self._hand_back()
            node.release()
        if was_idle:
            return "already idle"
        return f"idle: '{self._fallback}' holds the arm" if self._fallback else f"idle: {_CAN_FALL}"

    def reset(self) -> str:
        """Clear a fault. Whoever holds the arm keeps holding it."""
        node, controller = self._node, self._controller
        if not controller.cause:
            return "there is no fault"
        if controller.state == FAULT and self._manager and not self._switched and self._fallback:
            node.release()
        with node.lock:
            controller.reset()
        if controller.state == ACTIVE:
            return "the fault is cleared, and the arm is held where it is"
        return "the fault is cleared: call ~/start to take the arm again"

    def shut_down(self) -> str:
        """Stop for good: a start that is already under way must not take the arm afterwards."""
        self._ending = True
        return self.stop()

    def on_fault(self) -> None:
        """Have the fallback take the arm. Safe on the hot loop."""
        if self._fallback:
            self.worker.submit(self._check)

    def _switch_to_forward(self, manager: ControllerManager) -> None:
        node, controller = self._node, self._controller
        try:
            if not self._wait(lambda: controller.command is not None) or controller.cause:
                raise RobotDynamicsError(controller.cause or "no joint state came to answer")
            self._switched = True
            manager.to_forward()
        except RobotDynamicsError as error:
            # A switch that timed out may still have happened: let go only once it is undone.
            try:
                self._hand_back()
            except RobotDynamicsError:
                with node.lock:
                    controller.trip(f"the start failed: {error}")
            else:
                node.release()
            raise

    def _hand_back(self) -> None:
        with self._turn:
            if self._manager and self._fallback and self._switched:
                self._manager.to_fallback()
                with self._node.lock:
                    self._switched = False
                    self._beat()
                self._node.get_logger().info(f"'{self._fallback}' holds the arm")
            self._switched = False

    def _beat(self) -> None:
        self._heartbeat.publish(Bool(data=self._switched))

    def _check_soon(self) -> None:
        if self._checking is None or self._checking.done():
            self._checking = self.worker.submit(self._check)

    def _check(self) -> None:
        """Do what is due: an automatic start, a hand-back, or a look at who has the arm."""
        node, controller, manager = self._node, self._controller, self._manager
        try:
            if self._autostart and not controller.unready:
                self.start()
            elif controller.state == FAULT and self._fallback:
                self._hand_back()
            elif manager and self._switched and (lost := manager.inactive_forward()):
                with node.lock:
                    if not self.under_way:
                        controller.trip(f"'{lost[0]}' is no longer active, so commands go nowhere")
        except RobotDynamicsError as error:
            node.get_logger().error(f"hand-over failed: {error}", throttle_duration_sec=5.0)

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with self._turn:
            self.under_way = True
            try:
                yield
            finally:
                self.under_way = False

    def _wait(self, condition: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + _LONGEST_BRAKING
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.002)
        return condition()

    def _service(self, job: Callable[[], str]) -> Callable[[Any, Any], Any]:
        async def serve(_: Any, response: Any) -> Any:
            result = await self.worker.submit(job)
            response.success, response.message = isinstance(result, str), str(result)
            if response.success:
                self._node.get_logger().info(f"~/{job.__name__}: {result}")
            else:
                self._node.get_logger().error(f"~/{job.__name__} failed: {result}")
            return response

        return serve
