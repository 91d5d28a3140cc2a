import math

import numpy as np
import pytest
import robots
from numpy.testing import assert_allclose

import robot_dynamics as rd
from robot_dynamics.model.bundled import bundled_robots
from robot_dynamics.model.denavit_hartenberg import DHLink, model_from_dh
from robot_dynamics.model.lint import find_defects

RIGHT = math.pi / 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "nv"),
    {
        "pendulum": 1,
        "polar": 2,
        "two_link": 2,
        "scara": 4,
        "ur5e": 6,
        "puma560": 6,
        "cobot5": 6,
    }.items(),
)
def test_a_bundled_robot_is_sound_and_has_shapes_but_no_meshes(name, nv):
    model = rd.load_model(name)
    assert (model.nv, model.origin) == (nv, str(bundled_robots()[name]))
    assert not any(fault.serious for fault in find_defects(model))
    assert np.isfinite([model.effort_limits, model.velocity_limits]).all()
    assert "<visual>" in model.source and "<mesh" not in model.source


def assert_same_arm(model, other, tolerance):
    ours, theirs = rd.Dynamics(model, "pinocchio"), rd.Dynamics(other, "pinocchio")
    q, v, a = robots.random_states(model, 10)
    assert_allclose(
        ours.inverse_dynamics(q, v, a), theirs.inverse_dynamics(q, v, a), atol=tolerance
    )
    assert_allclose(ours.frame_pose(q, "tool0"), theirs.frame_pose(q, "tool0"), atol=tolerance)


def test_ur5e_stands_in_for_the_makers_description():
    ours, theirs = rd.load_model("ur5e"), robots.load("shared:ur5e")
    assert_same_arm(ours, theirs, 1e-5)
    assert ours.joint_names == theirs.joint_names
    assert_allclose(ours.effort_limits, theirs.effort_limits)


def test_puma560_has_the_torques_of_the_published_table():
    published = [
        (0.672, 0, RIGHT, 0, (0, 0, 0), (0, 0.35, 0)),
        (0, 0.4318, 0, 17.4, (-0.3638, 0.006, 0.2275), (0.13, 0.524, 0.539)),
        (0.15005, 0.0203, -RIGHT, 4.8, (-0.0203, -0.0141, 0.07), (0.066, 0.086, 0.0125)),
        (0.4318, 0, RIGHT, 0.82, (0, 0.019, 0), (1.8e-3, 1.3e-3, 1.8e-3)),
        (0, 0, -RIGHT, 0.34, (0, 0, 0), (0.3e-3, 0.4e-3, 0.3e-3)),
        (0, 0, 0, 0.09, (0, 0, 0.032), (0.15e-3, 0.15e-3, 0.04e-3)),
    ]
    table = [
        DHLink(d=d, a=a, alpha=alpha, inertia=rd.Inertia(mass, com, np.diag(moments)))
        for d, a, alpha, mass, com, moments in published
    ]
    assert_same_arm(rd.load_model("puma560"), model_from_dh(table), 1e-12)


def test_cobot5_holds_its_rated_payload_at_full_stretch():
    model = rd.load_model("cobot5").with_payload(5, "tool0")
    tau = rd.Dynamics(model, "reference").gravity_torque(np.zeros(6))
    assert tau[1] == pytest.approx(9.81 * (8 * 0.21 + 2.8 * 0.64 + (3.1 + 5) * 0.81))
    assert (np.abs(tau) < model.effort_limits).all()
