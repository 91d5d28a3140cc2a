"""Each imperfection and each hardware profile does what it says, and nothing unseeded."""

import math
from dataclasses import replace

import numpy as np
import pytest
from rigs import G, run, slider

import robot_dynamics as rd
from robot_dynamics.errors import InputError
from robot_dynamics.simulation.hardware.imperfections import Imperfections, amounts, realistic
from robot_dynamics.simulation.hardware.motors import Hardware
from robot_dynamics.simulation.plant import Plant


def flawed(seed=0, **flaws):
    return Plant(slider(effort=1e4), imperfections=Imperfections(**flaws), seed=seed, brakes=False)


def ages(plant, steps=1000):
    """Return how many steps old the acting command is, at each step."""
    acting = [run(plant, 0.001, [step * 1e-3]).read().effort[0] for step in range(steps)]
    return (np.arange(steps) - np.rint(1e3 * np.array(acting)))[20:]


def test_commands_are_late_by_the_delay_and_up_to_the_jitter_more_and_stay_in_order():
    assert set(ages(flawed(delay=0.003), 50)) == {3}
    jittered = ages(flawed(delay=0.002, jitter=0.003))
    assert set(jittered) == {2, 3, 4, 5}
    assert np.diff(jittered).max() == 1


def test_a_dropped_command_leaves_the_one_before_it_acting():
    assert np.mean(ages(flawed(drop_rate=0.2)) > 0) == pytest.approx(0.2, abs=0.04)


def test_sensors_have_the_stated_noise():
    plant = flawed(position_noise=1e-3, velocity_noise=2e-2, effort_noise=0.3)
    readings = np.array([plant.read()[1:] for _ in range(2000)])[..., 0]
    assert readings.std(axis=0) == pytest.approx([1e-3, 2e-2, 0.3], rel=0.06)
    assert not plant.q.any()


def test_an_encoder_counts_and_never_reads_past_a_limit():
    coarse = Imperfections(position_resolution=0.25)
    assert Plant(slider(), [0.6], imperfections=coarse).read().position[0] == 0.5
    assert Plant(slider(limit=0.7), [0.7], imperfections=coarse).read().position[0] == 0.7


def test_a_lagging_motor_gives_the_first_order_step_response():
    plant = run(flawed(motor_lag=0.01), 0.02, [5.0])
    assert plant.v[0] == pytest.approx(5.0 * (0.02 - 0.01 * (1 - math.exp(-2))), rel=1e-12)


def test_a_lagging_motor_has_its_torque_before_its_brake_opens():
    plant = Plant(slider(axis="0 0 1"), imperfections=Imperfections(motor_lag=0.05, delay=0.01))
    assert run(plant, 0.1, [G]).q[0] == pytest.approx(0, abs=1e-12)


def test_saturation_friction_damping_rotor_and_payload_add_to_the_models_own():
    model = slider(mass=2.0, friction=1.0, damping=0.5, effort=10.0)
    flaws = Imperfections(saturation=0.8, friction=2.0, damping=1.5, rotor_inertia=1.0, payload=1.0)
    plant = run(Plant(model, imperfections=flaws), 0.2, [50.0])
    assert plant.v[0] == pytest.approx((8 - 3) / 2 * (1 - math.exp(-2 * 0.2 / 4)), rel=1e-6)


@pytest.mark.parametrize(("flaw", "power"), [("gain_error", 1), ("mass_error", -1)])
def test_gain_and_mass_errors_spread_over_their_range(flaw, power):
    speeds = [run(flawed(seed, **{flaw: 0.1}), 0.001, [1000.0]).v[0] for seed in range(20)]
    factors = np.array(speeds) ** power
    assert 0.9 <= factors.min() < 0.95
    assert 1.05 < factors.max() <= 1.1


def test_a_seed_or_a_reset_repeats_a_realistic_run_and_another_seed_does_not():
    model = rd.load_model("two_link")

    def history(plant):
        return np.array([run(plant, 0.001, [300.0, 50.0]).read()[1:] for _ in range(50)])

    plant = Plant(model, imperfections=realistic(model), seed=3)
    first = history(plant)
    plant.push("tip", [1, 2, 3, 0, 0, 0])
    plant.set_payload(5.0, "tip")
    plant.reset()
    assert np.array_equal(history(plant), first)
    assert not np.allclose(history(Plant(model, imperfections=realistic(model), seed=4)), first)


def test_the_realistic_preset_has_no_payload_or_gear_flaws_and_scales_with_the_robot():
    light, heavy = (realistic(slider(mass, effort=1e6)) for mass in (1.0, 100.0))
    off = [a.name for a in amounts() if getattr(light, a.name) == a.default]
    assert " ".join(off) == "payload stiction load_friction velocity_lag gear_stiffness backlash"
    for name in ("friction", "damping", "rotor_inertia", "effort_noise"):
        assert getattr(heavy, name)[0] == pytest.approx(100 * getattr(light, name)[0])


@pytest.mark.parametrize(
    ("flaws", "message"),
    [
        ({"delay": -1}, "'delay' must be a number, from 0 to 1"),
        ({"delay": [0.1]}, "'delay' must be a number"),
        ({"friction": math.nan}, "'friction' must be a number, 0 or more"),
        ({"friction": [1, 2]}, "'friction' has 2 numbers, but robot 'slider' has 1"),
        ({"payload": 1, "payload_frame": "kart"}, "Did you mean 'cart'"),
    ],
)
def test_a_bad_imperfection_is_named(flaws, message):
    with pytest.raises(InputError, match=message):
        flawed(**flaws)


def test_firmware_carries_the_robot_but_the_payload_only_if_it_is_told():
    pendulum, firmware = rd.load_model("pendulum"), Hardware("firmware_gravity")
    assert run(Plant(pendulum, [0.3], hardware=firmware, brakes=False), 0.1).q[0] == pytest.approx(
        0.3
    )
    loaded = pendulum.with_payload(1.0, "tip")
    assert run(Plant(loaded, hardware=firmware), 0.01, [0.0]).v[0] == pytest.approx(-G / 2 * 0.01)
    told = replace(firmware, firmware_knows_payload=True)
    assert run(Plant(loaded, hardware=told), 0.01, [0.0]).v[0] == pytest.approx(0, abs=1e-12)


def test_the_driver_limits_how_fast_a_command_changes():
    plant = Plant(slider(), hardware="firmware_gravity", brakes=False)
    efforts = [run(plant, 0.001, [3.5]).read().effort[0] for _ in range(5)]
    assert efforts == pytest.approx([1, 2, 3, 3.5, 3.5])


def test_a_driver_that_speaks_in_current_takes_and_reports_it():
    plant = run(Plant(slider(), hardware=Hardware(effort_scale=-4.0)), 0.1, [2.0])
    assert (plant.v[0], plant.read().effort[0]) == pytest.approx((-0.8, 2.0))


def test_a_motors_own_pd_loop_gives_the_critically_damped_response():
    plant = Plant(slider(mass=2.0), hardware=Hardware("motor_pd", motor_kp=200, motor_kd=40))
    run(plant, 0.2, [10.0], [0.1], [0.0])
    assert plant.q[0] == pytest.approx((0.1 + 10 / 200) * (1 - 3 * math.exp(-2)), rel=1e-3)


def test_a_motors_own_loop_is_stable_at_any_gain_and_shares_the_effort_limit():
    stiff = Hardware("motor_pd", motor_kp=1e7, motor_kd=1e6)
    plant = run(Plant(slider(mass=0.01, effort=5.0), hardware=stiff), 0.001, [3.0], [0.1], [0.0])
    assert plant.read().effort[0] == pytest.approx(5.0)
    assert run(plant, 1.5).q[0] == pytest.approx(0.1, abs=1e-6)
