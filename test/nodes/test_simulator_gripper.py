"""GripperCommand, as MoveIt's simple controller manager sends it."""

import math

import pytest
import rigs

pytest.importorskip("rclpy")
pytest.importorskip("control_msgs")

from action_msgs.msg import GoalStatus
from control_msgs.action import GripperCommand
from rclpy.action import ActionClient
from std_srvs.srv import SetBool

FINGER = """<link name="finger"><inertial><mass value="0.02"/>
  <inertia ixx="1e-6" iyy="1e-6" izz="1e-6" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="grip" type="prismatic"><parent link="cart"/><child link="finger"/><axis xyz="0 1 0"/>
  <dynamics friction="2"/><limit lower="0" upper="0.04" effort="20" velocity="0.2"/></joint>"""


def test_the_gripper_arrives_stalls_gives_way_and_refuses_nonsense(ros):
    robot = rigs.slider().source.replace("</robot>", FINGER + "</robot>")
    settings = {"joints": ["slide"], "gripper_joint": "grip", "discovery_time": 0}
    sim = ros.start("simulator", {"robot": robot, "time_step": 0.005, **settings})
    client = ActionClient(ros.node, GripperCommand, "/dynamics_simulator/gripper_cmd")
    ros.until(client.server_is_ready, "the action server")
    feedback = []

    def send(position, max_effort=0.0):
        goal = GripperCommand.Goal()
        goal.command.position, goal.command.max_effort = position, max_effort
        return ros.result(client.send_goal_async(goal, feedback.append))

    def end(goal):
        answer = ros.result(goal.get_result_async())
        return answer.status, answer.result

    def pause(on):
        ros.call(SetBool, "/dynamics_simulator/pause", SetBool.Request(data=on))

    status, result = end(send(0.04))
    assert (status, result.reached_goal) == (GoalStatus.STATUS_SUCCEEDED, True)
    assert result.position == pytest.approx(0.04, abs=1e-4)

    status, result = end(send(0.0, max_effort=1.5))
    assert (status, result.stalled, result.reached_goal) == (
        GoalStatus.STATUS_SUCCEEDED,
        True,
        False,
    )
    assert (result.position, result.effort) == pytest.approx((0.04, -1.5), abs=1e-4)

    pause(True)
    feedback.clear()
    replaced, cancelled = send(0.0), send(0.01)
    assert end(replaced)[0] == GoalStatus.STATUS_ABORTED
    ros.until(lambda: feedback, "feedback")
    # Lyrical's rclpy drops the feedback of a goal in any other state.
    ros.until(lambda: cancelled.status == GoalStatus.STATUS_EXECUTING, "an executing goal")
    ros.result(cancelled.cancel_goal_async())
    assert end(cancelled)[0] == GoalStatus.STATUS_CANCELED
    pause(False)

    assert not send(0.08).accepted
    assert not send(math.nan).accepted
    sim.wait_for("'grip' moves from 0 to 0.04")
    assert "Traceback" not in sim.output
