"""A Python client that sends the controller a goal, as MoveIt does, and waits for the result.

It brings up a simulated UR5e of its own. `send_goal` needs only a node, and control_msgs.
"""

from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTrajectoryControllerState
from rclpy.action import ActionClient
from rclpy.node import Node
from ros_sandbox import sandbox
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

import robot_dynamics as rd

JOINTS = rd.load_model("ur5e").joint_names
TARGET = [0.5, -0.8, 0.6, -0.4, 0.3, 0.2]


def send_goal(node, spin_until, positions, seconds):
    """Move there, and return the action's result and the controller's last state."""
    client = ActionClient(
        node, FollowJointTrajectory, "dynamics_controller/follow_joint_trajectory"
    )
    states = []
    node.create_subscription(
        JointTrajectoryControllerState, "dynamics_controller/controller_state", states.append, 1
    )
    spin_until(node, lambda: states and client.server_is_ready())

    # One point is enough: the controller starts from where the arm is.
    point = JointTrajectoryPoint(
        positions=positions,
        velocities=[0.0] * len(JOINTS),
        accelerations=[0.0] * len(JOINTS),
        time_from_start=Duration(sec=seconds),
    )
    trajectory = JointTrajectory(joint_names=JOINTS, points=[point])
    sent = client.send_goal_async(FollowJointTrajectory.Goal(trajectory=trajectory))
    spin_until(node, sent.done)
    # Every goal is accepted. A bad one is then aborted, with the reason in its result.
    finished = sent.result().get_result_async()
    spin_until(node, finished.done)
    states.clear()
    spin_until(node, lambda: len(states) > 1)  # the first may be from before the end
    client.destroy()
    return finished.result().result, states[-1]


# In lock-step the simulator waits for each command, so a busy machine does no harm.
simulator = {"robot": "ur5e", "lockstep": True}
controller = {
    "robot": "ur5e",
    "mode": "computed_torque",
    "autostart": True,
    "use_sim_time": True,
    "state_timeout": 60.0,
}
with sandbox(simulator=simulator, controller=controller) as spin_until:
    result, state = send_goal(Node("goal_client"), spin_until, TARGET, seconds=1)

if result.error_code != FollowJointTrajectory.Result.SUCCESSFUL:
    raise SystemExit(f"The goal failed: {result.error_string}")
miss = max(abs(q - goal) for q, goal in zip(state.feedback.positions, TARGET, strict=True))
print(f"The goal succeeded, and the arm is {miss:.1e} rad from it.")
