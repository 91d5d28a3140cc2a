"""A node that only shows what the shared base does, for test_node_base.py."""

import sys
import threading

from std_msgs.msg import String

from robot_dynamics.control.core.parameters import Parameter
from robot_dynamics.errors import InputError
from robot_dynamics.nodes.runtime.node import Node
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.spin import run


class Probe(Node):
    def __init__(self):
        super().__init__(
            "probe",
            [Parameter("gain", float, 1.0, "", low=0, live=True), Parameter("fixed", int, 1, "")],
        )
        self.answers = self.create_publisher(String, "answers", RELIABLE)
        self.hot_subscription(String, "questions", self.answer, RELIABLE)
        self.compiling, self.compiled = threading.Event(), threading.Event()
        self.serve("~/compiling", lambda: str(self.compiling.is_set()))
        self.serve("~/finish", lambda: str(self.compiled.set()))

    def answer(self, question):
        if question.data == "crash":
            raise ZeroDivisionError("on purpose")
        self.answers.publish(String(data=f"{question.data} {self.settings['gain']!r}"))

    def reconfigure(self, settings):
        if settings["gain"] == 13:
            raise InputError("unlucky")
        if settings["gain"] == 99:
            self.compiling.set()
            self.compiled.wait(60)

    def last_output(self):
        self.answers.publish(String(data="last"))

    def final_output(self):
        self.answers.publish(String(data="final"))


if __name__ == "__main__":
    sys.exit(run(Probe))
