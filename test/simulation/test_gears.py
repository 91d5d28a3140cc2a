"""Stiction, friction under load, springs and backlash, and the preset of a geared arm."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from rigs import G, run, slider

import robot_dynamics as rd
from robot_dynamics.errors import InputError
from robot_dynamics.simulation.scene import Plane, Scene, Sphere


def plant_with(model, *start, brakes=True, **flaws):
    return rd.Plant(model, *start, imperfections=rd.Imperfections(**flaws), brakes=brakes)


def test_stiction_holds_up_to_the_breakaway_and_is_gone_at_speed():
    plant = plant_with(slider(friction=10.0), stiction=0.4)
    assert run(plant, 0.05, [13.99]).q[0] == 0
    before = run(plant, 0.1, [14.1]).v[0]
    assert run(plant, 0.1, [12.0]).v[0] - before == pytest.approx(0.2)


@pytest.mark.parametrize("scene", [None, Scene((Plane(point=(0, 0, -9)),), (Sphere("cart"),))])
def test_friction_grows_with_the_load(scene):
    flaws = rd.Imperfections(friction=1.0, load_friction=0.1)
    plant = rd.Plant(slider(2.0, axis="0 0 1"), imperfections=flaws, scene=scene)
    assert run(plant, 0.05, [2 * G * 1.1 + 0.99]).q[0] == 0
    assert run(plant, 0.1, [2 * G * 1.1 + 3.0]).v[0] == pytest.approx(0.1)


def test_a_differenced_velocity_lags_by_its_time_constant_and_half_a_step():
    plant = run(plant_with(slider(), velocity_lag=0.004), 0.2, [3.0])
    assert plant.v[0] - plant.read().velocity[0] == pytest.approx(3.0 * 0.0045)


def test_a_link_starts_sagged_on_its_gear_where_the_encoder_cannot_see_it():
    flaws = {"rotor_inertia": 1.0, "gear_stiffness": 1e4, "backlash": 0.002}
    plant = run(plant_with(slider(2.0, axis="0 0 1"), [0.3], **flaws), 0.1)
    assert plant.q[0] == pytest.approx(0.3 - 2 * G / 1e4 - 0.001, abs=1e-12)
    assert plant.read().position[0] == 0.3
    assert plant.read().effort[0] == pytest.approx(2 * G)
    assert plant.true_model.joint_names == ["slide"]


def test_a_link_rings_on_a_locked_motor_at_the_springs_frequency_with_3_percent_damping():
    stiffness = 2.0 * (math.tau * 12) ** 2
    plant = plant_with(slider(2.0), rotor_inertia=0.5, gear_stiffness=stiffness)
    plant.push("cart", [10.0, 0, 0, 0, 0, 0])
    path = np.array([run(plant, 0.001).q[0] for _ in range(300)]) * stiffness / 10.0
    turn, root = math.tau * 12 * 0.001 * np.arange(1, 301), math.sqrt(1 - 0.03**2)
    swing = np.cos(root * turn) + 0.03 / root * np.sin(root * turn)
    assert path == pytest.approx(1 - np.exp(-0.03 * turn) * swing, abs=0.02)


@pytest.mark.parametrize("stiffness", [1e4, 1e12])
def test_a_gear_of_any_stiffness_passes_the_momentum_on(stiffness):
    plant = run(plant_with(slider(3.0), rotor_inertia=1.0, gear_stiffness=stiffness), 1.5, [2.0])
    assert plant.v[0] == pytest.approx(2.0 * 1.5 / 4, abs=1e-3)
    assert 3 * plant.v[0] + plant.read().velocity[0] == pytest.approx(2.0 * 1.5)


def test_a_driving_motor_leads_its_link_by_half_the_backlash_and_the_twist():
    plant = plant_with(slider(10.0), rotor_inertia=1.0, gear_stiffness=1e5, backlash=0.002)
    lead = run(plant, 1.0, [5.0]).read().position[0] - plant.q[0]
    assert lead == pytest.approx(0.001 + 5.0 * 10 / 11 / 1e5, rel=1e-3)


@pytest.mark.parametrize(
    ("flaws", "message"),
    [
        ({"backlash": 0.001}, "'slide' has 'backlash', which needs a 'gear_stiffness'"),
        ({"gear_stiffness": 1e4}, "'slide' has a 'gear_stiffness', but its motor has no inertia"),
    ],
)
def test_a_gear_that_lacks_a_part_is_named(flaws, message):
    with pytest.raises(InputError, match=message):
        plant_with(slider(), **flaws)


def test_the_geared_preset_is_sized_from_a_plausible_effort_limit():
    flaws = rd.geared(rd.load_model("ur5e"))
    assert [flaws.friction[j] for j in (0, 5)] == pytest.approx([0.04 * 150, 0.04 * 28])
    assert [flaws.rotor_inertia[j] for j in (0, 5)] == pytest.approx([1.0, 28 / 150])


@pytest.mark.filterwarnings("ignore:.*the effort limit is missing")
@pytest.mark.parametrize("limit", ["", 'effort="1e6"'])
def test_a_missing_or_absurd_limit_gives_way_to_the_load(limit):
    text = re.sub('effort="[^"]*"', limit, slider(10.0, axis="0 0 1").source)
    flaws = rd.geared(rd.load_model(text))
    assert (flaws.payload, flaws.payload_frame) == (1.0, "cart")
    assert flaws.friction[0] == pytest.approx(0.04 * 3 * 11 * (G + 5))


def test_the_tool_takes_at_most_a_third_of_the_spare_effort():
    model = slider(10.0, axis="0 0 1", effort=10 * G + 6.0)
    assert rd.geared(model).payload == pytest.approx(2.0 / G)


def test_drives_that_the_description_states_count_towards_the_preset():
    bare = rd.geared(slider(50.0))
    stated = rd.geared(slider(50.0, friction=1.0, damping=99.0).with_payload(3.0, "cart"))
    assert stated == replace(bare, friction=[bare.friction[0] - 1.0], damping=[0.0])
