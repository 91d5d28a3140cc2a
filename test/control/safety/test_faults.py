"""Each fault ends in normal operation, or in a hold with its cause named."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from closed_loop import UR_POSE, Loop, load, swap_in

from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import RobotDynamicsError

EXACT = Dynamics(load("ur5e"), "pinocchio")


def moving_loop(**settings):
    loop = Loop(**{"rate": 500, **settings})
    loop.goal = loop.move(0.2, 0.6)
    loop.run(0.2)
    return loop


def assert_held(loop, words, spoil=None, within=0.2):
    loop.run(0.5, spoil)
    assert loop.controller.state == "fault" and words in loop.controller.cause
    assert words in loop.goal.outcome.message and loop.goal.outcome.code != 0
    assert np.abs(loop.plant.v).max() < 0.05 and np.abs(loop.q - UR_POSE).max() < within
    assert (np.abs(loop.commands) < 0.7 * loop.model.effort_limits).all()


def setting(field, value):
    return lambda message: message.update({field: value})


def one_position(value):
    return lambda message: message["position"].__setitem__(1, value)


def doubled(message):
    for field in ("names", "position", "velocity"):
        message[field] = message[field] + message[field][:1]


def part(message, which):
    return {key: value if key == "stamp" else value[which] for key, value in message.items()}


def with_stranger(message):
    for field, value in (("names", "wheel"), ("position", math.nan), ("velocity", 1e9)):
        message[field] = [value, *message[field]]


def shifted(field, by):
    return lambda message: message.update({field: np.add(message[field], by).tolist()})


UNUSABLE = {
    "NaN": (one_position(math.nan), "'shoulder_lift_joint' reports the impossible position nan"),
    "infinite": (one_position(-math.inf), "impossible position -inf"),
    "absurd": (one_position(1e30), "impossible position 1e+30"),
    "short": (setting("position", [0.0]), "6 names but 1 positions"),
    "empty": (setting("position", []), "6 names but 0 positions"),
    "duplicate": (doubled, "'shoulder_pan_joint' twice"),
    "unknown": (setting("names", list("abcdef")), "no good joint state for 0.2 s"),
    "a publisher lost": (lambda message: [part(message, slice(5))], "nothing of wrist_3_joint"),
    "silent": (lambda message: [], "no good joint state for 0.2 s"),
    "stale": (setting("stamp", 100.2), "stale"),
}


@pytest.mark.parametrize("fault", UNUSABLE)
def test_a_short_burst_of_unusable_states_is_ridden_out(fault):
    loop = moving_loop()
    loop.run(0.03, UNUSABLE[fault][0])
    assert loop.run(0.1) < 2e-3 and loop.controller.state == "active"


@pytest.mark.parametrize("fault", UNUSABLE)
def test_with_no_good_states_the_last_good_gravity_torque_is_sent(fault):
    spoil, words = UNUSABLE[fault]
    loop = moving_loop()
    gravity = EXACT.gravity_torque(loop.positions[-1])
    assert np.abs(loop.commands[-1] - gravity).max() > 1
    loop.run(0.22, spoil)
    assert loop.commands[-1] == pytest.approx(gravity)
    with pytest.raises(RobotDynamicsError, match="no good joint state"):
        loop.controller.reset()
    loop.run(0.2)
    # Until the timeout the driver repeats the last command, which was accelerating the arm.
    assert_held(loop, words, within=0.6)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda message: [part(message, slice(None, None, -1))],
        lambda message: [part(message, slice(3)), part(message, slice(3, 6))],
        lambda message: [message, {**message, "stamp": message["stamp"] - 0.03}],
        with_stranger,
        setting("velocity", []),
        setting("velocity", [0.0]),
        setting("velocity", [math.nan] * 6),
        setting("velocity", [500.0] * 6),
    ],
    ids="reordered split echoed stranger no-velocity short NaN absurd".split(),  # noqa: SIM905
)
def test_untidy_states_are_used_with_one_command_for_each_set(spoil):
    loop = moving_loop()
    assert loop.run(0.5, spoil) < 2e-3
    assert loop.goal.outcome.code == 0 and len(loop.commands) == len(loop.positions)


def test_one_wrong_position_is_ignored_and_a_lasting_jump_is_held_where_it_is():
    loop = moving_loop()
    loop.tick(shifted("position", 0.5))
    assert loop.run(0.02) < 1e-3
    assert_held(loop, "'shoulder_pan_joint' jumped by 0.5", shifted("position", [0.5] + [0] * 5))


@pytest.mark.parametrize(("by", "words"), [(-50, "ran backwards"), (50, "jumped ahead by 50 s")])
def test_a_step_in_the_robots_clock_ends_in_a_hold_and_a_reset_goes_on(by, words):
    loop, spoil = moving_loop(), shifted("stamp", by)
    assert_held(loop, words, spoil)
    loop.controller.reset()
    goal = loop.move(-0.05, 0.3)
    loop.run(0.6, spoil)
    assert goal.outcome.code == 0


def test_a_state_that_is_not_finite_never_reaches_the_output():
    loop = moving_loop()
    command = loop.controller.step(101.0, np.full(6, math.nan), np.zeros(6))
    assert command.effort == pytest.approx(EXACT.gravity_torque(loop.positions[-1]))
    assert "not finite" in loop.controller.cause


def test_lasting_saturation_is_a_fault_and_a_brief_one_is_not():
    loop = Loop("pendulum", [-math.pi / 2], effort_limits=3.0, rate=250)
    for seconds, state in ((0.05, "active"), (0.6, "fault")):
        loop.plant.push("tip", [0, 0, 0, 0, 4, 0])
        loop.run(seconds + 0.05)
        loop.plant.push("tip", None)
        loop.run(0.5)
        assert loop.controller.state == state
    assert "'joint1' has been saturated for 0.5 s" in loop.controller.cause
    assert np.abs(loop.commands).max() == 3.0


def misread(old, new):
    """Return the UR5e of which Pinocchio reads another file than we have."""
    model = load("ur5e")
    assert old in model.source
    return replace(model, source=model.source.replace(old, new))


def test_a_disagreement_in_motion_is_never_sent_and_names_the_joint_and_both_values():
    loop = Loop(misread('izz="', 'izz="1'), rate=500)
    loop.goal = loop.move(0.2, 0.6)
    assert_held(loop, "the back ends disagree on the inverse dynamics of joint '")
    assert "Pinocchio gives" in loop.controller.cause and "Featherstone" in loop.controller.cause
    assert np.abs(loop.commands - EXACT.gravity_torque(UR_POSE)).max() < 0.1


def test_back_ends_that_disagree_on_gravity_never_start():
    controller = ControlLoop(misread('<mass value="', '<mass value="1'), Settings(autostart=True))
    assert controller.step(1.0, UR_POSE, np.zeros(6)) is None
    with pytest.raises(RobotDynamicsError, match="disagree on the gravity torque of joint"):
        controller.start()


def test_a_fault_latches_refuses_goals_and_a_reset_keeps_holding():
    loop = moving_loop()
    loop.controller.trip("first")
    loop.controller.trip("second")
    assert_held(loop, "first")
    with pytest.raises(Refusal, match="reset first: first"):
        loop.move(0.1, 1.0)
    with pytest.raises(RobotDynamicsError, match="reset first"):
        loop.controller.start()
    held = loop.q
    loop.controller.reset()
    loop.run(0.3)
    assert loop.controller.state == "active" and loop.q == pytest.approx(held, abs=2e-3)


def test_nothing_is_sent_while_idle_and_a_start_needs_states():
    controller = ControlLoop(load("ur5e"))
    with pytest.raises(RobotDynamicsError, match="no complete joint state.*elbow_joint"):
        controller.start()
    assert controller.receive(controller.joints, UR_POSE, [], 1.0, now=0.0) is None
    assert controller.check_silence(10.0) is None and controller.cause == ""
    with pytest.raises(RobotDynamicsError, match="no good joint state"):
        controller.start()


def test_in_simulated_time_a_repeated_state_gets_the_same_answer_and_is_no_silence():
    controller = ControlLoop(load("ur5e"))
    controller.state_monitor.simulated_time = True
    message = (controller.joints, UR_POSE, [0.1] * 6, 1.0)
    controller.receive(*message, now=0.0)
    controller.start()
    first, second = (controller.receive(*message, now=now) for now in (5.0, 10.0))
    assert first is not None and first is second and controller.check_silence(10.1) is None


def test_a_collision_leads_to_a_fault_that_gives_way():
    loop = moving_loop(collision_threshold=5.0)
    loop.run(0.1)
    assert loop.controller.state == "active"
    loop.plant.push("tool0", [0, 0, -20, 0, 0, 0])
    loop.run(0.2)
    assert "collision: joint 'shoulder_lift_joint'" in loop.controller.cause
    loop.plant.push("tool0", None)
    pushed_to = loop.q
    loop.run(1.5)
    assert np.abs(loop.plant.v).max() < 0.02 and abs(loop.q[1] - loop.positions[150][1]) > 0.01
    assert loop.commands[-1] == pytest.approx(EXACT.gravity_torque(loop.q), abs=0.2)
    assert np.abs(loop.q - pushed_to).max() < 0.3


def test_a_floating_joint_is_stopped_before_its_limit():
    limit = load("ur5e").upper_limits[2]
    loop = Loop(
        q0=[0, -1.5, limit - 0.3, 0, 1, 0],
        mode="gravity_compensation",
        joints=["elbow_joint"],
        plant={"v0": [0, 0, 1.0, 0, 0, 0], "brakes": False},
    )
    loop.run(0.6)
    assert limit - 0.15 < np.max(loop.positions) < limit - 0.05


def test_a_joint_that_starts_inside_the_margin_is_not_thrown_out():
    q0 = [0, -1.5, load("ur5e").upper_limits[2] - 0.01, 0, 1, 0]
    loop = Loop(q0=q0, mode="gravity_compensation")
    loop.run(0.1)
    assert loop.q == pytest.approx(q0, abs=1e-9)


@pytest.mark.parametrize("mode", ["gravity_compensation", "computed_torque", "pd_feedforward"])
def test_the_speed_limit_acts_in_every_mode_and_far_beyond_it_is_a_fault(mode):
    model, options = (
        load("pendulum").with_gravity((0, 0, 0)),
        {"mode": mode, "rate": 250, "effort_limits": 200},
    )
    loop = Loop(model, [0.0], velocity_limits=0.1, kp=1e-3, **options)
    free = Loop(model, [0.0], kp=1e-3, **options)
    for each in (loop, free):
        each.tick(lambda message: message.update(velocity=[0.25]), deliver=False)
    # The damper is 2 ω times the inertia, which is 1 kg m², and ω is 0.92 / (0.04 + 6 / rate).
    assert free.commands[-1] - loop.commands[-1] == pytest.approx(2 * 0.92 / 0.064 * 0.15)
    loop.plant.push("tip", [0, 0, 0, 0, 90, 0])
    loop.run(0.15)
    assert "its speed limit is 0.1 rad/s" in loop.controller.cause


def test_once_the_back_ends_disagree_on_gravity_the_last_agreed_torque_is_kept():
    loop = moving_loop()
    loop.run(0.5)
    agreed = loop.commands[-1]
    swap_in(loop.controller, model=misread('<mass value="', '<mass value="1'))
    loop.run(0.3)
    assert "the back ends disagree" in loop.controller.cause
    assert np.abs(np.array(loop.commands[-150:]) - agreed).max() < 0.05
    with pytest.raises(RobotDynamicsError, match="disagree on the gravity torque"):
        loop.controller.reset()


def test_of_a_backlog_only_the_newest_state_is_answered():
    controller = ControlLoop(load("ur5e"), Settings(autostart=True, mode="gravity_compensation"))
    for k in range(1, 9):
        state = (controller.joints, UR_POSE + 0.001 * k, [0.0] * 6, 0.001 * k)
        assert controller.receive(*state, now=0.0, behind=True) is None
    assert controller.catch_up().effort == pytest.approx(EXACT.gravity_torque(UR_POSE + 0.008))
    assert controller.catch_up() is None


def test_a_long_backlog_is_answered_every_20_ms_and_is_no_jump_in_time():
    controller = ControlLoop(load("ur5e"), Settings(autostart=True))
    controller.receive(controller.joints, UR_POSE, [0.0] * 6, 1.0, now=0.0)
    answers = [
        controller.receive(controller.joints, UR_POSE, [0.0] * 6, 1 + 0.007 * k, 0.0, behind=True)
        for k in range(1, 61)
    ]
    controller.catch_up()
    assert [answer is not None for answer in answers] == [False, False, True] * 20
    assert controller.state == "active"


@pytest.mark.parametrize("mode", ["computed_torque", "pd_feedforward"])
def test_states_at_30_hz_on_gains_for_1000_are_a_fault_that_holds_the_arm(mode):
    loop, ticks = Loop(mode=mode), itertools.count(1)
    loop.move(0.1, 0.5)
    loop.run(1.5, lambda message: None if next(ticks) % 33 == 0 else [])
    assert "joint states come at 30" in loop.controller.cause
    assert loop.q == pytest.approx(UR_POSE + 0.1, abs=0.01)
    assert np.abs(loop.plant.v).max() < 0.05
