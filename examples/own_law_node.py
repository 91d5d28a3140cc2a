"""The law of own_law.py as a ROS node of your own, against the simulator's node.

It is for the simulator alone: it has none of the limits and checks that a real arm needs.
"""

import numpy as np
from own_law import DT, DURATION, ROBOT, TARGET, law, model
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from ros_sandbox import sandbox
from sensor_msgs.msg import JointState


class OwnController(Node):
    def __init__(self):
        super().__init__("own_controller")
        self.positions = {}  # by stamp, as the simulator repeats a state that gets no answer
        self.commands = self.create_publisher(JointState, "effort_controller/commands", 1)
        self.create_subscription(JointState, "joint_states", self.answer, qos_profile_sensor_data)

    def answer(self, state):
        order = [state.name.index(joint) for joint in model.joint_names]
        q, v = np.array(state.position)[order], np.array(state.velocity)[order]
        # The header tells the simulator which state this command is for.
        command = JointState(header=state.header, name=model.joint_names, effort=law(q, v).tolist())
        self.commands.publish(command)
        self.positions[state.header.stamp.sec, state.header.stamp.nanosec] = q


simulator = {"robot": ROBOT, "time_step": DT, "lockstep": True, "command_type": "joint_state"}
with sandbox(simulator=simulator) as spin_until:
    node = OwnController()
    spin_until(node, lambda: len(node.positions) >= round(DURATION / DT))

positions = np.array(list(node.positions.values()))
print(f"Over ROS, the arm ends {abs(TARGET - positions[-1]).max():.4e} rad from the target.")
