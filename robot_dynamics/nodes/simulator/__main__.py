"""`dynamics_simulator`: efforts in, joint states out."""

from __future__ import annotations

import sys
import time

from geometry_msgs.msg import InertiaStamped, WrenchStamped
from std_msgs.msg import String
from std_srvs.srv import SetBool

from robot_dynamics.control.core.configuration import described_robot
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.model.model import Model
from robot_dynamics.nodes.parameters.simulator import PARAMETERS, plant_of, untuned_robot
from robot_dynamics.nodes.runtime.health import ERROR, OK, WARN, Health
from robot_dynamics.nodes.runtime.payload import with_payload_message
from robot_dynamics.nodes.runtime.qos import RELIABLE, STATES_IN
from robot_dynamics.nodes.runtime.robot_node import RobotNode
from robot_dynamics.nodes.runtime.spin import run
from robot_dynamics.nodes.simulator.commands import CommandTopics, Parts
from robot_dynamics.nodes.simulator.pacing import LockStep, RealTime
from robot_dynamics.nodes.simulator.states import TOPIC, StateTopics
from robot_dynamics.simulation.hardware.faults import parsed_fault
from robot_dynamics.simulation.scene_file import scene_of

_REPEAT_CHECK = 0.01
_WORRYING_LAG = 0.5


class Simulator(RobotNode):
    """Steps a `Plant` in real time, or in lock-step with whatever commands it."""

    def __init__(self) -> None:
        super().__init__("dynamics_simulator", PARAMETERS)
        self._born = time.monotonic()
        self._paused = False

    def load(self, description: str) -> Model:
        settings = self.settings
        model = described_robot(description, settings, settings["floating_base"])
        if not settings["joints"]:
            settings["joints"] = scene_of(model, settings["scene"]).actuated(model)
        self._described = model
        return model

    def setup(self) -> None:
        if self.settings["preset"] == "geared":
            self.model = untuned_robot(self._described, self.settings)
        self._plant = plant_of(self.model, self.joints, self.settings)
        self._serve_gripper()
        self._refuse_to_share_joint_states()
        self._states = StateTopics(self, self._plant)
        self._commands = CommandTopics(self, self._on_command)
        self.create_subscription(WrenchStamped, "~/push", self._on_push, STATES_IN)
        self.create_subscription(InertiaStamped, "~/payload", self._on_payload, STATES_IN)
        self.create_subscription(String, "~/inject", self._on_inject, RELIABLE)
        self.serve("~/reset", self._reset)
        self.create_service(SetBool, "~/pause", lambda *x: self.hot_loop.call(self._on_pause, *x))
        self.report(self._health)

        step = round(self._plant.dt * 1e9)
        self._pace: LockStep | RealTime
        if self.settings["lockstep"]:
            self._pace = LockStep(step)
            self.hot_timer(_REPEAT_CHECK, self._on_timer)
        else:
            self._pace = RealTime(step, time.time_ns(), time.monotonic_ns())
            self.hot_timer(self._plant.dt, self._on_timer)
        self._states.take(self._pace.stamp)
        self.get_logger().info(
            f"simulating '{self.model.name}' at {1 / self._plant.dt:g} Hz, "
            + ("in lock-step" if self.settings["lockstep"] else "in real time")
        )

    def last_output(self) -> None:
        self._paused = True

    def _serve_gripper(self) -> None:
        self._gripper = None
        if not (joint := self.settings["gripper_joint"]):
            return
        if joint in self.joints:
            raise InputError(f"'gripper_joint' is '{joint}': set 'joints' to the others only")
        self._plant.servo(joint, self._plant.q[self.model.q_index(joint)])
        try:
            from robot_dynamics.nodes.simulator.gripper import GripperServer
        except ImportError:
            self.get_logger().warning("control_msgs is missing, so there is no ~/gripper_cmd")
            return
        self._gripper = GripperServer(self, self._plant, joint)

    def _refuse_to_share_joint_states(self) -> None:
        """Simulated states among a real robot's would have its controller act on them."""
        if not (duration := self.settings["discovery_time"]):
            return
        deadline, topic = self._born + duration, self.resolve_topic_name(TOPIC)
        self.get_logger().info(f"making sure for {duration:g} s that no robot publishes {topic}")
        while True:
            if others := self.get_publishers_info_by_topic(topic):
                name = f"{others[0].node_namespace.rstrip('/')}/{others[0].node_name}"
                raise RobotDynamicsError(
                    f"{'a node' if 'UNKNOWN' in name else name} already publishes {topic}, and "
                    "may be a real robot. Stop it, or simulate in another namespace or "
                    "ROS_DOMAIN_ID."
                )
            if time.monotonic() > deadline:
                return
            time.sleep(0.02)

    def _on_command(self, parts: Parts, answered: int | None) -> None:
        pace = self._pace
        if "position" in parts:
            parts = {**parts, "position": self._states.unwrapped(parts["position"])}
        if isinstance(pace, RealTime):
            self._plant.command(**parts)
        elif not self._paused and pace.accepts(answered, time.monotonic_ns()):
            self._plant.command(**parts)
            self._plant.step()
            while not self._states.take(pace.stamp):
                self._plant.step()
                pace.skip()
            if pace.may_publish:
                self._states.send()

    def _on_timer(self) -> None:
        pace, now = self._pace, time.monotonic_ns()
        if isinstance(pace, LockStep):
            if pace.is_overdue(now):
                self._states.send()
        elif self._paused:
            self._states.send()
        elif steps := pace.steps_due(now):
            for _ in range(steps):
                self._plant.step()
            if self._states.take(pace.stamp):
                self._states.send()

    def _on_push(self, message: WrenchStamped) -> None:
        f, t = message.wrench.force, message.wrench.torque
        try:
            # Off the hot loop, as a new frame compiles. The plant swaps its pushes in one go.
            self._plant.push(message.header.frame_id, [f.x, f.y, f.z, t.x, t.y, t.z])
        except InputError as error:
            self.get_logger().error(f"push ignored: {error}", throttle_duration_sec=2.0)

    def _on_payload(self, message: InertiaStamped) -> None:
        try:
            load = with_payload_message(self.model, message).payload
            carried = (load.inertia, load.frame) if load else (0.0, self.model.root)
            self.hot_loop.call(self._plant.set_payload, *carried)
        except InputError as error:
            self.get_logger().error(f"payload ignored: {error}")

    def _on_inject(self, message: String) -> None:
        try:
            self.hot_loop.call(self._plant.inject, *parsed_fault(message.data))
        except InputError as error:
            self.get_logger().error(f"fault ignored: {error}")
        else:
            self.get_logger().warning(f"injected the fault {message.data}; ~/reset ends it")

    def _reset(self) -> str:
        if self._gripper:
            self._gripper.abort()
        self._plant.reset()
        self._states.take(self._pace.stamp)
        return "back at the initial pose"

    def _on_pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if self._paused and not request.data and isinstance(self._pace, RealTime):
            self._pace.skip_to(time.monotonic_ns())
        self._paused = request.data
        response.success, response.message = True, "paused" if request.data else "running"
        return response

    def _health(self) -> Health:
        lag = 0.0
        if isinstance(self._pace, RealTime) and not self._paused:
            lag = self._pace.lag(time.monotonic_ns()) / 1e9
        values = {"time": self._plant.time, "lag": lag, "ignored_commands": self._commands.ignored}
        if self.settings["discovery_time"] and self.count_publishers(TOPIC) > 1:
            problem = f"another node publishes {TOPIC} too: stop one of the two"
            self.get_logger().error(problem, once=True)
            return Health(ERROR, problem, values)
        if lag > _WORRYING_LAG:
            problem = f"{lag:.1f} s behind real time: raise 'time_step', or set 'lockstep'"
            self.get_logger().warning(problem, throttle_duration_sec=10.0)
            return Health(WARN, problem, values)
        return Health(OK, "paused" if self._paused else "running", values)


def main() -> None:
    """Run the node."""
    sys.exit(run(Simulator))


if __name__ == "__main__":
    main()
