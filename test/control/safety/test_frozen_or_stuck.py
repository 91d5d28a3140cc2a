"""An untuned joint whose position stays the same: its velocity tells whether it is frozen."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from closed_loop import Loop, load

from robot_dynamics.control.laws import MODES
from robot_dynamics.simulation.hardware.imperfections import Imperfections

NAMES = load("ur5e").joint_names
ROTORS, FRICTION = dict.fromkeys(NAMES, 0.1), dict(zip(NAMES, [8, 8, 8, 2, 2, 2], strict=True))
GEARED = load("ur5e").with_rotor_inertia(ROTORS).with_friction(FRICTION, FRICTION)
SENSED = Imperfections(delay=0.002, position_resolution=5e-5, velocity_noise=0.005)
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


def test_a_driver_that_repeats_its_positions_with_no_velocity_is_frozen_even_at_rest():
    loop = Loop(GEARED, plant={"imperfections": SENSED})
    loop.run(0.2)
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


def filtered(kind):
    """Return what makes a message's velocities from its positions, as drivers do."""
    state = {}

    def edit(message):
        q = np.array(message["position"])
        lagged, v = state.get("lagged", q), state.get("v", 0 * q)
        if kind in ("float32", "float64"):  # The lagged position stops short by its rounding.
            lagged = (lagged + 0.02 * (q - lagged)).astype(kind)
            v = (q - lagged) / 0.049
        else:  # A phase-locked loop, which may snap to 0.
            lagged = lagged + 0.001 * v
            lagged, v = lagged + 0.3 * (q - lagged), v + 40 * (q - lagged)
            v = v * (np.abs(v) > 1e-3 * (kind == "snapping"))
        state.update(lagged=lagged, v=v)
        message["velocity"] = v.tolist()

    return edit


@pytest.mark.parametrize(
    ("kind", "resolution"),
    [
        *product([None, "lagging", "ringing", "snapping"], [0.0, 5e-5]),
        *product(["float32", "float64"], [5e-5]),
    ],
)
@pytest.mark.parametrize("payload", [0.0, 3.0])
def test_a_joint_that_sticks_is_not_frozen_whatever_filter_its_velocity_has(
    resolution, kind, payload
):
    lag = 0.002 * (kind == "lagging")
    flaws = replace(STICKING, position_resolution=resolution, velocity_lag=lag, payload=payload)
    loop, edit = Loop(plant={"imperfections": flaws}), None
    if kind not in (None, "lagging"):
        edit = filtered(kind)
    for stroke in (0.15, -0.15):
        loop.run(2.2, edit)
        loop.move(stroke, 1.0)
        loop.run(1.0, edit)
    assert np.ptp(loop.positions, axis=0)[0] > 0.1 and abs(loop.errors[-1]).max() > 0.01
    assert loop.controller.state == "active", loop.controller.cause
