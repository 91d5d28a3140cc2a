"""From state to command over DDS at 1 kHz: the controller, with a goal running, and a bare node."""

import argparse
import os
import time
from pathlib import Path

import numpy as np
from side_by_side import Report, robot_file, robots

# isort: split
from closed_loop import inner_pose
from controller_clients import Client, move_to
from ros_harness import Ros
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_dynamics.nodes.runtime.hot_loop import HotLoop
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.stamps import time_message

TURN = 250


class Driver:
    """Plays the robot for the node in one namespace."""

    def __init__(self, ros, namespace, state):
        self.state, self.answered, self.trips = state, None, []
        self.loop = HotLoop(ros.context)
        topic = f"{namespace}/effort_controller/commands"
        commands = ros.node.create_subscription(
            Float64MultiArray, topic, lambda _: None, RELIABLE, callback_group=self.loop.group
        )
        self.loop.listen(commands, self.on_command, None)
        self.states = ros.publisher(JointState, f"{namespace}/joint_states")
        ros.until(self.round_trip, "a first answer")

    def on_command(self, _):
        self.answered = time.perf_counter()

    def round_trip(self):
        self.state.header.stamp, self.answered = time_message(time.time_ns()), None
        sent = time.perf_counter()
        self.states.publish(self.state)
        while not self.answered and time.perf_counter() < sent + 1.0:
            self.loop.turn()
        time.sleep(max(0.0, sent + 0.001 - time.perf_counter()))
        return self.answered and self.answered - sent

    def take_turn(self):
        self.trips += filter(None, (self.round_trip() for _ in range(TURN)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=20, help=f"of {TURN} states for each node")
    turns, report, path = parser.parse_args().turns, Report(), robot_file("panda")
    model = robots.load(path)
    joints, q = model.joint_names[:7], inner_pose(model)[:7]
    state = JointState(name=joints, position=q.tolist(), velocity=[0.0] * 7, effort=[0.0] * 7)
    folders = [str(Path(__file__).resolve().parents[1]), os.environ.get("PYTHONPATH", "")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    with Ros() as ros:
        # While the other node has its turn, this one hears nothing.
        settings = {"robot": path, "joints": joints, "autostart": True, "state_timeout": 600}
        controller = ros.start("controller", settings, "ours")
        ros.start("benchmarks.bare_node", namespace="bare")
        ours, bare = Driver(ros, "ours", state), Driver(ros, "bare", state)
        arm = Client(ros, "/ours", hears_states=False)
        arm.send(move_to(q + 1e-3, 3600.0, joints))
        # The goal runs on. Its feedback, if this process listened, would delay the measuring.
        ros.result(ros.executor.create_task(arm.action.destroy))
        for _ in range(turns):
            ours.take_turn()
            bare.take_turn()
        assert "fault" not in controller.output and "aborted" not in controller.output
        ours.loop.close()
        bare.loop.close()
    for what, percent, target in (("median", 50, 1.25), ("99th percentile", 99, None)):
        a, b = (np.percentile(driver.trips, percent) * 1e6 for driver in (ours, bare))
        detail = f"{a:.0f} us against {b:.0f} us, of {len(ours.trips)} and {len(bare.trips)} trips"
        report.line(f"round trip over a bare node's, {what}", a / b, detail, target)
    report.finish()


if __name__ == "__main__":
    main()
