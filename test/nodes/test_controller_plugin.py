"""The node as the front end of the plugin's C, over DDS."""

import threading
import time
from queue import Empty, SimpleQueue
from signal import SIGKILL

import numpy as np
import pytest

pytest.importorskip("controller_manager_msgs")

from c_plugin import ROBOT, Plugin
from closed_loop import inner_pose, load
from controller_clients import Client, move_to, trajectory
from controller_manager_msgs.msg import ControllerState
from controller_manager_msgs.srv import ListControllers, SwitchController
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.stamps import time_message
from robot_dynamics.realtime.protocol import Heading
from robot_dynamics.simulation.plant import Plant

NAMES, RATE = load(ROBOT).joint_names, 250
NODE = {"robot": ROBOT, "rate": RATE, "plugin": "plugin", "state_timeout": 3.0, "look_ahead": 0.1}


class Manager:
    """Plays the manager and the C++ shell. Its clock waits for a front end that leads."""

    def __init__(self, ros):
        self.plant = Plant(load(ROBOT), inner_pose(load(ROBOT)), dt=1 / RATE)
        self.wanted = self.active = self.waits = self.ended = False
        self._plugin, self._orders, node = Plugin(), SimpleQueue(), ros.node
        self._states = node.create_publisher(JointState, "joint_states", RELIABLE)
        self._reports = node.create_publisher(Float64MultiArray, "plugin/reports", 64)
        node.create_subscription(Float64MultiArray, "plugin/orders", self._orders.put, 64)
        node.create_service(ListControllers, "controller_manager/list_controllers", self._list)
        node.create_service(SwitchController, "controller_manager/switch_controller", self._switch)
        self.thread = threading.Thread(target=self._run)
        self.thread.start()

    def _list(self, _, response):
        state = "active" if self.active else "inactive"
        response.controller = [ControllerState(name="plugin", state=state)]
        return response

    def _switch(self, request, response):
        self.wanted = response.ok = request.activate_controllers == ["plugin"]
        while not self.active:
            time.sleep(0.001)
        return response

    def _run(self):
        plant, plugin, ticks, unanswered = self.plant, self._plugin, 0, 0
        while not self.ended:
            try:
                message = self._orders.get(timeout=0.001).data
                plugin.receive(message)
                self.waits, unanswered = bool(Heading(*message[:4]).leads), 0
            except Empty:
                pass
            if self.wanted and not self.active:
                self.active = plugin.activate(plant.q, plant.v).size > 0
            if not (self.waits and self.active and unanswered > 3):
                ticks, unanswered = ticks + 1, unanswered + self.active
                if self.active:
                    plant.command(plugin.update(ticks / RATE, plant.q, plant.v)[:2])
                    plant.step()
            state = JointState(name=NAMES, position=plant.q.tolist(), velocity=plant.v.tolist())
            state.header.stamp = time_message(ticks * 10**9 // RATE)
            self._states.publish(state)
            self._reports.publish(Float64MultiArray(data=plugin.report().tolist()))

    def let_pass(self, ros, seconds):
        end = self.plant.time + seconds
        ros.until(lambda: self.plant.time > end, "simulated time to pass")


@pytest.fixture
def manager(ros):
    manager = Manager(ros)
    yield manager
    manager.ended = True
    manager.thread.join()


def test_a_node_leads_the_plugin_dies_and_is_succeeded(ros, manager):
    node, arm, plant = ros.start("controller", NODE), Client(ros, hears_states=False), manager.plant
    arm.health(lambda message, values: "plugin" not in message and float(values["state_rate"]))
    response = arm.call("start")
    assert response.success, response.message
    target = plant.q + 0.2
    assert arm.outcome(arm.send(move_to(target, 0.6, NAMES)))[1:] == (0, "the goal was reached")
    assert np.abs(plant.q - target).max() < 0.005
    assert 0 < float(arm.health()[1]["max_backend_difference"]) < 1e-9

    assert ros.set_parameter(arm.name, "mode", "pd_feedforward").successful
    stream, target = ros.publisher(JointState, f"{arm.name}/target_joint"), target - 0.05
    for _ in range(15):
        stream.publish(JointState(name=NAMES, position=target.tolist()))
        manager.let_pass(ros, 0.06)
    assert np.abs(plant.q - target).max() < 0.005

    arm.send(trajectory(NAMES, [10.0], [target + 1.0]))
    ros.until(lambda: plant.v.min() > 0.08, "the arm to move")
    node.signal(SIGKILL)
    ros.until(lambda: not node.alive)
    ros.until(manager._orders.empty)
    manager.waits = False
    manager.let_pass(ros, 3.6)
    stopped = plant.q
    ros.start("controller", NODE | {"mode": "pd_feedforward"}).wait_for("now active")
    assert np.abs(plant.q - stopped).max() < 0.005 and (stopped < target + 0.5).all()
    assert "'plugin' holds the arm" in ros.until(lambda: arm.call("stop").message)
