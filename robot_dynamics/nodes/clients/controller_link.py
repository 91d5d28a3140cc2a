"""The running controller as a script or a command uses it, over ROS."""

from __future__ import annotations

import json
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import InertiaStamped, PoseStamped, WrenchStamped
from rcl_interfaces.msg import Parameter as ParameterMessage
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.configuration import CONTROLLER_PARAMETERS, changed, configure
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.core.parameter_file import File
from robot_dynamics.control.core.settings import MODE_NAMES
from robot_dynamics.control.reference import requests
from robot_dynamics.control.reference.goal import INVALID_GOAL, Goal, Outcome, Refusal, Tolerances
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.control.reference.wrench import six_numbers
from robot_dynamics.control.samples import titles
from robot_dynamics.control.tuning.report import TuningReport
from robot_dynamics.errors import InputError, RobotDynamicsError, RobotDynamicsWarning
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model
from robot_dynamics.nodes.clients.client import connect, trajectory_message
from robot_dynamics.nodes.runtime.geometry import pose_message, wrench_message
from robot_dynamics.nodes.runtime.payload import payload_message
from robot_dynamics.nodes.runtime.qos import BATCHES, LATCHED, RELIABLE
from robot_dynamics.nodes.runtime.stamps import seconds

T = TypeVar("T")

# A new mode or payload may have to compile, and a goal be checked point by point.
_COMPILE_TIME, _TIME_PER_POINT = 120.0, 1e-3
_BATCHES_KEPT = 32
_POLL = 0.02


class ControllerLink:
    """Talks to the controller of that name, and gives up after `timeout` seconds of silence.

    ROS runs on a thread of its own. So samples are taken whatever the caller does meanwhile, and
    Ctrl-C stays the caller's.
    """

    def __init__(self, name: str, timeout: float) -> None:
        self.timeout, self._closed = timeout, False
        self._jobs: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._interrupts: list[int] = []
        self._batches: deque[Array] = deque(maxlen=_BATCHES_KEPT)
        self._news, self._heard = threading.Event(), time.monotonic()
        self._sent: Any = None
        self._robot: Model | File | None = None
        self._refusals: str | None = None
        self.titles: list[str] = []
        self.sinks: list[Callable[[Array], None]] = []
        """Each is given every batch of samples, on the link's thread."""
        with ExitStack() as stack:
            self.client = stack.enter_context(connect("arm", self._interrupts))
            node = self.client.node
            self.name = name = node.resolve_topic_name(name)
            self._space = name.rpartition("/")[0]
            self.health = self.client.health_of(name)
            node.create_subscription(Float64MultiArray, f"{name}/samples", self._take, BATCHES)
            self._joint_targets = node.create_publisher(
                JointState, f"{name}/target_joint", RELIABLE
            )
            self._pose_targets = node.create_publisher(PoseStamped, f"{name}/target_pose", RELIABLE)
            self._wrench_targets = node.create_publisher(
                WrenchStamped, f"{name}/target_wrench", RELIABLE
            )
            self._payloads: Any = None
            self.client.service(Trigger, f"{name}/hold")  # Ctrl-C must not wait for discovery.
            self._tuner = self.client.service(SetParametersAtomically, f"{name}/tune_with")
            self._action: Any = None
            with suppress(ImportError):  # It has no wheel, and only goals need it.
                from control_msgs.action import FollowJointTrajectory

                action = f"{name}/follow_joint_trajectory"
                self._action = ActionClient(node, FollowJointTrajectory, action)
                stack.callback(self._action.destroy)
            self._thread = threading.Thread(target=self._serve, daemon=True)
            self._thread.start()
            stack.callback(self._end_thread)
            self._require(
                lambda: self.health and self._tuner.service_is_ready(),
                f"no controller {name} answers: start one, or give its name with its namespace",
            )
            self._heard = time.monotonic()
            while not self._batches:
                self.advance()
            self._stack = stack.pop_all()

    def close(self) -> None:
        """Leave the ROS graph."""
        self._stack.close()

    def load(self, robot: Model | File | None = None) -> None:
        """Set `model` and `settings` to the controller's. `robot` stands in for its description."""
        self._robot = robot or self._robot
        names = [p.name for p in CONTROLLER_PARAMETERS if p.name not in ("mode", "laws")]
        answer = self._call(GetParameters, "get_parameters", GetParameters.Request(names=names))
        given = {
            name: Parameter.from_parameter_msg(ParameterMessage(name=name, value=value)).value
            for name, value in zip(names, answer.values, strict=False)
        }
        if self._robot:
            given |= {"robot": "", "robot_description": ""}
        elif not (given.get("robot") or given.get("robot_description")):
            given["robot_description"] = self._description()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", RobotDynamicsWarning)  # The node has given them.
                model, self.settings, _ = configure(self._robot, None, given)
        except RobotDynamicsError as error:
            remedy = "" if self._robot else "give the robot, as the controller's cannot be read: "
            raise InputError(f"{remedy}{error}") from None
        if titles(model.joint_names, self.settings.joints) != self.titles:
            raise InputError(f"robot '{model.name}' does not have the joints of {self.name}'s")
        self._bare = self._model = replace(model, payload=None)
        self._load: tuple[str, str] = ("", "")

    @property
    def model(self) -> Model:
        """The controller's robot, with the payload that it now knows of."""
        load = (self.health["payload_frame"], self.health["payload_inertia"])
        if load != self._load:
            self._model, self._load = self._bare, load
            if load[0]:
                inertia = Inertia.from_parameters([float(x) for x in load[1].split()])
                self._model = self._bare.with_payload(inertia, load[0])
        return self._model

    @property
    def status(self) -> tuple[str, str, str]:
        """The state, the cause of a fault, and the mode."""
        health = self.health.copy()
        return health["state"], health["cause"], health["mode"]

    @property
    def time(self) -> float:
        """The stamp of the newest sample."""
        return float(self._batches[-1][-1, 0])

    def recent(self) -> Array:
        """Return the newest samples."""
        return np.concatenate(self._batches.copy())

    def advance(self, until: float = np.inf) -> None:
        """Wait a moment for samples. Raise why a target or a payload of ours was refused."""
        if self._news.wait(_POLL):
            self._news.clear()
        elif time.monotonic() - self._heard > self.timeout:
            raise RobotDynamicsError(
                f"no joint state has come through {self.name} for {self.timeout:g} s: look at "
                f"the arm and at its log. It last said: {self.health['message']}"
            )
        if self._refusals is not None and self._refusals != self.health["refusals"]:
            self._refusals = None
            raise Refusal(self.health["last_refusal"])

    def start(self) -> None:
        self._trigger("start")
        self._await(lambda: self.status[0] != "idle")

    def stop(self) -> None:
        self._trigger("stop")
        self._await(lambda: self.status[0] == "idle")

    def reset(self) -> None:
        self._trigger("reset")
        self._await(lambda: not self.status[1])

    def hold(self) -> None:
        """Brake, whatever is under way or on its way."""
        if sent := self._sent:
            self.on_thread(lambda: self.client.wait(sent.done, self.timeout))
        self._trigger("hold")

    def follow(self, waypoints: Waypoints, tolerances: Tolerances) -> Goal:
        """Send a goal, and return it once it has begun. Raise a Refusal if it does not begin."""
        if not self._action:
            raise RobotDynamicsError(
                "a goal needs control_msgs: install ros-$ROS_DISTRO-control-msgs, or with no ROS "
                "run scripts/setup"
            )
        from control_msgs.action import FollowJointTrajectory
        from control_msgs.msg import JointTolerance

        self._require(self._action.server_is_ready, f"{self.name} takes no goals: look at its log")
        goal, begun = Goal(), threading.Event()
        message = trajectory_message(waypoints.names, *waypoints.tables())
        request = FollowJointTrajectory.Goal(trajectory=message)
        for field, given in (("path", tolerances.path), ("goal", tolerances.goal)):
            entries = [
                JointTolerance(name=n, position=q, velocity=v) for n, (q, v) in given.items()
            ]
            setattr(request, f"{field}_tolerance", entries)

        def on_feedback(news: Any) -> None:
            if (elapsed := seconds(news.feedback.desired.time_from_start)) > 0:
                goal.start = seconds(news.feedback.header.stamp) - elapsed
                begun.set()

        def on_result(future: Any) -> None:
            ended = future.result()
            code, text = ended.result.error_code, ended.result.error_string
            cancelled = ended.status == GoalStatus.STATUS_CANCELED
            goal.outcome = Outcome(INVALID_GOAL if cancelled else code, text)

        def send() -> None:
            self._sent = self._action.send_goal_async(request, on_feedback)
            patience = self.timeout + _TIME_PER_POINT * len(message.points)
            self.client.require(self._sent.done, patience, f"{self.name} did not take the goal")
            self._sent.result().get_result_async().add_done_callback(on_result)

        self.on_thread(send)
        while not (begun.is_set() or goal.done):
            self.advance()
        if not begun.is_set() and goal.outcome and goal.outcome.code:
            raise Refusal(goal.message, goal.outcome.code)
        return goal

    def set_target(self, joints: Any, pose: Any, wrench: Any) -> None:
        if wrench is not None:
            self._publish(self._wrench_targets, wrench_message(six_numbers(wrench).tolist()))
        if joints is not None:
            names, positions = requests.named_positions(Joints(self.model, self.settings), joints)
            self._publish(self._joint_targets, JointState(name=names, position=positions.tolist()))
        if pose is not None:
            self._publish(self._pose_targets, pose_message(*requests.place(pose)))

    def set(self, **parameters: Any) -> None:
        # The node alone knows the names of its own laws.
        mode = getattr(parameters.get("mode"), "__name__", parameters.get("mode"))
        known = parameters | ({"mode": mode if mode in MODE_NAMES else None} if mode else {})
        settings = changed(self.settings, **known)
        values = {name: getattr(settings, name) for name in parameters}
        values |= {"mode": str(mode)} if mode else {}
        # To ROS, no value means that the parameter is to go.
        messages = [
            Parameter(name, value="null" if value is None else value).to_parameter_msg()
            for name, value in values.items()
        ]
        request = SetParametersAtomically.Request(parameters=messages)
        service = (SetParametersAtomically, "set_parameters_atomically")
        if not (result := self._call(*service, request, _COMPILE_TIME).result).successful:
            raise InputError(result.reason)
        self.settings = settings
        self._await(lambda: self.status[2] == values.get("mode", self.status[2]))

    def set_payload(self, inertia: Inertia | None, frame: str) -> None:
        wanted = self._bare.with_payload(inertia, frame).payload if inertia else None
        if not self._payloads:
            make, topic = self.client.node.create_publisher, f"{self._space}/payload"
            self._payloads = self.on_thread(lambda: make(InertiaStamped, topic, LATCHED))
        self._publish(self._payloads, payload_message(inertia or Inertia(0.0), frame))

        def is_taken() -> bool:
            if not (wanted and wanted.inertia.mass and (load := self.model.payload)):
                return not (self.model.payload or (wanted and wanted.inertia.mass))
            same = np.allclose(load.inertia.parameters, wanted.inertia.parameters, 1e-9, 1e-12)
            return load.frame == wanted.frame and same

        if not self._await(is_taken, _COMPILE_TIME):
            raise RobotDynamicsError(f"{self.name} did not take the payload: look at its log")

    def tune(
        self, reach: Any, joints: list[str], show: Callable[[float, str], None]
    ) -> TuningReport:
        options = {"joints": joints, "reach": reach}
        messages = [Parameter(k, value=x).to_parameter_msg() for k, x in options.items()]
        request = SetParametersAtomically.Request(parameters=messages)
        answer, busy = self.on_thread(lambda: self._tuner.call_async(request)), time.monotonic()
        while not answer.done():
            self.advance()
            share, _, doing = self.health["tuning"].partition(" ")
            if doing:
                busy = time.monotonic()
                show(float(share), doing)
            elif time.monotonic() - busy > self.timeout:
                raise RobotDynamicsError(f"{self._tuner.srv_name} did not answer")
        if not (result := answer.result().result).successful:
            raise RobotDynamicsError(result.reason)
        self.load()
        self._await(lambda: not self.health["tuning"])
        return TuningReport(**json.loads(result.reason))

    def _publish(self, publisher: Any, message: Any) -> None:
        if not publisher.get_subscription_count():
            self._require(publisher.get_subscription_count, f"nobody hears {publisher.topic_name}")
        if self._refusals is None:
            self._refusals = self.health["refusals"]
        publisher.publish(message)

    def _await(self, condition: Callable[[], bool], timeout: float = 2.0) -> bool:
        """Wait for /diagnostics, which comes a moment after a service's answer."""
        deadline = time.monotonic() + timeout
        while not (met := condition()) and time.monotonic() < deadline:
            self.advance()
        return met

    def _trigger(self, service: str) -> None:
        if not (answer := self._call(Trigger, service, Trigger.Request())).success:
            raise RobotDynamicsError(answer.message)

    def _call(self, kind: type, service: str, request: Any, patience: float = 0.0) -> Any:
        name, timeout = f"{self.name}/{service}", self.timeout + patience
        answer = self.on_thread(lambda: self.client.call(kind, name, request, timeout))
        self._heard = time.monotonic()
        return answer

    def _require(self, condition: Callable[[], T], complaint: str) -> T:
        return self.on_thread(lambda: self.client.require(condition, self.timeout, complaint))

    def _description(self) -> str:
        topic, heard = f"{self._space}/robot_description", list[str]()
        subscribe = self.client.node.create_subscription
        self.on_thread(lambda: subscribe(String, topic, lambda m: heard.append(m.data), LATCHED))
        return self._require(lambda: heard, f"nothing on {topic}: give the robot")[0]

    def _take(self, message: Float64MultiArray) -> None:
        self.titles = self.titles or message.layout.dim[1].label.split("\t")
        rows = np.array(message.data).reshape(-1, message.layout.dim[1].size)
        if self._batches and rows[-1, 0] == self.time:
            return
        for sink in tuple(self.sinks):
            sink(rows)
        self._batches.append(rows)
        self._heard = time.monotonic()
        self._news.set()

    def on_thread(self, job: Callable[[], T]) -> T:
        """Have the link's thread do a job. An interruption here ends the job too."""
        answer: Future[T] = Future()
        self._jobs.append((job, answer))
        try:
            while self._thread.is_alive():
                if wait([answer], 0.1).done:
                    return answer.result()
        except KeyboardInterrupt:
            if not answer.cancel():
                self._interrupts.append(signal.SIGINT)
            raise
        raise RobotDynamicsError(f"the link to {self.name} is closed")

    def _serve(self) -> None:
        while not self._closed:
            with suppress(KeyboardInterrupt):
                self.client.wait(lambda: self._jobs or self._closed, 1.0)
            if self._jobs:
                job, answer = self._jobs.popleft()
                self._interrupts.clear()
                if answer.set_running_or_notify_cancel():
                    try:
                        answer.set_result(job())
                    except (Exception, KeyboardInterrupt) as error:
                        answer.set_exception(error)

    def _end_thread(self) -> None:
        self._closed = True
        self._interrupts.append(signal.SIGINT)
        self._thread.join()
