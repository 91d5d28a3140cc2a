"""Trajectories and goals, as MoveIt and MoveIt Servo send them."""

import math
import re

import numpy as np
import pytest
from closed_loop import UR_POSE, Loop, load, quintic

from robot_dynamics.control.reference.goal import Refusal, Tolerances
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.trajectory.spline import Spline

NAMES = load("ur5e").joint_names
PAN = NAMES[:1]


@pytest.fixture
def loop():
    return Loop()


def test_a_continuous_joint_at_6_4_sent_from_0_117_to_0_317_moves_0_2():
    loop = Loop("pendulum", [6.4])
    assert loop.finish(loop.send(quintic(["joint1"], [0.117], [0.317], 0.5))).code == 0
    assert loop.q == pytest.approx([6.6], abs=1e-3)


@pytest.mark.parametrize(("point", "end"), [(10.0, 10.0), (-4.0, -4.0), (-3.0, math.tau - 3)])
def test_a_single_point_beyond_half_a_turn_counts_its_turns(point, end):
    controller = Loop("pendulum", [3.0]).controller
    plan = controller.plan(Waypoints(["joint1"], [30.0], [[point]]))
    assert plan.path.positions[-1] == pytest.approx([end])


def test_a_point_that_counts_turns_is_refused_once_the_driver_has_wrapped_the_joint():
    loop = Loop("pendulum", [3.1])
    loop.move(0.1, 0.2)
    loop.run(0.3, lambda m: m.update(position=[math.remainder(m["position"][0], math.tau)]))
    for near in (3.3, 3.3 - math.tau - 0.5):
        end = loop.controller.plan(Waypoints(["joint1"], [9.0], [[near]])).path.positions[-1, 0]
        assert abs(end - 3.2) < 0.5
    with pytest.raises(Refusal, match="unclear which turn 160 rad is on"):
        loop.controller.plan(Waypoints(["joint1"], [300.0], [[160.0]]))


def test_the_fade_onto_a_path_may_not_carry_a_joint_past_its_limit():
    limit = load("ur5e").upper_limits[2]
    loop = Loop(q0=[0, -1.5, limit - 0.02, 0, 0, 0])
    with pytest.raises(Refusal, match="onto the trajectory, joint 'elbow_joint' would reach"):
        loop.send(quintic(NAMES[2:3], [limit - 0.11], [limit - 0.01], 0.12))
    assert not loop.controller.moving


def test_a_continuous_joint_is_shifted_once_so_that_whole_turns_are_kept():
    loop = Loop("pendulum", [-6.2], rate=250)

    def wrapped(message):
        message["position"] = [math.remainder(message["position"][0], math.tau)]

    loop.run(0.01, wrapped)
    start = -6.2 + 2 * math.tau
    loop.send(quintic(["joint1"], [start], [start + 7], 4.0))
    loop.run(4.2, wrapped)
    assert loop.q == pytest.approx([0.8], abs=1e-3)


@pytest.mark.parametrize(
    ("given", "share"), [(0, 0.25), (1, 3 / 16 - 2 / 64), (2, 10 / 64 - 15 / 256 + 6 / 1024)]
)
def test_segments_are_linear_cubic_or_quintic_by_what_the_points_supply(loop, given, share):
    loop.send(Waypoints(PAN, [1.2], [[0.7]], *[[[0.0]]] * given))
    loop.run(0.3)
    assert loop.controller.reference.q[0] == pytest.approx(0.3 + 0.4 * share, abs=1e-9)


def test_a_trajectory_starts_at_its_stamp(loop):
    start = loop.controller.time + 0.1
    loop.send(Waypoints(PAN, [0.2], [[0.35]], [[0.0]]), start=start)
    loop.run(0.099)
    assert loop.q == pytest.approx(UR_POSE, abs=1e-9)
    loop.run(0.101)
    assert loop.controller.reference.q[0] == pytest.approx(0.325)


def test_a_moveit_plan_succeeds_within_half_a_second_of_its_end(loop):
    # Sorted names, a start 0.009 off, a point each 0.1 s, a tiny last speed, a last acceleration.
    times = np.arange(7) * 0.1
    q, v, a = Spline([0, 0.6], [UR_POSE + 0.009, UR_POSE + 0.3], np.zeros((2, 6))).sample(times)
    v[-1] = 1e-4
    order = np.argsort(NAMES)
    goal = loop.send(Waypoints(sorted(NAMES), times, q[:, order], v[:, order], a[:, order]))
    assert loop.finish(goal, timeout=1.1).code == 0
    assert np.abs(loop.errors).max() < 1e-3
    loop.run(0.01)
    assert not loop.controller.reference.a.any() and not loop.controller.reference.v.any()


def test_a_null_move_of_one_point_succeeds(loop):
    assert loop.finish(loop.send(Waypoints(NAMES, [0.0], [UR_POSE])), timeout=0.01).code == 0


def test_with_an_unknown_0_6_kg_a_goal_never_succeeds_while_sagging():
    for mode in ("computed_torque", "pd_feedforward"):
        loop = Loop(mode=mode)
        loop.plant.set_payload(0.6, "tool0")
        outcome = loop.finish(loop.move(0.1, 0.4), timeout=0.9)
        assert np.abs(loop.q - UR_POSE - 0.1).max() > 0.01
        assert outcome.code in (-4, -5) and re.search("joint '.*' is off by", outcome.message)


def test_with_integral_action_and_time_that_goal_converges():
    loop = Loop("example:ur5", UR_POSE, integral_rate=4)
    loop.plant.set_payload(0.6, "tool0")
    tight = dict.fromkeys(loop.names, (0.001, 0.0))
    assert loop.finish(loop.move(0.1, 0.4, Tolerances(goal=tight, goal_time=2.0))).code == 0
    assert loop.q == pytest.approx(UR_POSE + 0.1, abs=1e-3)


@pytest.mark.parametrize(
    ("tolerances", "code"),
    [
        (Tolerances(), -5),
        (Tolerances(goal={"joint1": (0.0, 0.0)}), -5),
        (Tolerances(goal={"joint1": (0.1, 0.0)}), 0),
        (Tolerances(goal={"joint1": (-1.0, -1.0)}), 0),
        (Tolerances(goal={"joint1": (0.1, -2.0)}), -5),
        (Tolerances(goal={"joint1": (0.1, 0.0), "other": (0.1, 0.0)}), -5),
        (Tolerances(path={"joint1": (0.005, 0.0)}), -4),
        (Tolerances(path={"joint1": (0.0, 0.005)}), -4),
    ],
)
def test_a_tolerance_of_0_is_the_default_and_of_minus_1_is_none(tolerances, code):
    loop = Loop("pendulum", [0.0], rate=250)
    loop.plant.push("tip", [0, 0, 0, 0, 8, 0])
    assert loop.finish(loop.move(0.1, 0.3, tolerances)).code == code


def test_cancelling_brakes_smoothly_and_holds(loop):
    goal = loop.move(1.0, 1.0)
    loop.run(0.4)
    loop.controller.cancel()
    assert loop.run(0.3) < 1e-3 and "cancelled" in goal.outcome.message
    assert np.abs(loop.plant.v).max() < 0.01 and not loop.controller.moving
    assert (loop.q < UR_POSE + 0.6).all()


def test_joints_that_a_new_goal_does_not_name_come_to_rest(loop):
    first = loop.move(1.0, 1.5)
    loop.run(0.5)
    second = loop.send(Waypoints(PAN, [0.8], [[0.3]], [[0.0]], [[0.0]]))
    assert first.outcome.code == -1
    assert loop.run(0.3) < 1e-3 and np.abs(loop.plant.v[1:]).max() < 0.01
    assert loop.finish(second).code == 0


def servo_target(t):
    return 0.3 + 0.2 * (1 - np.cos(3 * t)), 0.6 * np.sin(3 * t)


@pytest.mark.parametrize("distro", ["jazzy", "humble"])
def test_a_jittery_servo_stream_is_followed_smoothly_and_braked_when_it_ends(loop, distro):
    rng, zero = np.random.default_rng(0), loop.controller.time
    for k in range(50):
        while loop.controller.time < zero + 0.01 * k + rng.uniform(0, 0.006):
            loop.tick()
        if distro == "jazzy":
            times = np.arange(max(k - 9, 0), k + 9) * 0.01
            own, start = times - times[0], zero + times[0]
        else:
            times, own, start = np.array([0.01 * (k + 1)]), [0.01], None
        q, v = servo_target(times[:, None])
        plan = loop.controller.plan(Waypoints(PAN, own, q, v), start, may_end_moving=True)
        loop.controller.follow(plan)
    assert loop.q[0] == pytest.approx(servo_target(loop.plant.time)[0], abs=0.005)
    assert np.abs(np.diff(np.array(loop.positions)[:, 0], 2)).max() / 1e-6 < 4
    assert loop.run(0.4) < 1e-3 and np.abs(loop.plant.v).max() < 0.01
    assert loop.q[0] < servo_target(times[-1])[0] + 0.06


def test_braking_at_the_end_of_a_stream_stays_inside_the_limits():
    limit = load("ur5e").upper_limits[2]
    loop = Loop(q0=[0, -1.5, limit - 0.25, 0, 0, 0])
    waypoints = Waypoints(NAMES[2:3], [0.45], [[limit - 0.02]], [[1.0]])
    loop.controller.follow(loop.controller.plan(waypoints, may_end_moving=True))
    loop.run(0.6)
    assert loop.controller.reference.q[2] == pytest.approx(limit)


@pytest.mark.parametrize(
    ("waypoints", "code", "words"),
    [
        (Waypoints([], [1.0], [[]]), -2, "names no joints"),
        (Waypoints(["elbow"], [1.0], [[1.0]]), -2, "Did you mean 'elbow_joint'"),
        (Waypoints(PAN * 2, [1.0], [[0.3, 0.4]]), -2, "twice"),
        (Waypoints(PAN, [], []), -1, "no points"),
        (Waypoints(PAN, [1.0], [[]], [[0.0]]), -1, "point 0 has 0 positions for 1 joints"),
        (Waypoints(PAN, [1.0], [[0.3]], [[0.0, 0.0]]), -1, "2 velocities"),
        (Waypoints(PAN, [1.0, 1.0], [[0.3], [0.4]]), -1, "times must increase"),
        (Waypoints(PAN, [-1.0], [[0.3]]), -1, "times start at 0"),
        (Waypoints(PAN, [1.0], [[math.nan]]), -1, "nan in the positions"),
        (Waypoints(PAN, [1.0], [[0.3]], [[math.nan]]), -1, "nan in the velocities"),
        (Waypoints(PAN, [1.0], [[0.3]], [[0.0]], [[math.inf]]), -1, "inf in the accelerations"),
        (Waypoints(PAN, [1.0], [[0.5]], [[0.2]]), -1, "must end at rest"),
        (Waypoints(PAN, [0.0, 1.0], [[0.8], [0.9]]), -1, "at 0.8 rad, but it is at 0.3 rad"),
        (Waypoints(NAMES[2:3], [4.0], [[3.3]]), -1, "would reach 3.3 rad at 4.000 s"),
        (Waypoints(NAMES[2:3], [2.0, 4.0], [[3.0], [3.0]], [[1.0], [0.0]]), -1, "would reach 3.29"),
        (Waypoints(PAN, [0.01], [[1.3]]), -1, "would need 100 rad/s"),
        (Waypoints(PAN, [0.1, 0.101, 0.102], [[0.3], [0.303], [0.3]]), -1, "N m at 0.101 s"),
    ],
)
def test_a_bad_trajectory_is_refused_and_the_goal_under_way_goes_on(loop, waypoints, code, words):
    running = loop.move(0.1, 1.0)
    with pytest.raises(Refusal, match=words) as refusal:
        loop.send(waypoints)
    assert refusal.value.code == code and running.outcome is None


def test_a_stamp_that_is_over_or_far_ahead_is_refused(loop):
    waypoints = Waypoints(PAN, [1.0], [[0.3]])
    with pytest.raises(Refusal, match="ended 1 s ago") as refusal:
        loop.send(waypoints, start=loop.controller.time - 2)
    assert refusal.value.code == -3
    with pytest.raises(Refusal, match="use_sim_time"):
        loop.send(waypoints, start=1.7e9)


def test_a_refusal_gives_the_true_effort_and_the_least_slowdown_that_fits():
    model = load("two_link").with_friction(viscous={"joint1": 3.0})
    start, end, exact = np.array([-1.2, 0.3]), np.array([-0.6, 0.8]), Dynamics(model, "pinocchio")
    limit = 1.5 * np.abs(exact.gravity_torque(np.linspace(start, end))).max()
    loop = Loop(model, start, effort_limits=limit, velocity_limits=100)
    with pytest.raises(Refusal) as refusal:
        loop.send(quintic(loop.names, start, end, 0.3))
    pattern = r"'joint1' would need (\S+) N m at (\S+) s, and has (\S+) N m.* fit (\S+) times"
    needed, when, has, factor = map(float, re.search(pattern, str(refusal.value)).groups())
    q, v, a = Spline.rest_to_rest(start, end, 0.3).sample(when)
    assert needed == pytest.approx(abs(exact.inverse_dynamics(q, v, a)[0] + 3 * v[0]), rel=1e-3)
    assert has == pytest.approx(0.9 * limit, rel=1e-3)
    loop.send(quintic(loop.names, start, end, 0.3 * factor))
    with pytest.raises(Refusal):
        loop.send(quintic(loop.names, start, end, 0.3 * factor * 0.96))


def test_a_pose_that_gravity_forbids_is_refused_at_any_speed():
    loop = Loop("pendulum", [-math.pi / 2], effort_limits=5.0)
    with pytest.raises(Refusal, match="no speed would fit"):
        loop.move(math.pi, 60.0)
