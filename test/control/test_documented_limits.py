"""Each rule of the manual, just inside and just outside the value that it gives."""

import numpy as np
import pytest
from closed_loop import Loop, quintic
from rigs import slider

from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.simulation.hardware.imperfections import Imperfections


def cart(q0=0.0, plant=None, mass=1.0, limit=1.0, effort=100.0, **settings):
    """A mass on a level rail, whose speed limit is 10 m/s."""
    return Loop(slider(mass, limit=limit, effort=effort), [q0], plant, **settings)


def refusal(loop, waypoints):
    try:
        loop.controller.plan(waypoints)
    except Refusal as error:
        return str(error)
    return ""


def held_at(loop, q, v, seconds):
    """Feed the controller one state again and again, and return the last effort."""
    for _ in range(round(seconds * 1000)):
        loop.tick(lambda message: message.update(position=[q], velocity=[v]), deliver=False)
    return loop.commands[-1][0]


@pytest.mark.parametrize("side", [1, -1])
def test_a_goal_may_pass_a_position_limit_by_a_thousandth(side):
    loop = cart()
    assert not refusal(loop, quintic(loop.names, [0.0], [side * 1.00095], 2.0))
    assert "outside its limits" in refusal(loop, quintic(loop.names, [0.0], [side * 1.00105], 2.0))


@pytest.mark.parametrize("side", [1, -1])
def test_a_goal_may_pass_a_speed_limit_by_five_percent(side):
    loop = cart(velocity_limits=0.5)

    def peaking_at(speed):  # a rest-to-rest quintic peaks at 1.875 d / T
        return quintic(loop.names, [0.0], [side * speed / 1.875], 1.0)

    assert not refusal(loop, peaking_at(0.5 * 1.049))
    assert "its limit is 0.5 m/s" in refusal(loop, peaking_at(0.5 * 1.051))


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("kind", "tolerance"), [("revolute", 0.1), ("prismatic", 0.02)])
def test_a_trajectory_must_start_within_the_start_tolerance(kind, tolerance, side):
    loop = cart() if kind == "prismatic" else Loop("pendulum", [0.0])

    def starting_at(q):
        return Waypoints(loop.names, [0.0, 1.0], [[side * q], [side * q]])

    assert not refusal(loop, starting_at(0.99 * tolerance))
    assert f"more than {tolerance} away" in refusal(loop, starting_at(1.01 * tolerance))


@pytest.mark.parametrize("speed", [0.4, 1.2])
def test_braking_peaks_at_half_of_the_effort_that_gravity_leaves(speed):
    mass, limit = 4.0, 64.24
    spare = limit - mass * 9.81
    lift = slider(mass, effort=limit, axis="0 0 1")
    loop = Loop(lift, [0.0], {"v0": [speed], "brakes": False})
    forces = []
    for _ in range(1000):
        loop.tick()
        forces.append(-mass * loop.controller.reference.a[0])
    assert max(forces) == pytest.approx(spare / 2, rel=1e-3)


@pytest.mark.parametrize(("load", "learned"), [(28.0, 28.0), (32.0, 30.0)])
def test_learned_effort_stops_at_three_tenths_of_the_effort_limit(load, learned):
    lift = slider(1.0, effort=100.0, axis="0 0 1")
    plant = {"imperfections": Imperfections(payload=load / 9.81, payload_frame="cart")}
    kp = 4000.0
    loop = Loop(lift, [0.0], plant, mode="pd_feedforward", kp=kp, kd=150.0)
    loop.run(0.5)
    loop.controller.learning.arm(loop.robot)
    for _ in range(16):
        loop.controller.follow(loop.controller.plan(quintic(loop.names, [0.0], [0.0], 0.2)))
        loop.run(0.25)
    loop.run(0.3)
    assert kp * loop.errors[-1][0] == pytest.approx(load - learned, abs=0.02)


def test_a_fault_drops_what_is_left_of_a_blend_at_once():
    loop = cart(mode="pd_feedforward", kp=1000.0, kd=50.0)
    assert held_at(loop, 0.02, 0.0, 0.01) == pytest.approx(-20.0)
    loop.configure(kp=100.0)
    assert held_at(loop, 0.02, 0.0, 0.01) == pytest.approx(-20.0, abs=0.1)
    loop.controller.trip("a test")
    assert held_at(loop, 0.02, 0.0, 0.001) == pytest.approx(0.0, abs=1e-9)


@pytest.mark.parametrize(
    ("state", "settings", "seconds", "cause"),
    [
        ((0.0, 0.031), {"velocity_limits": 0.02}, 0.1, "its speed limit"),
        ((0.0, 0.029), {"kd": 5000.0, "saturation_timeout": 0.2}, 0.2, "saturated"),
    ],
)
def test_a_reset_gives_each_monitor_its_whole_time_again(state, settings, seconds, cause):
    # At such speeds, a position that stays the same does not yet contradict them.
    loop = cart(mode="pd_feedforward", mass=10.0, **settings)
    for _ in range(2):
        held_at(loop, *state, seconds - 0.005)
        assert loop.controller.state == "active"
        held_at(loop, *state, 0.01)
        assert cause in loop.controller.cause
        held_at(loop, *state, 0.3)
        loop.controller.reset()


def test_overspeed_begins_at_one_and_a_half_times_the_speed_limit():
    for speed, state in ((0.0299, "active"), (0.0301, "fault")):
        loop = cart(velocity_limits=0.02)
        held_at(loop, 0.0, speed, 0.11)
        assert loop.controller.state == state
        assert np.isfinite(loop.commands).all()


@pytest.mark.parametrize(("speed", "state"), [(0.555, "active"), (0.565, "fault")])
def test_2_8_times_the_speed_limit_is_a_fault_at_once(speed, state):
    loop = cart(velocity_limits=0.2)
    for k in (1, 2):
        held_at(loop, k * speed / 1000, speed, 0.001)
    assert loop.controller.state == state


@pytest.mark.parametrize(
    ("settings", "far", "state"),
    [({}, 0.99, "active"), ({}, 1.01, "fault"), ({"bandwidth": 5.0}, 1.5, "active")],
)
def test_a_joint_that_goes_on_leaving_is_a_fault_at_1_unless_it_was_made_soft(settings, far, state):
    loop = cart(limit=5.0, effort=1e4, **settings)
    for q in np.arange(0.002, far, 0.002):
        held_at(loop, q, 2.0, 0.001)
    assert loop.controller.state == state and ("runs away" in loop.controller.cause) == (
        far == 1.01
    )
