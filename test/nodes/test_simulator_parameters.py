"""From the simulator's parameters to its plant."""

import pytest

import robot_dynamics as rd
from robot_dynamics.control.core.parameters import checked_settings, spread_over_joints
from robot_dynamics.errors import InputError
from robot_dynamics.nodes.parameters.simulator import PARAMETERS, plant_of

BACKWARDS = ["joint2", "joint1"]


def plant_with(given):
    settings = spread_over_joints(PARAMETERS, checked_settings(PARAMETERS, given), BACKWARDS)
    return plant_of(rd.load_model("two_link"), BACKWARDS, settings)


def test_per_joint_parameters_follow_the_order_of_joints_and_override_the_preset():
    given = {"initial_positions": [0.2, 0.1], "imperfections.friction": [4, 3]}
    plant = plant_with({"preset": "realistic", **given})
    assert plant.q.tolist() == [0.1, 0.2]
    assert plant.true_model.friction.tolist() == [3, 4]
    assert plant.true_model.damping.all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"initial_positions": [0.0]}, "'initial_positions' has 1 numbers.*2 joints"),
        ({"initial_base_pose": [0, 0, 0, 0, 0, 0, 1]}, "needs 'floating_base'"),
        ({"imperfections.dely": 0.1}, "Did you mean 'imperfections.delay'"),
        ({"effort_scale": 0}, "effort_scale cannot be zero"),
    ],
)
def test_a_bad_parameter_is_named(given, message):
    with pytest.raises(InputError, match=message):
        plant_with(given)
