"""Real nodes as real processes, and a node of the test's own to talk to them."""

import itertools
import os
import threading
import time
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from signal import SIGCONT, SIGINT

import pytest
import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.utilities import get_rmw_implementation_identifier

from robot_dynamics.nodes.bringup.private_domain import private_domain
from robot_dynamics.nodes.bringup.process import Process
from robot_dynamics.nodes.bringup.transport import without_shared_memory
from robot_dynamics.nodes.runtime.qos import RELIABLE

TIMEOUT = 60.0
PROFILE = Path(__file__).parents[1] / "config" / "loopback_udp.xml"


def _wait(condition, timeout, complaint):
    deadline = time.monotonic() + timeout
    for turn in itertools.count():
        if value := condition():
            return value
        assert time.monotonic() < deadline, complaint()
        time.sleep(min(0.002 * (1 + turn), 0.02))
    return None


class WatchedProcess(Process):
    def wait_for(self, text, timeout=TIMEOUT):
        def complaint():
            return f"{self.module} never printed {text!r}:\n{self.output}"

        _wait(lambda: text in self.output or not self.alive, timeout, complaint)
        assert text in self.output, complaint()


class Ros:
    """A private domain on loopback. Leaving it ends every process that it started."""

    def __enter__(self):
        self._stack = ExitStack()
        self.domain = self._stack.enter_context(private_domain())
        self.processes = []
        self.context = rclpy.Context()
        self.context.init(args=[], domain_id=self.domain)
        self.node = rclpy.create_node("test", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._clients = {}
        self._errors = []
        self._done = False
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        with self._stack:
            for process in self.processes:
                process.signal(SIGINT)
            for process in self.processes:
                process.stop(SIGCONT)  # A second SIGINT can make `ros2 launch` abandon its nodes.
                print(f"--- {process.module}\n{process.output}", end="")
                process.close()
            self._done = True
            self.executor.wake()
            self._thread.join(TIMEOUT)
            self.executor.shutdown()
            self.node.destroy_node()
            self.context.shutdown()
        self._raise_callback_error()

    def _spin(self):
        while not self._done:
            try:
                self.executor.spin_once(0.1)
            except rclpy.exceptions.InvalidHandle:
                pass  # The test destroyed an entity that was being waited on.
            except Exception as error:
                self._errors.append(error)

    def _raise_callback_error(self):
        if self._errors:
            errors, self._errors = self._errors, []
            raise errors[0]

    def start(self, module, parameters=None, namespace=None, remap=None, name=None, plain=False):
        """Start a node: one of ours by its short name, or any other module.

        Unless `plain`, it keeps off shared memory, as under the launch files.
        """
        rules = dict(remap or {})
        rules.update({"__ns": "/" + namespace.strip("/")} if namespace else {})
        rules.update({"__node": name} if name else {})
        arguments = [word for old, new in rules.items() for word in ("-r", f"{old}:={new}")]
        if "." not in module and find_spec(f"robot_dynamics.nodes.{module}"):
            module = f"robot_dynamics.nodes.{module}"
        transport = without_shared_memory(os.environ, get_rmw_implementation_identifier(), PROFILE)
        # This process has read its profiles already, so it must keep the LOCALHOST range.
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in {} if plain else transport.items():
                patch.setenv(variable, value)
            process = WatchedProcess(module, ["--ros-args", *arguments, "--"], parameters)
        self.processes.append(process)
        return self.processes[-1]

    def run(self, *words, module="robot_dynamics"):
        """Start the command line in this domain."""
        self.processes.append(WatchedProcess(module, [str(word) for word in words]))
        return self.processes[-1]

    def until(self, condition, what="the condition", timeout=TIMEOUT):
        """Wait until `condition()` is true, and return its value."""

        def complaint():
            outputs = "".join(f"\n--- {p.module}\n{p.output}" for p in self.processes)
            return f"timed out waiting for {what}{outputs}"

        return _wait(lambda: self._raise_callback_error() or condition(), timeout, complaint)

    def listen(self, message_type, topic, qos=RELIABLE):
        """Return a list that grows by every message on a topic."""
        messages = []
        self.node.create_subscription(message_type, topic, lambda m: messages.append(m), qos)
        return messages

    def publisher(self, message_type, topic, qos=RELIABLE, matched=True):
        """Return a publisher, by default once somebody subscribes to it."""
        publisher = self.node.create_publisher(message_type, topic, qos)
        if matched:
            self.until(publisher.get_subscription_count, f"a subscriber to {topic}")
        return publisher

    def result(self, future, what="an answer", timeout=TIMEOUT):
        self.until(future.done, what, timeout)
        return future.result()

    def call(self, service_type, name, request=None):
        """Call a service, once it is there, and return its response."""
        if name not in self._clients:
            self._clients[name] = self.node.create_client(service_type, name)
        client = self._clients[name]
        self.until(client.service_is_ready, f"the service {name}")
        return self.result(client.call_async(request or service_type.Request()), name)

    def set_parameter(self, node, name, value):
        """Set another node's parameter, and return its SetParametersResult."""
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]
