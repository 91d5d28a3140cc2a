"""Every way of starting, and every change, passes the same checks."""

import numpy as np
import pytest
from closed_loop import UR_POSE, load

import robot_dynamics as rd
from robot_dynamics.errors import InputError

REST = np.zeros(6)
UNFIT = [
    ({"bandwidth": 900}, "'bandwidth' of 900"),
    ({"kd": 500}, "'kd' of 500"),
    ({"effort_limits": 5}, "just to hold this pose"),
    ({"payload_inertia": [1, 0, 0, 0, 2500, 0, 2500, 0, 0, 2500]}, "cannot have 2500 kg m²"),
]


@pytest.mark.parametrize(("parameters", "reason"), UNFIT)
def test_no_way_of_starting_takes_an_arm_that_cannot_be_held(parameters, reason):
    asked = rd.Controller(load("ur5e"), **parameters)
    asked.step(0.0, UR_POSE, REST)
    with pytest.raises(InputError, match=reason):
        asked.start()
    unasked = rd.Controller(load("ur5e"), autostart=True, **parameters)
    goal = unasked.move_to(UR_POSE)
    assert unasked.step(0.0, UR_POSE, REST) is None and unasked.state == "idle"
    assert reason in unasked.cause and reason in goal.message


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize(
    "load_", [rd.Inertia(1.0, tensor=2500 * np.eye(3)), rd.Inertia(0.01, (0, 0, 50))]
)
def test_a_payload_far_larger_than_the_arm_is_refused(running, load_):
    controller = rd.Controller(load("ur5e"), autostart=running)
    controller.step(0.0, UR_POSE, REST)
    with pytest.raises(InputError, match="in kg m²"):
        controller.set_payload(load_)
    controller.set_payload(rd.Inertia.box(3.0, (1.5, 0.1, 0.1)))


def test_states_at_30_hz_refuse_a_start_unless_the_rate_says_so():
    wrong, right = rd.Controller(load("ur5e")), rd.Controller(load("ur5e"), rate=30)
    for k in range(15):
        for controller in (wrong, right):
            controller.step(k / 30, UR_POSE, REST)
    right.start()
    with pytest.raises(InputError, match=r"come at 3[01]\S* Hz.*'rate'"):
        wrong.start()


def test_a_rate_that_drops_for_good_is_a_fault_whose_hold_is_stable_and_stalls_are_none():
    controller, plant = rd.Controller(load("ur5e"), autostart=True), rd.Plant(load("ur5e"), UR_POSE)

    def run(states, ticks):
        for _ in range(states):
            plant.command(*controller.step(plant.time, plant.q, plant.v))
            for _ in range(ticks):
                plant.step()

    for _ in range(3):
        run(300, 1)
        run(6, 40)
    assert controller.state == "active"
    controller.move_to(UR_POSE + 0.2, 1.0)
    run(80, 45)
    assert "joint states come at 2" in controller.cause
    assert np.abs(plant.v).max() < 0.01 and np.abs(plant.q - UR_POSE).max() < 0.2
