"""Each fault that the plant can play comes at its time, does what it says, and ends at a reset."""

import math

import numpy as np
import pytest
from rigs import G, run, slider

import robot_dynamics as rd
from robot_dynamics.errors import InputError
from robot_dynamics.simulation.hardware.faults import Fault, parsed_fault


def coasting():
    model = rd.load_model("two_link").with_gravity([0, 0, 0])
    return rd.Plant(model, [0.0, 1.0], [1.0, -1.0], brakes=False)


@pytest.mark.parametrize(("kind", "fields"), [("frozen_position", 1), ("frozen_state", 2)])
@pytest.mark.parametrize(("joints", "frozen"), [((), [True, True]), ("joint2", [False, True])])
def test_a_frozen_driver_repeats_its_last_values_with_fresh_stamps(kind, fields, joints, frozen):
    plant = coasting()
    plant.inject(kind, joints, after=0.01)
    last = run(plant, 0.01).q, plant.v
    time, *now, _ = run(plant, 0.02).read()
    assert time == pytest.approx(0.03)
    for field, truth in enumerate((plant.q, plant.v)):
        stale = np.array(frozen) & (field < fields)
        assert now[field].tolist() == np.where(stale, last[field], truth).tolist()


@pytest.mark.parametrize(("value", "factor"), [(None, -1), (57.3, 57.3), (0, 0)])
def test_a_velocity_gets_the_wrong_sign_or_unit(value, factor):
    plant = coasting()
    plant.inject("scaled_velocity", "joint1", value)
    assert plant.read().velocity.tolist() == [factor, -1.0]


@pytest.mark.parametrize(
    ("kind", "joints", "efforts"),
    [("reversed_motor", "joint2", [3, -5]), ("swapped_commands", ["joint1", "joint2"], [5, 3])],
)
def test_miswired_motors_get_other_efforts_until_a_reset(kind, joints, efforts):
    plant = coasting()
    plant.inject(kind, joints, after=0.002)
    assert run(plant, 0.002, [3, 5]).read().effort.tolist() == [3, 5]
    assert run(plant, 0.002, [3, 5]).read().effort.tolist() == efforts
    plant.reset()
    assert run(plant, 0.005, [3, 5]).read().effort.tolist() == [3, 5]


def test_a_dropped_payload_leaves_the_robot_as_it_was_built():
    model, flaws = slider(2.0, axis="0 0 1"), rd.Imperfections(mass_error=0.2, payload=1.0)
    plant = rd.Plant(model.with_payload(3.0, "cart"), imperfections=flaws, seed=5)
    plant.inject("dropped_payload", after=0.01)
    loaded = run(plant, 0.01).read().effort[0]
    assert run(plant, 0.01).read().effort[0] == pytest.approx(loaded - 4 * G)


def test_a_stall_repeats_one_reading_and_holds_the_command_that_answered_it():
    plant, times, efforts = rd.Plant(slider()), [], []
    plant.inject("stall", value=0.003, after=0.001)
    plant.inject("stall", value=0.002, after=0.004)
    for step in range(8):
        times.append(round(1e3 * plant.read().time))
        plant.command([step])
        plant.step()
        efforts.append(round(1e3 * plant.v[0]) - sum(efforts))
    assert times == efforts == [0, 1, 1, 1, 4, 4, 6, 7]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (("reversed_motr",), "Did you mean 'reversed_motor'"),
        (("reversed_motor", "joint3"), "joint 'joint3' is not in robot"),
        (("reversed_motor", "joint2"), "takes one of joint1, not 'joint2'"),
        (("reversed_motor", "joint1", 2.0), "takes no value"),
        (("swapped_commands", ["joint1", "joint1"]), "takes two different joints"),
        (("stall", "joint1"), "takes no joint"),
        (("stall", (), -1.0), "lasts 0 to 60 s"),
        (("stall", (), None, math.nan), "comes after 0 s or more"),
        (("dropped_payload",), "no payload to drop"),
    ],
)
def test_a_bad_fault_is_named(fault, message):
    with pytest.raises(InputError, match=message):
        rd.Plant(rd.load_model("two_link"), joints=["joint1"]).inject(*fault)


def test_a_fault_is_read_from_text():
    assert parsed_fault("stall") == Fault("stall")
    assert parsed_fault("scaled_velocity: a, b=-2@1.5") == ("scaled_velocity", ("a", "b"), -2, 1.5)
    with pytest.raises(InputError, match=r"write KIND\[:JOINT"):
        parsed_fault("stall@soon")
