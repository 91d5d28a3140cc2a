import math
from dataclasses import replace

import numpy as np
import pytest
import robots
import sympy
from numpy.testing import assert_allclose
from sympy import Matrix, cos, sin

import robot_dynamics as rd
from robot_dynamics.analysis.equations.derivation import METHODS, equations
from robot_dynamics.errors import InputError
from robot_dynamics.model.denavit_hartenberg import DHLink, model_from_dh
from robot_dynamics.model.model import tree_of

q1, q2, dq1, dq2, g = sympy.symbols("q1 q2 dq1 dq2 g")
m1, m2, l1, l2, lc1, lc2, mp, lcp = sympy.symbols("m1 m2 l1 l2 lc1 lc2 mp lcp")
LOAD = rd.Inertia.box(2, (0.1, 0.2, 0.1)).translated((0.02, -0.03, 0.1))


def assert_equal(derived, expected):
    assert (derived - expected).expand().is_zero_matrix


def assert_terms(derived, M, Cv, gravity, substitutions=()):
    for ours, expected in (
        (derived.M, M),
        (derived.C * Matrix(derived.v), Cv),
        (derived.g, gravity),
    ):
        assert_equal(ours.subs(substitutions), Matrix(expected))


@pytest.mark.parametrize("method", METHODS)
def test_the_pendulum_is_the_textbooks(method):
    derived = equations(rd.load_model("pendulum"), symbolic=True, method=method)
    assert_terms(derived, [m1 * lc1**2], [0], [m1 * g * lc1 * cos(q1)])
    assert_equal(Matrix([derived.T, derived.U]), m1 * lc1 * Matrix([lc1 * dq1**2 / 2, g * sin(q1)]))


@pytest.mark.parametrize("method", METHODS)
def test_the_polar_robot_is_the_textbooks(method):
    assert_terms(
        equations(rd.load_model("polar"), symbolic=True, method=method),
        [[m2 * q2**2, 0], [0, m2]],
        [2 * m2 * q2 * dq2 * dq1, -m2 * q2 * dq1**2],
        [m2 * g * q2 * cos(q1), m2 * g * sin(q1)],
    )


@pytest.mark.parametrize("method", METHODS)
def test_two_links_with_their_masses_at_the_tips_are_the_textbooks(method):
    M12, h = m2 * l2**2 + m2 * l1 * l2 * cos(q2), m2 * l1 * l2 * sin(q2)
    assert_terms(
        equations(rd.load_model("two_link"), symbolic=True, method=method),
        [[(m1 + m2) * l1**2 + m2 * l2**2 + 2 * m2 * l1 * l2 * cos(q2), M12], [M12, m2 * l2**2]],
        [-h * (dq2**2 + 2 * dq1 * dq2), h * dq1**2],
        [(m1 + m2) * g * l1 * cos(q1) + m2 * g * l2 * cos(q1 + q2), m2 * g * l2 * cos(q1 + q2)],
        {lc1: l1, lc2: l2},
    )


def test_a_symbolic_payload_needs_no_mass_and_sits_at_the_tool():
    derived = equations(rd.load_model("pendulum"), symbolic=["payload"])
    assert derived.M[0] == 1 + mp * lcp**2
    assert {p.symbol: p.value for p in derived.parameters} == {mp: 0, lcp: 1}


def module_of(derived):
    names = {}
    exec(derived.python(), names)
    return names


def assert_agrees_with_pinocchio(derived, model):
    module, reference = module_of(derived), rd.Dynamics(model, "pinocchio")
    kept = [tree_of(model).velocity_names.index(name) for name in derived.joints]
    for q, v, a in zip(*robots.random_states(model, 3), strict=True):
        for name, position in derived.locked.items():
            at = model.v_index(name)
            q[at], v[at], a[at] = position, 0, 0
        for name, state in {
            "mass_matrix": [q],
            "coriolis_matrix": [q, v],
            "gravity_torque": [q],
            "inverse_dynamics": [q, v, a],
            "kinetic_energy": [q, v],
        }.items():
            expected = np.asarray(getattr(reference, name)(*state))
            expected = expected[np.ix_(*[kept] * expected.ndim)]
            assert_allclose(module[name](*(x[kept] for x in state)), expected, atol=1e-9, rtol=1e-9)
        if 0 in kept:
            assert module["potential_energy"](q[kept]) == pytest.approx(
                reference.potential_energy(q)
            )


@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize("name", ["puma560", "scara", "cobot5"])
def test_three_joints_with_a_payload_agree_with_pinocchio_and_by_both_methods(name, symbolic):
    model = rd.load_model(name).with_payload(LOAD, "tool0")
    ours, lagranges = (equations(model, joints=3, symbolic=symbolic, method=m) for m in METHODS)
    assert ours.joints == ("joint1", "joint2", "joint3") and not ours.shared
    assert_agrees_with_pinocchio(ours, model)
    for term in "MCg":
        difference = (getattr(ours, term) - getattr(lagranges, term)).expand()
        summands = [x for entry in difference for x in entry.as_ordered_terms() if x != 0]
        assert all(abs(x.as_coeff_Mul()[0]) < 1e-10 for x in summands)


@pytest.mark.parametrize("method", METHODS)
def test_skew_axes_slides_mimics_and_rotors_agree_with_pinocchio(method):
    model = robots.load(robots.random_tree(2, 3, ("revolute", "prismatic")), gravity=(1, 2, -9))
    model = model.with_rotor_inertia({joint.name: 0.2 for joint in model.joints})
    derived = equations(model, method=method)
    assert len(derived.joints) == 2 and not derived.shared
    assert_agrees_with_pinocchio(derived, model)


def test_symbols_hold_for_other_values_than_those_of_the_model():
    def arm(scale):
        inertia = rd.Inertia.box(2 * scale, (0.1, 0.2 * scale, 0.3)).translated(
            (-0.1 * scale, 0, 0.2)
        )
        row = DHLink(a=0.4 * scale, alpha=math.pi / 2, d=-0.1 / scale, inertia=inertia)
        model = model_from_dh([row, row], modified=True, gravity=(0, 0, -9 * scale))
        return model.with_payload(inertia, "tool0").with_rotor_inertia({"joint2": scale})

    derived, other = (equations(arm(scale), symbolic=True) for scale in (1, 1.7))
    assert_agrees_with_pinocchio(replace(derived, parameters=other.parameters), arm(1.7))


def test_joints_lock_where_they_are_told_with_their_mimics():
    model = robots.load("example:panda")
    locked = {"panda_joint1": 0.4, "panda_joint3": -1.1, "panda_finger_joint1": 0.03}
    derived = equations(model, joints=["panda_joint2", "panda_joint4"], locked=locked)
    assert locked.items() <= derived.locked.items()
    assert_agrees_with_pinocchio(derived, model)


@pytest.mark.parametrize("symbolic", [False, True])
def test_past_the_budget_shared_subexpressions_give_the_same_numbers(symbolic):
    model = robots.load(robots.random_tree(1, 3, ("planar", "revolute"), branching=False))
    derived = equations(model.with_payload(LOAD, "link3"), symbolic=symbolic, budget=0.001)
    assert derived.shared and "shared subexpressions" in derived.text()
    assert_agrees_with_pinocchio(derived, model.with_payload(LOAD, "link3"))


def test_a_robot_too_large_even_for_shared_subexpressions_is_refused():
    with pytest.raises(InputError, match="Keep fewer joints"):
        equations(rd.load_model(robots.chain(80)))


def test_a_floating_base_is_refused_unless_it_is_locked():
    model = rd.load_model("two_link", floating_base=True)
    with pytest.raises(InputError, match="'floating_base' is floating"):
        equations(model)
    assert equations(model, joints=2).M[1, 1] == 20 * 0.375**2


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"joints": 3}, "has 2 to keep"),
        ({"joints": 0}, "cannot keep 0"),
        ({"joints": ["joint_1"]}, "Did you mean 'joint"),
        ({"joints": ["joint1"], "locked": {"joint1": 0}}, "both kept and locked"),
        ({"locked": {"joint1": 90}}, "its range is"),
        ({"locked": {"joint1": math.nan}}, "finite number"),
        ({"locked": {"joint1": 0, "joint2": 0}}, "left to move"),
        ({"symbolic": ["mass"]}, "Did you mean 'masses'"),
        ({"method": "Lagrange"}, "Did you mean 'lagrange'"),
        ({"budget": -1}, "budget"),
    ],
)
def test_a_bad_option_names_its_cause(options, match):
    with pytest.raises(InputError, match=match):
        equations(rd.load_model("two_link"), **options)


def test_names_stay_text_in_python_and_latex():
    name = "a&#10;raise SystemExit #&quot;&quot;&quot;\\end{x}$"
    text = robots.chain(2).replace("joint1", name).replace("link1", name).replace("chain2", name)
    model = rd.load_model(text.replace("joint2", name + "2"))
    derived = equations(model, symbolic=True, joints=1)
    assert module_of(derived)["JOINTS"] == model.joint_names[:1]
    assert r"\textbackslash{}end\{x\}\$" in derived.latex() and r"\end{x}" not in derived.latex()
