"""The controller node as MoveIt meets it, against the simulator in lock-step."""

import numpy as np
import pytest

pytest.importorskip("control_msgs")

from action_msgs.msg import GoalStatus
from control_msgs.msg import JointTolerance, JointTrajectoryControllerState
from controller_clients import LOCKSTEP, PATIENT, UR_JOINTS, Client, move_to, trajectory
from geometry_msgs.msg import InertiaStamped
from trajectory_msgs.msg import JointTrajectory

from robot_dynamics.nodes.runtime.qos import LATCHED
from robot_dynamics.nodes.runtime.stamps import nanoseconds, seconds, time_message

SUCCEEDED, CANCELED, ABORTED = (
    GoalStatus.STATUS_SUCCEEDED,
    GoalStatus.STATUS_CANCELED,
    GoalStatus.STATUS_ABORTED,
)


@pytest.fixture(scope="module")
def arm(module_ros):
    client = Client(module_ros)
    module_ros.start("simulator", LOCKSTEP)
    settings = {**PATIENT, "autostart": True}
    client.process = module_ros.start("controller", settings)
    client.wait_until("active")
    return client


def test_a_goal_succeeds_and_its_feedback_is_the_quintic(arm):
    start, feedback = arm.q, []
    handle = arm.send(move_to(start + 0.3, 1.0), feedback.append)
    assert arm.outcome(handle)[:2] == (SUCCEEDED, 0)
    assert feedback and arm.q == pytest.approx(start + 0.3, abs=1e-3)
    for each in (message.feedback for message in feedback):
        s = min(seconds(each.desired.time_from_start), 1.0)
        wanted = start + 0.3 * (10 * s**3 - 15 * s**4 + 6 * s**5)
        assert each.joint_names == UR_JOINTS
        assert each.desired.positions == pytest.approx(wanted, abs=1e-6)
        assert each.actual.positions == pytest.approx(wanted, abs=1e-3)
    assert float(arm.health()[1]["max_backend_difference"]) < 1e-9


def test_a_subset_in_another_order_moves_those_joints_alone(arm):
    start = arm.q
    names = [UR_JOINTS[4], UR_JOINTS[1]]
    assert arm.outcome(arm.send(move_to(start[[4, 1]] + [0.1, -0.05], 0.3, names)))[0] == SUCCEEDED
    assert arm.q - start == pytest.approx([0, -0.05, 0, 0, 0.1, 0], abs=1e-3)


def test_the_controller_state_has_reference_feedback_error_and_output(arm):
    states = arm.ros.listen(JointTrajectoryControllerState, f"{arm.name}/controller_state")
    state = arm.ros.until(lambda: states)[-1]
    assert state.joint_names == UR_JOINTS
    error = np.subtract(state.reference.positions, state.feedback.positions)
    assert state.error.positions == pytest.approx(error, abs=1e-15)
    assert state.output.effort == pytest.approx(arm.states[-1].effort, abs=0.5)


def test_a_cancelled_goal_stops_short_and_is_reported_as_cancelled(arm):
    start = arm.q
    handle = arm.set_moving()
    arm.cancel(handle)
    assert arm.outcome(handle)[0] == CANCELED
    arm.ros.until(lambda: np.abs(arm.states[-1].velocity).max() < 1e-4, "standstill")
    assert np.abs(arm.q - start).max() < 0.9


def test_a_new_goal_aborts_the_one_under_way(arm):
    start = arm.q
    first = arm.set_moving()
    second = arm.send(move_to(start, 0.6))
    assert arm.outcome(first)[:2] == (ABORTED, -1)
    assert arm.outcome(second)[0] == SUCCEEDED


def test_a_message_on_the_topic_ends_the_goal_and_takes_over(arm):
    start = arm.q
    topic = arm.ros.publisher(JointTrajectory, f"{arm.name}/joint_trajectory")
    handle = arm.set_moving()
    topic.publish(move_to(start - 0.02, 0.6))
    assert arm.outcome(handle) == (ABORTED, -1, "another trajectory took over")
    arm.ros.until(lambda: np.abs(arm.q - start + 0.02).max() < 1e-4, "the topic's target")


def test_a_servo_window_stamped_in_the_past_is_followed_and_its_moving_end_braked(arm):
    start, times = arm.q, np.arange(0, 60, 0.5)
    topic = arm.ros.publisher(JointTrajectory, f"{arm.name}/joint_trajectory")
    creep = 0.002 * np.ones((len(times), 1))
    window = trajectory(UR_JOINTS[:1], times, start[0] + creep * times[:, None], creep)
    window.header.stamp = time_message(nanoseconds(arm.states[-1].header.stamp) - 10**8)
    topic.publish(window)
    arm.ros.until(
        lambda: arm.states[-1].velocity[0] == pytest.approx(0.002, rel=0.01), "the window"
    )
    target = arm.q[0] + 0.02
    topic.publish(trajectory(UR_JOINTS[:1], [0.2], [[target]], [[0.2]]))
    arm.ros.until(lambda: arm.q[0] == pytest.approx(target + 0.2 * 0.15 / 2, abs=1e-5), "a stop")


def test_a_stream_is_followed_on_the_topic_and_what_keeps_going_wrong_is_logged_once(arm):
    topic = arm.ros.publisher(JointTrajectory, f"{arm.name}/joint_trajectory")
    start = arm.q[0]

    def jog(offset):
        topic.publish(trajectory(UR_JOINTS[:1], [0.05], [[arm.q[0] + offset]], [[0.3]]))

    arm.ros.until(lambda: jog(0.015) or arm.q[0] > start + 0.05, "the jog")
    for offset in (1.0, 1.1, 1.2):
        seen = len(arm.states)
        jog(offset)
        arm.ros.until(lambda n=seen: len(arm.states) > n + 10, "some ticks")
    arm.health(lambda _, values: "more than 0.1 away" in values["goal"])
    assert arm.process.output.count("more than 0.1 away") == 1


def test_a_refusal_reaches_the_result_the_log_and_the_diagnostics(arm):
    status, code, reason = arm.outcome(arm.send(move_to(arm.q - 1.0, 0.2)))
    assert (status, code) == (ABORTED, -1)
    assert "would need" in reason and "times slower" in reason
    arm.process.wait_for(reason)
    arm.health(lambda _, values: reason in values["goal"])


def test_bad_goals_get_their_codes(arm):
    assert arm.outcome(arm.send(move_to([0.0], 1.0, ["elbow"])))[:2] == (ABORTED, -2)
    late = move_to(arm.q, 0.1)
    late.header.stamp = time_message(1)
    assert arm.outcome(arm.send(late))[:2] == (ABORTED, -3)
    pushing = move_to(arm.q, 0.1)
    pushing.points[0].effort = [1.0] * 6
    assert "has efforts" in arm.outcome(arm.send(pushing))[2]
    strict = [JointTolerance(name=UR_JOINTS[1], position=1e-12)]
    assert arm.outcome(arm.send(move_to(arm.q - 0.1, 0.4), path_tolerance=strict))[1] == -4
    assert arm.outcome(arm.send(move_to(arm.q - 0.1, 0.4), goal_tolerance=strict))[1] == -5


def test_a_storm_of_goals_and_cancels_ends_every_goal_and_no_fault(arm):
    start, rng, handles, results = arm.q, np.random.default_rng(0), [], []
    for k in range(20):
        handles.append(arm.send(move_to(start + rng.uniform(-0.1, 0.1, 6), 0.6)))
        results.append(arm.ask_result(handles[-1]))
        if k % 2:
            arm.cancel(handles[rng.integers(len(handles))])
    last = arm.send(move_to(start, 0.6))
    assert {arm.ros.result(each).status for each in results} <= {SUCCEEDED, CANCELED, ABORTED}
    assert arm.outcome(last)[0] == SUCCEEDED
    assert arm.health()[1]["cause"] == ""


def test_a_goal_of_ten_thousand_points_is_checked_to_its_last(arm):
    times = np.arange(10_000) * 0.01
    positions = arm.q + 0.05 * (1 - np.cos(times))[:, None]
    positions[-1, 2] = 4.0
    message = trajectory(UR_JOINTS, times, positions, np.zeros_like(positions))
    handle = arm.send(message)
    assert "outside its limits" in arm.outcome(handle)[2]
    assert arm.health()[1]["state"] == "active"


def test_a_bad_parameter_is_refused_by_name_and_a_good_one_is_taken(arm):
    for name, value, words in [
        ("mode", "computed_torq", "Did you mean 'computed_torque'"),
        ("bandwidth", [10.0, 10.0], "2 values for 6 joints"),
        ("bandwidth", -1.0, "above 0"),
        ("kp", float("nan"), "finite"),
        ("hardware", "firmware_gravity", "read-only"),
    ]:
        result = arm.ros.set_parameter(arm.name, name, value)
        assert not result.successful and words in result.reason
    assert arm.ros.set_parameter(arm.name, "bandwidth", 20).successful
    assert arm.ros.set_parameter(arm.name, "mode", "gravity_compensation").successful
    assert "change 'mode' first" in arm.outcome(arm.send(move_to(arm.q, 0.2)))[2]
    assert arm.ros.set_parameter(arm.name, "mode", "computed_torque").successful
    assert arm.outcome(arm.send(move_to(arm.q + 0.02, 0.2)))[0] == SUCCEEDED


def test_a_sagging_arm_reaches_its_goal_once_it_is_told_its_payload(arm):
    start, load = arm.q, InertiaStamped()
    load.header.frame_id, load.inertia.m, load.inertia.com.z = "tool0", 0.3, 0.05
    real = arm.ros.publisher(InertiaStamped, "dynamics_simulator/payload")
    arm.ros.until(lambda: real.publish(load) or np.abs(arm.q - start).max() > 0.02, "a sag")
    # How far it sags depends on the pose, and may pass the path's tolerance too.
    anywhere = [JointTolerance(name=name, position=-1.0) for name in UR_JOINTS]
    assert arm.outcome(arm.send(move_to(start, 0.3), path_tolerance=anywhere))[:2] == (ABORTED, -5)
    arm.ros.publisher(InertiaStamped, "payload", LATCHED).publish(load)
    arm.ros.until(lambda: np.abs(arm.q - start).max() < 1e-3, "the arm to rise")
    assert arm.outcome(arm.send(move_to(start + 0.05, 0.3)))[0] == SUCCEEDED
