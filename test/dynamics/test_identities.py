"""Facts of mechanics, which hold whatever the robot and the back end."""

from types import SimpleNamespace

import numpy as np
import pytest
import robots
from agreement import BACKENDS, assert_agree, rate_along

import robot_dynamics as rd

TREE = robots.random_tree(
    3, joints=7, kinds=("revolute", "prismatic", "fixed", "planar", "floating")
)
CASES = {f"tree-{backend}": (TREE, backend) for backend in BACKENDS}
CASES["panda"] = ("example:panda", "featherstone")
# Pinocchio misreads the first two, so these identities are their only outside check.
CASES |= {x: (f"shared:{x}", "reference") for x in ("dex2_hand", "eve_r3", "compass_gait")}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    robot, backend = CASES[request.param]
    dyn = rd.Dynamics(robots.load(robot), backend)
    q, v, a = (x[0] for x in robots.random_states(dyn.model, 1))

    def rate(function):
        """The time derivative of function(q, v) as the robot passes through this state."""
        return rate_along(lambda t: function(dyn.integrate(q, t * v + t * t / 2 * a), v + t * a))

    return dyn, SimpleNamespace(q=q, v=v, a=a, rate=rate, tip=dyn.model.body_names[-1])


def test_forward_dynamics_undoes_inverse_dynamics(case):
    dyn, x = case
    assert_agree(dyn.forward_dynamics(x.q, x.v, dyn.inverse_dynamics(x.q, x.v, x.a)), x.a)


def test_the_mass_matrix_is_symmetric_and_positive_definite(case):
    dyn, x = case
    M = dyn.mass_matrix(x.q)
    assert_agree(M.T, M, 1e-14)
    assert np.linalg.eigvalsh(M).min() > 0
    assert_agree(dyn.inverse_mass_matrix(x.q) @ M, np.eye(len(M)))


def test_the_terms_add_up_to_inverse_dynamics(case):
    dyn, x = case
    terms = (
        dyn.mass_matrix(x.q) @ x.a + dyn.coriolis_matrix(x.q, x.v) @ x.v + dyn.gravity_torque(x.q)
    )
    assert_agree(terms, dyn.inverse_dynamics(x.q, x.v, x.a))


def test_the_rate_of_m_less_twice_c_is_skew(case):
    dyn, x = case
    C = dyn.coriolis_matrix(x.q, x.v)
    assert_agree(C + C.T, x.rate(lambda q, v: dyn.mass_matrix(q)), 1e-8)


def test_power_in_is_the_rate_of_change_of_energy(case):
    dyn, x = case
    gain = x.rate(lambda q, v: dyn.kinetic_energy(q, v) + dyn.potential_energy(q))
    assert_agree(dyn.inverse_dynamics(x.q, x.v, x.a) @ x.v, gain, 1e-8)


def test_the_jacobian_and_its_bias_give_the_frames_motion(case):
    dyn, x = case
    J, pose_rate = dyn.frame_jacobian(x.q, x.tip), x.rate(lambda q, v: dyn.frame_pose(q, x.tip))
    spin = pose_rate[:3, :3] @ dyn.frame_pose(x.q, x.tip)[:3, :3].T
    assert_agree(J @ x.v, [*pose_rate[:3, 3], spin[2, 1], spin[0, 2], spin[1, 0]], 1e-8)
    twist_rate = x.rate(lambda q, v: dyn.frame_jacobian(q, x.tip) @ v)
    assert_agree(J @ x.a + dyn.frame_bias_acceleration(x.q, x.v, x.tip), twist_rate, 1e-8)


def test_linear_momentum_is_mass_times_the_centres_velocity(case):
    dyn, x = case
    mass = dyn.model.inertial_parameters[::10].sum()
    velocity = x.rate(lambda q, v: dyn.center_of_mass(q))
    assert_agree(dyn.centroidal_momentum(x.q, x.v)[:3], mass * velocity, 1e-8)


def test_the_regressor_is_linear_in_the_parameters_with_a_reference_velocity(case):
    dyn, x = case
    parameters, v_ref = dyn.model.inertial_parameters, x.v[::-1]
    terms = (
        dyn.mass_matrix(x.q) @ x.a + dyn.coriolis_matrix(x.q, x.v) @ v_ref + dyn.gravity_torque(x.q)
    )
    assert_agree(dyn.regressor(x.q, x.v, x.a, v_ref) @ parameters, terms)
    assert_agree(dyn.regressor(x.q, x.v, x.a) @ parameters, dyn.inverse_dynamics(x.q, x.v, x.a))


def test_derivatives_are_the_slopes_of_their_functions(case):
    dyn, x = case
    dq, dv, dx = np.random.default_rng(0).normal(size=(3, dyn.model.nv))
    tau = dyn.inverse_dynamics(x.q, x.v, x.a)
    for name, third in (("inverse_dynamics", x.a), ("forward_dynamics", tau)):
        by_q, by_v, by_third = getattr(dyn, f"{name}_derivatives")(x.q, x.v, third)

        def moved(t, function=getattr(dyn, name), third=third):  # noqa: B008, B009
            return function(dyn.integrate(x.q, t * dq), x.v + t * dv, third + t * dx)

        assert_agree(by_q @ dq + by_v @ dv + by_third @ dx, rate_along(moved), 1e-8)


def test_difference_undoes_integrate(case):
    dyn, x = case
    assert_agree(dyn.difference(x.q, dyn.integrate(x.q, x.v / 4)), x.v / 4)
