import math

import numpy as np
import pytest
import robots

from robot_dynamics.control.sensing.joint_states import JointStateMerger
from robot_dynamics.errors import InputError

BOTH = ["joint1", "joint2"]
POLAR = robots.load("polar")


@pytest.fixture
def merger():
    merger = JointStateMerger(POLAR, BOTH)
    assert merger.update(BOTH, [0.5, 1.0], [0, 0], 1.0)
    return merger


def test_joints_are_matched_by_name_and_strangers_ignored(merger):
    state = merger.update(["x", "joint2", "x", "joint1"], [9, 1.01, 9, 0.51], [9, 0.2, 9, 0.1], 1.1)
    assert (state.time, state.q.tolist(), state.v.tolist()) == (1.1, [0.51, 1.01], [0.1, 0.2])


def test_a_set_is_complete_when_every_publisher_has_spoken(merger):
    assert merger.update(["joint1"], [0.51], [0], 1.001) is None
    assert merger.update(["joint1"], [0.52], [0], 1.002) is None
    assert merger.missing == ["joint2"]
    assert merger.update(["joint2"], [1.01], [0], 1.0015).q.tolist() == [0.52, 1.01]


def test_a_joint_that_is_not_required_counts_as_last_heard():
    merger = JointStateMerger(POLAR, ["joint1"])
    assert merger.update(["joint1"], [0.5], [0], 1.0).q.tolist() == [0.5, 0.2]
    assert merger.unheard(1.0) == ["joint2"]
    assert merger.update(["joint2"], [0.7], [0], 1.0) is None and not merger.repeated
    assert merger.update(BOTH, [0.5, math.nan], [0, 0], 1.1).q.tolist() == [0.5, 0.7]


@pytest.mark.parametrize(
    ("names", "position", "words"),
    [
        (BOTH, [0.5, math.nan], "'joint2' reports the impossible position nan"),
        (BOTH, [math.inf, 1.0], "'joint1' reports the impossible position inf"),
        (BOTH, [0.5, 57.3], "impossible position 57.3"),
        (BOTH, [0.5], "2 names but 1 positions"),
        (BOTH, [], "2 names but 0 positions"),
        ([*BOTH, "joint1"], [0.5, 1.0, 0.4], "'joint1' twice"),
        (BOTH, [0.5, 1.2], "'joint2' jumped by 0.2"),
    ],
)
def test_a_bad_message_is_dropped_with_its_reason(merger, names, position, words):
    assert merger.update(names, position, [], 1.001) is None
    assert words in merger.problem and merger.dropped == 1
    assert merger.update(BOTH, [0.5, 1.0], [0, 0], 1.002).upset == ""


@pytest.mark.parametrize("velocity", [[], [7.0], [math.nan] * 2, [math.inf, 1e9]])
def test_absent_short_or_absurd_velocities_are_estimated(merger, velocity):
    for k in range(1, 60):
        state = merger.update(BOTH, [0.5 + 0.3e-3 * k, 1.0 - 0.1e-3 * k], velocity, 1 + k / 1000)
    assert state.v == pytest.approx([0.3, -0.1], abs=1e-6)
    assert merger.estimated == BOTH


def test_a_short_effort_array_is_never_aligned_by_guessing(merger):
    merger.update(BOTH, [0.5, 1.0], [0, 0], 1.001, effort=[3.0])
    assert np.isnan(merger.efforts).all()
    merger.update(BOTH[::-1], [1.0, 0.5], [0, 0], 1.002, effort=[3.0, 4.0])
    assert merger.efforts == [4.0, 3.0]


def test_an_earlier_stamp_is_dropped_until_it_persists(merger):
    states = [merger.update(BOTH, [0.5, 1.0], [0, 0], stamp) for stamp in (0.1, 0.2, 0.3, 0.4)]
    assert states[:2] == [None, None]
    assert "time ran backwards by 0.7 s" in states[2].upset and states[3].upset == ""


def test_a_repeated_stamp_is_no_new_state(merger):
    assert merger.update(BOTH, [0.5, 1.0], [0, 0], 1.0) is None
    assert merger.repeated and not merger.dropped


def test_a_continuous_joint_that_wraps_is_unwrapped():
    merger = JointStateMerger(robots.load("pendulum"), ["joint1"])
    merger.update(["joint1"], [3.14], [], 1.0)
    state = merger.update(["joint1"], [3.15 - math.tau], [], 1.01)
    assert state.q == pytest.approx([3.15]) and merger.turns == pytest.approx([math.tau])


def test_a_floating_robot_is_refused():
    with pytest.raises(InputError, match="floating"):
        JointStateMerger(robots.load("polar", floating_base=True), BOTH)
