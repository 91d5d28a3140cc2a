import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robot_dynamics as rd
from robot_dynamics.errors import InputError
from robot_dynamics.model.denavit_hartenberg import DHLink, model_from_dh


def textbook(a, alpha, d, theta, modified):
    c, s, ca, sa = math.cos(theta), math.sin(theta), math.cos(alpha), math.sin(alpha)
    if modified:
        rows = [[c, -s, 0, a], [s * ca, c * ca, -sa, -sa * d], [s * sa, c * sa, ca, ca * d]]
    else:
        rows = [[c, -s * ca, s * sa, a * c], [s, c * ca, -c * sa, a * s], [0, sa, ca, d]]
    return np.array([*rows, [0, 0, 0, 1]])


@pytest.mark.parametrize("backend", ["reference", "pinocchio"])
@pytest.mark.parametrize("modified", [False, True])
def test_each_link_is_the_textbooks_frame(modified, backend):
    random = np.random.default_rng(1)
    rows, q = random.uniform(-2, 2, (4, 4)), random.uniform(-1, 1, 4)
    table = [
        DHLink(a=a, alpha=alpha, d=d, theta=theta, prismatic=i == 2)
        for i, (a, alpha, d, theta) in enumerate(rows)
    ]
    dynamics, X = rd.Dynamics(model_from_dh(table, modified), backend), np.eye(4)
    for i, (a, alpha, d, theta) in enumerate(rows):
        X = X @ textbook(a, alpha, d + q[i] * (i == 2), theta + q[i] * (i != 2), modified)
        assert_allclose(dynamics.frame_pose(q, f"link{i + 1}"), X, atol=1e-14)
    assert_allclose(dynamics.frame_pose(q, "tool0"), X, atol=1e-14)


@pytest.mark.parametrize("modified", [False, True])
def test_a_table_gives_the_published_torques_of_the_two_link_arm(modified):
    middle = (0.375 if modified else -0.375, 0, 0)
    table = [
        DHLink(a=0 if modified else 0.75, inertia=rd.Inertia.point(40, middle)),
        DHLink(a=0.75, inertia=rd.Inertia.point(20, middle)),
    ]
    dynamics = rd.Dynamics(model_from_dh(table, modified, gravity=(0, -9.81, 0)), "reference")
    tau = dynamics.inverse_dynamics([0.0241, 0.9354], [1.6371, -1.7911], [1.7050, -0.0028])
    assert_allclose(tau, [393.3998, 64.8382], atol=0.02)


def test_limits_are_kept_and_those_not_given_stay_open():
    table = [
        DHLink(limits=(-1, 2), effort_limit=5),
        DHLink(velocity_limit=3),
        DHLink(prismatic=True),
    ]
    model = model_from_dh(table, name='a "<b>')
    assert model.name == 'a "<b>'
    assert model.upper_limits.tolist() == [2, math.inf, math.inf]
    assert model.effort_limits.tolist() == [5, math.inf, math.inf]
    assert model.velocity_limits.tolist() == [math.inf, 3, math.inf]


@pytest.mark.parametrize(
    ("row", "match"),
    [
        (DHLink(alpha=90), "looks like degrees"),
        (DHLink(a=math.nan), "a must be a finite number"),
        (DHLink(d="1"), "d must be a finite number"),
        (DHLink(limits=(1, -1)), "limits"),
        (DHLink(effort_limit=0), "effort_limit"),
        (DHLink(inertia=2.0), "inertia"),
        ((0, 0, 0, 0), "must be a DHLink"),
    ],
)
def test_a_bad_row_is_named(row, match):
    with pytest.raises(InputError, match=f"row 2 .*{match}"):
        model_from_dh([DHLink(), row])
