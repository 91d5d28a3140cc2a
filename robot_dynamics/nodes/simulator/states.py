"""What the simulator publishes: joint states, odometry, contact forces and the clock."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Wrench
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState, MultiDOFJointState

from robot_dynamics.model.model import tree_of
from robot_dynamics.nodes.parameters.simulator import has_floating_base
from robot_dynamics.nodes.runtime.node import Node
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.stamps import time_message
from robot_dynamics.simulation.plant import Plant

TOPIC = "joint_states"


class StateTopics:
    """`take` reads the plant once, so that a state which is sent again is the very same."""

    def __init__(self, node: Node, plant: Plant) -> None:
        self._plant, model = plant, plant.model
        self._state, self._clock = JointState(name=model.joint_names), Clock()
        self._outlets = [(node.create_publisher(JointState, TOPIC, RELIABLE), self._state)]
        if node.settings["lockstep"] or node.get_parameter("use_sim_time").value:
            self._outlets.insert(0, (node.create_publisher(Clock, "/clock", RELIABLE), self._clock))
        self._odometry = None
        if has_floating_base(model):
            base = tree_of(model).bodies[0]
            self._odometry = Odometry(child_frame_id=base.link)
            self._odometry.header.frame_id = "odom"
            self._outlets.append(
                (node.create_publisher(Odometry, "odom", RELIABLE), self._odometry)
            )
        links = [sphere.link for sphere in plant.scene.spheres]
        self._contacts = MultiDOFJointState(joint_names=links, wrench=[Wrench() for _ in links])
        self._contacts.header.frame_id = "odom" if self._odometry else model.root
        contacts = node.create_publisher(MultiDOFJointState, "~/contact_forces", RELIABLE)
        if links:
            self._outlets.append((contacts, self._contacts))
        continuous = [model.joint(name).kind == "continuous" for name in model.joint_names]
        self._wrapped = np.flatnonzero(continuous).tolist() * node.settings["wrap_continuous"]

    def take(self, stamp: int) -> bool:
        """Read the plant's present state, whose time is `stamp` in ns. In a stall there is none."""
        time, position, velocity, effort = self._plant.read()
        if time != self._plant.time:
            return False
        for joint in self._wrapped:
            position[joint] = math.remainder(position[joint], math.tau)
        state = self._state
        state.header.stamp = self._clock.clock = time_message(stamp)
        state.position = array("d", position.tobytes())
        state.velocity = array("d", velocity.tobytes())
        state.effort = array("d", effort.tobytes())
        if self._odometry is not None:
            self._odometry.header.stamp = state.header.stamp
            self._fill(self._odometry)
        if wrenches := self._contacts.wrench:
            self._contacts.header.stamp = state.header.stamp
            for wrench, force in zip(wrenches, self._plant.contact_forces.tolist(), strict=True):
                wrench.force.x, wrench.force.y, wrench.force.z = force
        return True

    def send(self) -> None:
        """Publish what was last taken."""
        for publisher, message in self._outlets:
            publisher.publish(message)

    def unwrapped(self, targets: Sequence[float]) -> list[float]:
        """Return commanded positions with each wrapped joint's in the turn that it is in."""
        plant, nearest = self._plant, list(targets)
        for name in (plant.model.joint_names[joint] for joint in self._wrapped):
            if name in plant.joints:
                k, angle = plant.joints.index(name), plant.q[plant.model.q_index(name)]
                nearest[k] = angle + math.remainder(targets[k] - angle, math.tau)
        return nearest

    def _fill(self, odometry: Odometry) -> None:
        """The pose is in the frame of the floating joint, and the twist in the base's own."""
        q, v = self._plant.q.tolist(), self._plant.v.tolist()
        p, r = odometry.pose.pose.position, odometry.pose.pose.orientation
        linear, angular = odometry.twist.twist.linear, odometry.twist.twist.angular
        p.x, p.y, p.z, r.x, r.y, r.z, r.w = q[:7]
        linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = v[:6]
