import numpy as np
import pytest
from closed_loop import UR_POSE, Loop, load, quintic, swap_in

from robot_dynamics.errors import InputError
from robot_dynamics.simulation.hardware.imperfections import Imperfections, realistic

A, B = np.array([0.3, 0.8]), np.array([0.5, 0.5])


def go(loop, start, end, duration):
    controller = loop.controller
    controller.follow(controller.plan(quintic(loop.names, start, end, duration)))
    return loop.run(duration + 0.02)


def cycle(loop, repeats, a=A, b=B, duration=0.6):
    """Go to b and back, and return the largest error of each repeat."""
    return [max(go(loop, a, b, duration), go(loop, b, a, duration)) for _ in range(repeats)]


def loaded_arm(**settings):
    plant = {"imperfections": Imperfections(payload=3.0)}
    loop = Loop("two_link", A, plant, rate=250.0, **settings)
    loop.run(0.5)
    return loop


def taught_arm(**settings):
    loop = loaded_arm(**settings)
    loop.controller.learning.arm(loop.robot)
    errors = cycle(loop, 5)
    assert errors[-1] < errors[0] / 5
    return loop, errors


def test_on_the_realistic_ur5_ten_repeats_cut_the_error_fivefold():
    loop = Loop("example:ur5", plant={"imperfections": realistic(load("example:ur5"))})
    loop.controller.learning.arm(loop.robot)
    errors = cycle(loop, 10, UR_POSE, UR_POSE + 0.4, 0.8)
    assert errors[-1] < errors[0] / 5


def test_a_hundred_repeats_on_a_realistic_plant_do_not_diverge():
    loop = Loop("two_link", A, {"imperfections": realistic(load("two_link"))}, rate=100.0)
    loop.controller.learning.arm(loop.robot)
    errors = cycle(loop, 100, A, A + 0.1, 0.4)
    assert max(errors[10:]) < errors[0] / 3 and np.mean(errors[-20:]) < 1.5 * np.mean(errors[10:30])
    assert len(loop.controller.published["learning_errors"]) == 100


def test_nothing_is_learned_until_armed_or_after_a_freeze_and_a_clear_forgets():
    loop, errors = taught_arm()
    assert cycle(loaded_arm(), 2)[-1] == pytest.approx(errors[0], rel=0.05)
    loop.controller.learning.freeze()
    frozen = cycle(loop, 3)
    assert frozen[-1] == pytest.approx(frozen[-2], rel=0.01) and frozen[-1] < errors[0] / 5
    before = len(loop.commands)
    loop.controller.clear_learning()
    loop.run(0.5)
    assert np.abs(np.diff(loop.commands[before - 1 :], axis=0)).max() < 3.0
    assert cycle(loop, 2)[-1] == pytest.approx(errors[0], rel=0.05)
    assert "learning_errors" not in loop.controller.published


@pytest.mark.parametrize("other", ["end", "duration", "payload", "mode"])
def test_what_was_learned_for_one_trajectory_is_never_applied_to_another(other):
    commands = []
    for loop in (taught_arm()[0], loaded_arm()):
        # Both stand at A with nothing learned in force, as neither knows this way there.
        go(loop, A, A, 0.3)
        if other == "payload":
            swap_in(loop.controller, model=load("two_link").with_payload(0.1, "tip"))
        loop.configure(mode="pd_feedforward" if other == "mode" else "computed_torque")
        loop.run(4.0 if other == "mode" else 1.0)
        go(loop, A, B + 0.01 * (other == "end"), 0.6 + 0.02 * (other == "duration"))
        commands.append(loop.commands[-150:])
    assert np.abs(np.subtract(*commands)).max() < 0.01


def test_a_cancelled_repeat_teaches_nothing_and_its_effort_fades_out():
    loop, _ = taught_arm()
    known = loop.controller.published["learning_errors"]
    loop.controller.follow(loop.controller.plan(quintic(loop.names, A, B, 0.6)))
    loop.run(0.1)
    loop.controller.cancel()
    loop.run(0.8)
    assert np.array_equal(loop.controller.published["learning_errors"], known)
    assert not loop.controller.learning.running


def test_a_mode_that_cannot_learn_says_so():
    loop = Loop("two_link", mode="joint_impedance")
    with pytest.raises(InputError, match="mode joint_impedance does not learn"):
        loop.controller.learning.arm(loop.robot)
