"""The one source on other scalars, and the rewrites that must leave its results alone."""

import pytest
import robots
import sympy
from agreement import assert_agree

from robot_dynamics.featherstone.aba import aba
from robot_dynamics.featherstone.mechanism import mechanism_of
from robot_dynamics.featherstone.regrouping import regrouped
from robot_dynamics.featherstone.rnea import rnea


def test_on_symbols_the_algorithms_give_the_pendulums_equation():
    q, v, a, m, length, g = sympy.symbols("q v a m l g")
    inertia = [m, m * length, 0, 0, 0, 0, m * length**2, 0, 0, m * length**2]
    pendulum = mechanism_of(robots.load("pendulum")).with_parameters([*inertia, 0, 0, -g, 0])
    tau = m * length**2 * a + m * g * length * sympy.cos(q)
    assert sympy.simplify(sympy.nsimplify(rnea(pendulum, [q], [v], [a])[0]) - tau) == 0
    assert sympy.simplify(sympy.nsimplify(aba(pendulum, [q], [v], [tau])[0]) - a) == 0


@pytest.mark.parametrize("seed", range(10))
def test_regrouping_changes_no_effort(seed):
    model = robots.load(robots.random_tree(seed))
    mechanism, state = mechanism_of(model), [x[0].tolist() for x in robots.random_states(model, 1)]
    lighter = regrouped(mechanism)
    assert all(body.inertia.m == 0 for body in lighter.bodies if body.kind == "revolute")
    assert_agree(rnea(lighter, *state), rnea(mechanism, *state), 1e-12)


def test_aba_refuses_mimic_joints_rather_than_misjudge_them():
    panda = mechanism_of(robots.load("example:panda"))
    with pytest.raises(ValueError, match="mimic"):
        aba(panda, *[[0.0] * 8] * 3)
