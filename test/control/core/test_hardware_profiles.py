import math
import re

import numpy as np
import pytest
from closed_loop import UR_POSE, Loop, load

from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.dynamics.interface import Dynamics

EXACT = Dynamics(load("ur5e"), "pinocchio")
SCALE = [2.0, -3.0, 0.5, 1.0, 1.0, 4.0]


@pytest.mark.parametrize("hardware", PROFILES)
def test_gravity_is_carried_exactly_once_in_motion_fault_silence_and_stop(hardware):
    loop = Loop(hardware=hardware, effort_scale=SCALE, plant={"brakes": False})
    loop.move(0.1, 0.4)
    assert loop.run(0.45) < 2e-3
    rest, share = loop.q, not hardware.startswith("firmware")
    expected = pytest.approx(share * EXACT.gravity_torque(rest) / SCALE, abs=0.2)
    loop.controller.trip("a test")
    loop.run(0.2)
    assert loop.commands[-1] == expected
    loop.run(0.25, lambda message: [])
    assert loop.commands[-1] == expected
    assert loop.controller.stop()[-1].effort == expected
    assert loop.q == pytest.approx(rest, abs=3e-3)


@pytest.mark.parametrize("knows", [False, True])
def test_a_payload_is_sent_only_if_the_firmware_does_not_carry_it(knows):
    loaded = load("ur5e").with_payload(2.0, "tool0")
    loop = Loop(loaded, hardware="firmware_gravity", firmware_knows_payload=knows)
    extra = Dynamics(loaded, "pinocchio").gravity_torque(UR_POSE) - EXACT.gravity_torque(UR_POSE)
    assert loop.commands[0] == pytest.approx(extra * (not knows), abs=1e-9)
    assert loop.run(0.1) < 1e-9


def test_firmware_gravity_limits_the_torque_rate_to_1000_also_on_the_way_out():
    loop = Loop(hardware="firmware_gravity")
    loop.plant.push("forearm_link", [0, 3000, 0, 0, 0, 0])
    loop.run(0.03)
    commands = [*loop.commands, *(command.effort for command in loop.controller.stop())]
    assert np.abs(np.diff(commands, axis=0)).max() == pytest.approx(1.0)
    assert commands[-1] == pytest.approx(np.zeros(6))


def test_motors_with_their_own_loop_get_the_reference_and_no_feedback():
    loop = Loop(hardware="motor_pd", mode="pd_feedforward")
    command = loop.controller.step(100.001, UR_POSE + 0.05, np.zeros(6))
    assert command.position == pytest.approx(UR_POSE) and not command.velocity.any()
    assert command.effort == pytest.approx(EXACT.gravity_torque(UR_POSE + 0.05))


def test_such_motors_float_and_get_positions_in_the_turn_that_they_report():
    controller = Loop(
        "pendulum", [3.14], hardware="motor_pd", mode="gravity_compensation"
    ).controller
    command = controller.receive(["joint1"], [3.15 - math.tau], [0.5], 100.01, 0.01)
    assert command.position == pytest.approx([3.15 - math.tau]) and command.velocity == [0.5]


@pytest.mark.parametrize("gravity", [(0, 0, 9.81), (9.81, 0, 0)], ids=["ceiling", "wall"])
def test_a_mounted_arm_floats(gravity):
    loop = Loop(load("ur5e").with_gravity(gravity), mode="gravity_compensation")
    loop.run(0.2)
    assert loop.q == pytest.approx(UR_POSE, abs=1e-9)
    assert np.abs(loop.commands[-1] - EXACT.gravity_torque(UR_POSE)).max() > 10


def test_a_goal_that_outruns_the_rate_limit_is_refused_and_its_slowdown_is_tracked():
    loop = Loop("two_link", [0.8, 0.8], hardware="firmware_gravity")
    with pytest.raises(Refusal, match=r"'joint1' would need \S+ N m/s .* has 900 N m/s") as refusal:
        loop.move(0.125, 0.5)
    factor = float(re.search(r"fit (\S+) times", str(refusal.value))[1])
    assert loop.finish(loop.move(0.125, 0.5 * factor)).code == 0
    assert np.abs(loop.errors).max() < 0.01


def test_a_blow_under_a_rate_limit_never_grows_into_an_oscillation():
    loop = Loop("two_link", torque_rate_limit=1000, rate=500, bandwidth=20)
    loop.plant.push("tip", [150, 150, -150, 0, 0, 0])
    loop.run(0.03)
    loop.plant.push("tip", None)
    loop.run(1.5)
    assert "'joint1' cannot keep up under its rate limit" in loop.controller.cause
    assert np.ptp(loop.positions[-100:], axis=0).max() < 1e-3
    assert np.ptp(loop.positions, axis=0).max() < 0.3
