"""An untuned joint whose position stays the same: its velocity tells whether it is frozen."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from closed_loop import Loop
from geared_ur5e import FRICTION, GEARED, NAMES, SENSED

from robot_dynamics.control.laws import MODES
from robot_dynamics.simulation.hardware.imperfections import Imperfections

STICKING = Imperfections(friction=list(FRICTION.values()), rotor_inertia=0.1)


@pytest.mark.parametrize("mode", sorted(set(MODES) - {"gravity_compensation"}))
@pytest.mark.parametrize("moved_before", [False, True])
def test_a_perfect_sensor_that_froze_at_rest_is_found_once_its_joint_is_to_move(mode, moved_before):
    loop = Loop(mode=mode)
    if moved_before:
        loop.move(0.05, 0.3)
    loop.run(0.05 + 3 * moved_before)
    loop.plant.inject("frozen_state", NAMES[3])
    loop.move(0.3, 1.0)
    while not loop.controller.cause:
        assert np.abs(loop.errors[-1]).max() < 0.1
        loop.tick()
    assert "frozen" in loop.controller.cause and NAMES[3] in loop.controller.cause


def test_a_position_that_stays_while_its_velocity_adds_up_to_0_01_rad_is_frozen():
    def creeping(message):
        message["velocity"][4] += 0.04

    loop = Loop(GEARED, plant={"imperfections": SENSED})
    loop.run(0.1)
    loop.run(0.24, creeping)
    assert loop.controller.state == "active"
    loop.run(0.02, creeping)
    assert "frozen" in loop.controller.cause and NAMES[4] in loop.controller.cause


def test_a_noisy_driver_that_suddenly_gives_one_position_and_no_velocity_is_frozen():
    loop = Loop(GEARED, plant={"imperfections": SENSED})
    loop.run(0.2)
    loop.move(0.002, 0.5)
    loop.run(0.3)
    last = loop.plant.read().position.tolist()
    loop.run(0.11, lambda message: message.update(position=last, velocity=[0.0] * 6))
    assert "frozen" in loop.controller.cause


def test_a_noisy_state_that_repeats_exactly_is_frozen_even_at_rest_and_untuned():
    loop = Loop(plant={"imperfections": replace(SENSED, position_noise=2e-5)})
    loop.plant.inject("frozen_state", NAMES[5], None, 0.1)
    loop.run(0.4)
    assert "frozen" in loop.controller.cause and NAMES[5] in loop.controller.cause


def test_a_coarse_velocity_that_rests_half_a_count_off_zero_is_not():
    def coarse(message):  # as from twelve bits over 90 rad/s
        message["velocity"] = (
            (np.floor(np.array(message["velocity"]) / 0.022) + 0.5) * 0.022
        ).tolist()

    loop = Loop(GEARED, plant={"imperfections": Imperfections(position_resolution=4e-4)})
    loop.move(0.2, 0.5)
    loop.run(1.5, coarse)
    assert loop.controller.state == "active", loop.controller.cause


def dirty_derivative(precision):
    """Its lagged position stops short by its rounding, which leaves a velocity."""
    lagged = q = yield
    while True:
        lagged = (lagged + 0.02 * (q - lagged)).astype(precision)
        q = yield (q - lagged) / 0.049


def phase_locked(least):
    lagged = q = yield
    v = 0 * q
    while True:
        error = q - lagged - 0.001 * v
        lagged, v = q - 0.7 * error, v + 40 * error
        v = v * (np.abs(v) > least)
        q = yield v


def bilinear():
    """It decays with alternating signs, down to the least number of single precision."""
    last = q = yield
    v = 0 * q
    while True:
        last, v = q, ((q - last) / 0.0008 - 0.25 * v).astype("float32")
        q = yield v


def timed(noise):
    """The last step over the time that it took, and 0 once there has been none for 0.2 s."""
    last = q = yield
    v, since, rng = 0 * q, 0 * q, np.random.default_rng(0)
    while True:
        since = since + 0.001
        v, since = np.where(q != last, [(q - last) / since, 0 * q], [v, since])
        last = q
        q = yield (v + rng.normal(0, noise, len(q))) * (since < 0.2)


DRIVERS = {
    "single": lambda: dirty_derivative("float32"),
    "double": lambda: dirty_derivative("float64"),
    "ringing": lambda: phase_locked(0.0),
    "snapping": lambda: phase_locked(1e-3),
    "bilinear": bilinear,
    "timed": lambda: timed(0.0),
    "noisy until at rest": lambda: timed(0.005),
}


def with_velocities_of(driver):
    next(driver)
    return lambda message: message.update(
        velocity=driver.send(np.array(message["position"])).tolist()
    )


@pytest.mark.parametrize(
    ("kind", "resolution"),
    [
        *product([None, "lagging", "ringing", "snapping"], [0.0]),
        *product([None, "lagging", *DRIVERS], [5e-5]),
    ],
)
@pytest.mark.parametrize("payload", [0.0, 3.0])
def test_a_joint_that_sticks_is_not_frozen_whatever_filter_its_velocity_has(
    resolution, kind, payload
):
    lag = 0.002 * (kind == "lagging")
    flaws = replace(STICKING, position_resolution=resolution, velocity_lag=lag, payload=payload)
    loop = Loop(plant={"imperfections": flaws})
    edit = with_velocities_of(DRIVERS[kind]()) if kind in DRIVERS else None
    for stroke in (0.15, -0.15):
        loop.run(2.2, edit)
        loop.move(stroke, 1.0)
        loop.run(1.0, edit)
    assert np.ptp(loop.positions, axis=0)[0] > 0.1 and abs(loop.errors[-1]).max() > 0.01
    assert loop.controller.state == "active", loop.controller.cause
