"""Long chains, and operations past the compile budget."""

import warnings

import numpy as np
import pytest
import robots
from agreement import assert_agree

import robot_dynamics as rd
from robot_dynamics.dynamics import kernels
from robot_dynamics.dynamics.operations import OPERATIONS


def test_a_chain_of_100_joints_agrees_with_pinocchio():
    model = robots.load(robots.chain(100))
    q, v, a = (x[0] for x in robots.random_states(model, 1))
    ours, theirs = rd.Dynamics(model), rd.Dynamics(model, "pinocchio")
    assert_agree(ours.inverse_dynamics(q, v, a), theirs.inverse_dynamics(q, v, a))
    assert_agree(ours.forward_dynamics(q, v, a), theirs.forward_dynamics(q, v, a))


@pytest.mark.parametrize("name", ["forward_dynamics", *kernels._QUADRATIC])
def test_past_the_budget_results_are_the_same_with_one_warning(name, monkeypatch, tmp_path):
    monkeypatch.setenv("ROBOT_DYNAMICS_CACHE", str(tmp_path))
    monkeypatch.setattr(kernels, "BUDGET", 10)
    model = robots.load(robots.random_tree(5, joints=3, kinds=("revolute", "floating")))
    model = model.with_rotor_inertia({model.joint_names[0]: 0.1})
    q, v, a = robots.random_states(model, 2)
    arguments = [q, v, a, v[::-1]][: len(OPERATIONS[name].arguments)]
    ours, theirs = (getattr(rd.Dynamics(model, x), name) for x in ("featherstone", "pinocchio"))
    with pytest.warns(
        rd.RobotDynamicsWarning, match=f"{name} of robot 'tree5' is too large"
    ) as seen:
        batch, single = ours(*arguments), ours(*(x[1] for x in arguments))
    assert len(seen) == 1
    assert_agree(np.array(batch), np.array(theirs(*arguments)))
    assert_agree(single, theirs(*(x[1] for x in arguments)))


def test_forward_derivatives_past_the_budget_come_from_parts_that_fit(monkeypatch, tmp_path):
    model = robots.load(robots.random_tree(5, joints=3, kinds=("revolute", "floating")))
    whole = kernels.Kernels(model, False).operation("forward_dynamics_derivatives").program()
    monkeypatch.setenv("ROBOT_DYNAMICS_CACHE", str(tmp_path))
    monkeypatch.setattr(kernels, "BUDGET", len(whole.nodes) - 1)
    q, v, tau = robots.random_states(model, 2)
    ours, theirs = rd.Dynamics(model), rd.Dynamics(model, "pinocchio")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for row in (0, 1):
            state = q[row], v[row], tau[row]
            expected = theirs.forward_dynamics_derivatives(*state)
            assert_agree(ours.forward_dynamics_derivatives(*state), expected)
    assert len(list(tmp_path.iterdir())) == 3
