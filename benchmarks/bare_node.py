"""The least that an rclpy node can do: answer each joint state with seven zeros."""

from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_dynamics.nodes.runtime.qos import RELIABLE, STATES_IN

if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("bare")
    publisher = node.create_publisher(Float64MultiArray, "effort_controller/commands", RELIABLE)
    zeros = Float64MultiArray(data=[0.0] * 7)
    node.create_subscription(
        JointState, "joint_states", lambda _: publisher.publish(zeros), STATES_IN
    )
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
