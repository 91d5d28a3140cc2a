import numpy as np
import pinocchio as pin
import pytest
import robots
from numpy.testing import assert_allclose
from urdf_snippets import INERTIAL, arm

import robot_dynamics as rd
from robot_dynamics.dynamics.misreading import misread_parts
from robot_dynamics.model.model import tree_of
from robot_dynamics.model.urdf.writer import to_urdf

LOAD = (
    rd.Inertia.box(2, (0.1, 0.2, 0.3)).rotated(pin.rpy.rpyToMatrix(1, 2, 3)).translated((1, 0, 2))
)


@pytest.mark.parametrize("floating", [False, True])
def test_every_edit_survives_writing_and_reading(floating):
    model = robots.load(robots.random_tree(3), floating_base=floating)
    first = model.joint_names[0]
    model = model.with_payload(LOAD, "link5").with_link_inertias({"link0": LOAD, "link4": LOAD})
    model = model.with_friction(coulomb={first: 0.3}, viscous={first: 0.7})
    again = rd.load_model(to_urdf(model))
    assert tree_of(again).velocity_names == tree_of(model).velocity_names
    assert (again.joint(first).friction, again.joint(first).damping) == (0.3, 0.7)
    q, v, a = robots.random_states(model, 3)
    expected = rd.Dynamics(model, "reference").inverse_dynamics(q, v, a)
    assert_allclose(rd.Dynamics(again, "pinocchio").inverse_dynamics(q, v, a), expected, atol=1e-10)


def test_what_we_do_not_read_is_kept():
    mesh = '<visual><geometry><mesh filename="package://a/b&amp;c.stl"/></geometry></visual>'
    others = ["<!-- the licence -->", '<drake:x y="1"/>', "<gazebo><a>text &lt; more</a></gazebo>"]
    model = rd.load_model(arm(INERTIAL + mesh, more=others)).with_link_inertias({"arm": LOAD})
    written = to_urdf(model)
    assert all(part in written for part in (mesh, *others))
    assert written.count("<inertial>") == 1


def test_a_second_payload_does_not_collide_with_the_first():
    once = rd.load_model(to_urdf(rd.load_model("pendulum").with_payload(2, "tip")))
    twice = rd.load_model(to_urdf(once.with_payload(4, "tip")))
    assert tree_of(twice).bodies[0].inertia.mass == 7


def test_losing_rotor_inertia_gets_a_warning():
    with pytest.warns(rd.RobotDynamicsWarning, match="rotor inertia.*joint1"):
        to_urdf(rd.load_model("pendulum").with_rotor_inertia({"joint1": 0.1}))


def test_losing_a_changed_gravity_gets_a_warning_and_the_default_none(recwarn):
    to_urdf(rd.load_model("pendulum", gravity=[0, 0, -9.81]))
    assert not recwarn
    with pytest.warns(rd.RobotDynamicsWarning, match=r"gravity=\(0.0, 0.0, 9.81\)"):
        to_urdf(rd.load_model("pendulum").with_gravity([0, 0, 9.81]))


def test_writing_mends_the_whitespace_that_pinocchio_misreads():
    model = rd.load_model(arm(INERTIAL.replace('"0.1"', '"0.1\n"')))
    assert misread_parts(model)
    assert not misread_parts(rd.load_model(to_urdf(model)))


@pytest.mark.parametrize("name", ["iiwa14", "compass_gait", "wheel", "inspire_hand", "unitree_b2"])
def test_a_real_file_is_written_as_it_was_read(name):
    model = robots.load(f"shared:{name}")
    again = robots.load(to_urdf(model))
    assert (again.links, again.joints) == (model.links, model.joints)
    assert np.array_equal(again.inertial_parameters, model.inertial_parameters)
