"""Textbook equations and a published worked example, on every back end."""

import numpy as np
import pytest
from agreement import BACKENDS, assert_agree
from numpy import cos, sin

import robot_dynamics as rd

G = 9.81
STATES = np.random.default_rng(0).uniform(-3, 3, (5, 3, 2))

pytestmark = pytest.mark.parametrize("backend", BACKENDS)


def assert_equations(dyn, q, v, a, M, coriolis, gravity):
    tau = np.array(M) @ a + coriolis + gravity
    assert_agree(dyn.mass_matrix(q), M, 1e-12)
    assert_agree(dyn.coriolis_matrix(q, v) @ v, coriolis, 1e-12)
    assert_agree(dyn.gravity_torque(q), gravity, 1e-12)
    assert_agree(dyn.inverse_dynamics(q, v, a), tau, 1e-12)
    assert_agree(dyn.forward_dynamics(q, v, tau), a, 1e-10)


def test_pendulum_obeys_its_closed_form(backend):
    m, length = 1.0 + 1.5, 1.0
    dyn = rd.Dynamics(rd.load_model("pendulum").with_payload(1.5, "tip"), backend)
    for q, v, a in STATES[:, :, :1]:
        assert_equations(dyn, q, v, a, [[m * length**2]], np.zeros(1), m * G * length * cos(q))


def test_polar_robot_obeys_its_closed_form(backend):
    m = 1.0 + 2.0
    dyn = rd.Dynamics(rd.load_model("polar").with_payload(2.0, "tip"), backend)
    for q, v, a in STATES:
        (angle, r), (spin, speed) = q, v
        coriolis = np.array([2 * m * r * speed * spin, -m * r * spin**2])
        gravity = np.array([m * G * r * cos(angle), m * G * sin(angle)])
        assert_equations(dyn, q, v, a, np.diag([m * r**2, m]), coriolis, gravity)


def test_two_point_masses_obey_their_closed_form(backend):
    m1, m2, l1, l2 = 3.0, 2.0, 0.75, 0.4
    masses = {"link1": rd.Inertia(m1, (l1, 0, 0)), "link2": rd.Inertia(m2, (l2, 0, 0))}
    dyn = rd.Dynamics(rd.load_model("two_link").with_link_inertias(masses), backend)
    for q, v, a in STATES:
        (q1, q2), (v1, v2), k = q, v, m2 * l1 * l2
        M11 = (m1 + m2) * l1**2 + m2 * l2**2 + 2 * k * cos(q2)
        M12, M22 = m2 * l2**2 + k * cos(q2), m2 * l2**2
        coriolis = k * sin(q2) * np.array([-(v2**2 + 2 * v1 * v2), v1**2])
        outer = m2 * G * l2 * cos(q1 + q2)
        gravity = np.array([(m1 + m2) * G * l1 * cos(q1) + outer, outer])
        assert_equations(dyn, q, v, a, [[M11, M12], [M12, M22]], coriolis, gravity)


def test_two_link_gives_the_published_torques(backend):
    # University of Alberta, "Inverse Dynamics of 2R Manipulator". Columns: q, v, a, tau.
    table = np.array(
        [
            [-0.9651, -0.4453, -0.5067, -0.3030, 0.8546, -0.2633, 203.6962, 17.1286],
            [-0.7694, 0.4546, 0.1272, -0.5330, 0.0445, 0.5245, 286.4453, 71.8239],
            [0.4502, 0.2815, 0.6670, 0.0270, -0.7953, -0.8184, 288.6881, 46.6037],
            [0.0241, 0.9354, 1.6371, -1.7911, 1.7050, -0.0028, 393.3998, 64.8382],
        ]
    )
    q, v, a, tau = np.split(table, 4, axis=1)
    dyn = rd.Dynamics(rd.load_model("two_link"), backend)
    assert np.abs(dyn.inverse_dynamics(q, v, a) - tau).max() < 0.02


def test_a_rotor_adds_to_its_joints_inertia_alone(backend):
    dyn = rd.Dynamics(rd.load_model("polar").with_rotor_inertia({"joint1": 0.3}), backend)
    q, v, a = np.array([[0.0, 2.0], [0.0, 0.0], [1.0, -1.0]])
    assert_equations(dyn, q, v, a, np.diag([4.3, 1]), np.zeros(2), np.array([2 * G, 0]))


def test_a_push_at_the_tip_acts_through_its_lever(backend):
    dyn = rd.Dynamics(rd.load_model("pendulum", gravity=(0, 0, 0)), backend)
    lift = {"tip": [0, 0, 10, 0, 0, 0]}
    assert_agree(dyn.inverse_dynamics([0.5], [0], [0], lift), [-10 * cos(0.5)])
    assert_agree(dyn.forward_dynamics([0.5], [0], [0], wrenches=lift), [10 * cos(0.5)])


def test_a_point_mass_shows_its_mass_along_the_plane_it_moves_in(backend):
    dyn = rd.Dynamics(rd.load_model("polar").with_payload(2.0, "tip"), backend)
    inertia = dyn.operational_space_inertia([0.0, 0.8], "tip")
    twist = dyn.frame_jacobian([0.0, 0.8], "tip") @ [0.5, -1.0]
    assert_agree(twist @ inertia @ twist, 3.0 * (0.4**2 + 1.0))
    assert_agree(inertia[0], [3, 0, 0, 0, 0, 0])
