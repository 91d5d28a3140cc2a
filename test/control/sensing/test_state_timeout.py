"""Silence of the robot, told from a stall of our own machine."""

import pytest

import robot_dynamics as rd
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.sensing.state_timeout import StateMonitor


@pytest.mark.parametrize(
    ("checks", "first_silent"),
    [
        ([0.01 * k + 0.005 for k in range(30)], 0.205),
        ([0.01, 1.0, 1.02, 1.04, 1.06], 1.06),
        ([0.01, 1.0, 2.0], 2.0),
    ],
    ids=["no stall", "one stall gives 50 ms more", "a second stall gives none"],
)
def test_silence_is_noticed_on_time_but_for_one_short_grace(checks, first_silent):
    hearing = StateMonitor(rd.load_model("pendulum"), Settings())
    hearing.update(["joint1"], [0.0], [0.0], stamp=1.0, now=0.0)
    silent = []
    for now in checks:
        hearing.awake(now)
        silent += [now] * hearing.silent(now)
    assert silent[0] == pytest.approx(first_silent)
