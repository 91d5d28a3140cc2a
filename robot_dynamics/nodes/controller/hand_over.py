"""`~/start`, `~/stop` and `~/reset`: taking the arm from the fallback, and giving it back."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from std_msgs.msg import Bool

from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.control.safety.supervisor import ACTIVE, FAULT, IDLE
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.nodes.clients.controller_manager import ControllerManager
from robot_dynamics.nodes.controller.owner import Owner
from robot_dynamics.nodes.runtime.presence import show_presence
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.worker import Worker

T = TypeVar("T")

_HEARTBEAT_PERIOD = 0.02
_CHECK_PERIOD = 1.0
_LONGEST_BRAKING = 1.5
# ros2_control throws at 0.0087 past a limit, and the joint may still be moving.
_MOST_OVERSHOOT = 0.004
_CAN_FALL = "with no fallback controller, the last gravity torque stays on and the arm can fall"


class HandOver:
    """Each sequence blocks while ros2_control answers, so they run on workers.

    A stop brakes as soon as it is asked for, and has a worker of its own. It overtakes any start
    that has not yet taken the arm, and waits only for a switch that is under way.
    """

    def __init__(self, owner: Owner) -> None:
        self._node = node = owner.node
        self._owner, self._loop, self._call = owner, owner.loop, owner.call
        self._worker, self._stopper = Worker(node), Worker(node)
        self._switching = threading.RLock()
        self._starting = self._ending = False
        self.stops = self._stops_done = 0
        self._fallback: str = node.settings["fallback_controller"]
        # A simulation must never switch the controllers of a real arm that it happens to see.
        self._plugin: str = node.settings["plugin"]
        wanted = self._fallback or self._plugin or node.settings["real_robot"]
        self._manager = ControllerManager(node) if wanted else None
        self._switched = False
        """Whether the forward controller has, or may have, been given the arm."""
        self._fallback_fails = False
        """Whether it took the arm and dropped it, which is not worth trying each second."""
        self._autostart = bool(node.settings["autostart"] and (self._fallback or self._plugin))
        self._checking: Any = None
        owner.on_commanding = lambda: setattr(self, "_switched", True)
        node.serve("~/start", lambda: self._worker.submit(partial(self._start, self.stops)))
        node.serve("~/stop", self._ask_stop)
        node.serve("~/reset", lambda: self._worker.submit(self._reset))
        if self._manager:
            node.hot_timer(_CHECK_PERIOD, self._check_soon)
        if self._fallback:
            self._heartbeat = node.create_publisher(Bool, "~/heartbeat", RELIABLE)
            self._presence = show_presence(node, "~/heartbeat")
            node.hot_timer(_HEARTBEAT_PERIOD, self._beat)
            owner.on_fault = lambda: self._worker.submit(self._check)

    def steer(self, job: Callable[[], T]) -> T:
        """Have the hot loop begin a motion, unless the arm is changing hands."""

        def unless_under_way() -> T:
            if self._under_way:
                raise Refusal("the controller is starting or stopping")
            return job()

        return self._call(unless_under_way)

    def shut_down(self) -> str:
        """Stop for good: a start that is already under way must not take the arm afterwards."""
        self._ending = True
        self._call(self._brake)
        return self._stop()

    @property
    def _under_way(self) -> bool:
        return self._starting or self._ending or self.stops != self._stops_done

    def _start(self, stops_before: int) -> str:
        """Check the joints, send the holding torque, and have the controllers switched."""
        loop, manager, note = self._loop, self._manager, ""
        self._autostart = False
        if loop.cause:
            raise RobotDynamicsError(f"a fault is latched, so reset first: {loop.cause}")
        if loop.state == ACTIVE and not self._under_way:
            return "already active"
        if manager and not (self._fallback or self._plugin) and manager.is_absent():
            manager = None
            note = "; no ros2_control was found, so the order of 'joints' is unchecked"
        if manager:
            manager.check_joints(self._node.joints)
            manager.check_interfaces()
            manager.check_loaded()
        while self._stops_done < stops_before and not self._ending:
            time.sleep(0.002)
        with self._switching:
            try:
                self._starting = True
                if manager and self._fallback and not self._switched:
                    self._fallback_fails = False
                    if warning := manager.prepare_fallback(self._node.joints):
                        self._node.get_logger().warning(warning)
                        note = f"; {warning}"
                self._call(self._take, stops_before)
                if manager:
                    self._switch_to_forward(manager)
            finally:
                self._starting = False
        if loop.cause:
            raise RobotDynamicsError(f"it started, and faulted at once: {loop.cause}")
        return f"active in mode {loop.settings.mode_name}{note}"

    def _take(self, stops_before: int) -> None:
        loop = self._loop
        if self._ending or self.stops != stops_before:
            raise RobotDynamicsError("the controller was stopped before it had taken the arm")
        loop.start()

    def _ask_stop(self) -> Any:
        self._brake()
        return self._stopper.submit(self._stop)

    def _brake(self) -> None:
        self._autostart = False
        self.stops += 1
        self._loop.cancel("the controller was stopped")

    def _stop(self) -> str:
        """Wait for the arm to rest, and hand it back. If that fails, keep holding it."""
        loop = self._loop
        with self._switching:
            try:
                was_idle = loop.state == IDLE
                self._wait(lambda: not loop.moving or bool(loop.unready or self._node.error))
                self._hand_back()
                self._owner.release()
            finally:
                self._stops_done += 1
        if was_idle:
            return "already idle"
        holder = self._fallback or self._plugin
        return f"idle: '{holder}' holds the arm" if holder else f"idle: {_CAN_FALL}"

    def _reset(self) -> str:
        """Clear a fault. Whoever holds the arm keeps holding it."""
        loop = self._loop
        with self._switching:
            if not loop.cause:
                return "there is no fault"
            if loop.state == FAULT and self._fallback and not self._switched:
                self._owner.release()
            self._call(loop.reset)
        if loop.state == ACTIVE:
            return "the fault is cleared, and the arm is held where it is"
        return "the fault is cleared: call ~/start to take the arm again"

    def _switch_to_forward(self, manager: ControllerManager) -> None:
        loop = self._loop
        try:
            if not self._wait(lambda: loop.command is not None) or loop.cause:
                raise RobotDynamicsError(loop.cause or "no joint state came to answer")
            self._switched = True
            manager.to_forward()
            self._wait(lambda: self._owner.commanding)
        except RobotDynamicsError as error:
            # A switch that timed out may still have happened: let go only once it is undone.
            try:
                self._hand_back()
            except RobotDynamicsError:
                self._call(loop.trip, f"the start failed: {error}")
            else:
                self._owner.release()
            raise

    def _hand_back(self) -> None:
        with self._switching:
            if self._manager and self._fallback and self._switched:
                self._switch_to_fallback(self._manager)
                self._switched = False
                self._call(self._beat)
                self._node.get_logger().info(f"'{self._fallback}' holds the arm")
            self._switched = False

    def _switch_to_fallback(self, manager: ControllerManager) -> None:
        """Switch, unless this controller is the safer of the two. If that fails, take it back."""
        can_hold = not (self._ending or self._call(lambda: self._loop.unready))
        if can_hold and manager.enforces_limits and (joint := self._call(self._past_limit)):
            raise RobotDynamicsError(
                f"joint '{joint}' is past its limit, where '{self._fallback}' would fail, so this "
                "controller keeps the arm: send a goal that brings it back"
            )
        try:
            switched = manager.to_fallback()
        except RobotDynamicsError:
            if can_hold and manager.inactive_forward():
                self._fallback_fails = True
                manager.to_forward()
            raise
        if not switched and self._loop.cause and not self._starting:
            # To the monitors, an arm that another controller holds looks frozen or blocked.
            self._node.get_logger().error(
                f"'{self._fallback}' had already been given the arm, by the watchdog or by another "
                "caller, and that may be all that the fault has seen"
            )

    def _past_limit(self) -> str:
        joints, now = self._loop.setup.robot.joints, self._loop.snapshot
        q = now.position if now else joints.lower
        beyond = np.maximum(joints.lower - q, q - joints.upper)
        return joints.names[beyond.argmax()] if beyond.max() > _MOST_OVERSHOOT else ""

    def _beat(self) -> None:
        self._heartbeat.publish(Bool(data=self._switched))

    def _check_soon(self) -> None:
        if self._checking is None or self._checking.done():
            self._checking = self._worker.submit(self._check)

    def _check(self) -> None:
        """Do what is due: an automatic start, a hand-back, or a look at who has the arm."""
        loop, manager, stops = self._loop, self._manager, self.stops
        try:
            if self._autostart and not self._call(lambda: loop.unready):
                self._start(stops)
            elif loop.state == FAULT and self._fallback:
                # A switch that is under way may be about to find that the fallback fails.
                with self._switching:
                    if not self._fallback_fails or self._call(lambda: loop.unready):
                        self._hand_back()
            elif manager and self._switched and (lost := manager.inactive_forward()):
                cause = f"'{lost[0]}' is no longer active, so commands go nowhere"
                self._call(lambda: None if self._under_way else loop.trip(cause))
        except RobotDynamicsError as error:
            self._node.get_logger().error(f"hand-over failed: {error}", throttle_duration_sec=5.0)

    def _wait(self, condition: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + _LONGEST_BRAKING
        while not (met := self._call(condition)) and time.monotonic() < deadline:
            time.sleep(0.002)
        return met
