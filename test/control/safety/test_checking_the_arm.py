"""Frozen sensors, wrong signs and gains that ring."""

import campaign
import numpy as np
import pytest
from closed_loop import UR_POSE, Loop
from geared_ur5e import GEARED, NAMES, SENSED

import robot_dynamics as rd
from robot_dynamics.simulation.hardware.imperfections import Imperfections


def tuned_arm():
    found = {"tracking_bandwidth": 50, "command_lag": 0.0025, "encoder_resolution": 5e-5}
    return Loop(GEARED, plant={"imperfections": SENSED}, **found)


@pytest.mark.parametrize("after", [0.0, 0.5])
@pytest.mark.parametrize("joint", [1, 4])
@pytest.mark.parametrize(
    ("kind", "factor", "words"),
    [
        ("frozen_position", None, "frozen"),
        ("frozen_state", None, "frozen"),
        ("scaled_velocity", -1.0, "contradicts"),
        ("scaled_velocity", 0.0175, "contradicts"),
        ("reversed_motor", None, "reversed"),
    ],
)
def test_a_fault_names_its_joint_before_that_is_a_tenth_of_a_radian_off(
    kind, factor, words, joint, after
):
    loop = tuned_arm()
    loop.move(0.5, 1.0)
    loop.plant.inject(kind, NAMES[joint], factor, after)
    while not loop.controller.cause and loop.plant.time < 1:
        assert np.abs(loop.errors[-1]).max() < 0.1
        loop.tick()
    assert words in loop.controller.cause and NAMES[joint] in loop.controller.cause
    assert not loop.controller.moving


@pytest.mark.parametrize("after", [0.0, 0.2, 0.5])
def test_with_every_state_frozen_no_joint_outruns_the_move(after):
    loop = tuned_arm()
    loop.move(0.5, 1.0)
    loop.plant.inject("frozen_state", (), None, after)
    loop.run(after + 0.5)
    assert "frozen" in loop.controller.cause
    assert np.abs(np.diff(loop.positions, axis=0)).max() / 0.001 < 1.875 * 0.5 + 0.5


def test_a_joint_that_ran_away_gets_its_gravity_torque_alone():
    loop = tuned_arm()
    loop.plant.inject("swapped_commands", NAMES[2:4])
    loop.run(0.1)
    assert "another joint's command" in loop.controller.cause
    i = next(i for i in (2, 3) if NAMES[i] in loop.controller.cause)
    assert loop.commands[-1][i] == pytest.approx(loop.controller.snapshot.gravity[i])


def test_samples_that_repeat_for_40_ms_are_ridden_out():
    loop, held = tuned_arm(), {}

    def slow_sensor(message):
        if not held or round(loop.plant.time * 1000) % 40 == 0 or loop.plant.time < 0.3:
            held.update(position=message["position"], velocity=message["velocity"])
        message.update(held)

    loop.move(0.5, 1.0)
    assert loop.run(0.7, slow_sensor) < 0.5 * 0.04 and loop.controller.state == "active"


def test_an_inertia_far_too_high_is_a_fault_whose_hold_calms_down():
    believed = GEARED.with_rotor_inertia({NAMES[5]: 5.0})
    loop = Loop(believed)
    loop.plant = type(loop.plant)(GEARED, UR_POSE, imperfections=SENSED)
    loop.move(0.2, 1.0)
    loop.run(1.0)
    assert "speeds up" in loop.controller.cause and NAMES[5] in loop.controller.cause
    assert np.abs(loop.errors).max() < 0.1 and np.ptp(loop.positions[-200:], axis=0).max() < 1e-3


def test_a_hold_carries_a_load_that_it_was_not_told_of():
    loop = Loop(GEARED, plant={"imperfections": Imperfections(payload=4.0)}, tracking_bandwidth=50)
    loop.run(0.5)
    loop.controller.trip("a test")
    loop.run(1.0)
    assert np.abs(loop.q - UR_POSE).max() < 0.15 and np.abs(loop.plant.v).max() < 0.01


@pytest.mark.parametrize("faulty", [False, True])
def test_a_slice_of_the_campaign_breaks_no_promise_and_has_no_false_fault(faulty):
    results = [campaign.run(seed, faulty, campaign.QUICK_ROBOTS) for seed in range(30)]
    assert not [result for result in results if result.broken]
    assert any(result.cause for result in results) == faulty


def light_arm(inertia):
    """Two links of 0.1 m and 0.4 kg, whose URDF gives each this moment of inertia."""
    link = (
        f'<inertial><origin xyz=".05 0 0"/><mass value=".4"/><inertia ixx="{inertia}" '
        f'iyy="{inertia}" izz="{inertia}" ixy="0" ixz="0" iyz="0"/></inertial>'
    )
    parts = "".join(
        f'<link name="l{k + 1}">{link}</link><joint name="j{k + 1}" type="revolute">'
        f'<parent link="l{k}"/><child link="l{k + 1}"/><origin xyz="{k / 10} 0 0"/>'
        '<axis xyz="0 1 0"/><limit lower="-3" upper="3" effort="100" velocity="5"/></joint>'
        for k in range(2)
    )
    return rd.load_model(f'<robot name="light"><link name="l0"/>{parts}</robot>')


@pytest.mark.filterwarnings("ignore:.*placeholder")
@pytest.mark.parametrize("flaws", [Imperfections(), SENSED])
@pytest.mark.parametrize("real", [0.0004, 0.004])
def test_a_placeholder_inertia_is_named_and_the_arm_stays_where_it_is(real, flaws):
    loop = Loop(light_arm(1.0), [0.3, 0.4])
    loop.plant = type(loop.plant)(light_arm(real), [0.3, 0.4], imperfections=flaws)
    loop.move(0.3, 1.0)
    loop.run(1.0)
    assert "inertia is probably far too high" in loop.controller.cause
    assert np.abs(np.subtract(loop.positions, [0.3, 0.4])).max() < 0.1
    assert np.abs(loop.plant.v).max() < 0.01


@pytest.mark.filterwarnings("ignore:.*placeholder")
def test_an_arm_that_really_has_that_inertia_is_controlled():
    loop = Loop(light_arm(1.0), [0.3, 0.4], {"imperfections": SENSED})
    assert loop.finish(loop.move(0.3, 0.5)).code == 0


@pytest.mark.parametrize("seed", [602, 14489, 15326])
def test_a_joint_that_bears_the_others_acceleration_is_neither_frozen_nor_running_away(seed):
    assert not campaign.run(seed, faulty=False).cause


@pytest.mark.parametrize("seed", [17863, 19999])
def test_a_slide_that_froze_before_a_move_of_millimetres_is_found(seed):
    assert "'joint3' has not changed" in campaign.run(seed, faulty=True).cause


@pytest.mark.parametrize("seed", [2355, 2526, 2589, 2819, 3249, 4129, 5545, 6098])
def test_adaptation_neither_whips_nor_drops_a_light_wrist_under_a_load_and_stalls(seed):
    case, cause, broken = campaign.run(seed, faulty=False)
    assert "ur5e, adaptive, realistic" in case and not cause and not broken


@pytest.mark.parametrize("seed", [27586, 29534])
def test_a_load_that_turns_the_tool_far_does_not_swing_the_arm_round(seed):
    case, cause, broken = campaign.run(seed, faulty=False)
    assert "ur5e, operational_space, realistic" in case and not cause and not broken


def test_a_joint_that_falls_off_its_path_is_still_damped_once_the_goal_is_aborted():
    loop = Loop(plant={"imperfections": Imperfections(payload=1.5)}, path_tolerance=0.05)
    assert loop.finish(loop.move(0.01, 2.0)).code == -4
    assert np.abs(loop.plant.v).max() > 1.0
    # The quintic's top speed is 1.875 times its mean.
    assert np.abs(loop.controller.reference.v).max() < 1.875 * 0.01 / 2.0
