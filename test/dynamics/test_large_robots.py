"""Long chains, and operations past the compile budget."""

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
