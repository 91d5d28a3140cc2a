"""What is peculiar to this back end. The suite that every back end passes is beside this file."""

import subprocess
import sys

import numpy as np
import pinocchio as pin
import pytest
import robots
from numpy.testing import assert_allclose

import robot_dynamics as rd
from robot_dynamics.errors import ModelError


@pytest.mark.skipif("mimic" not in pin.buildModelFromXML.__doc__, reason="Pinocchio has no mimics")
@pytest.mark.parametrize("name", ["example:panda", "example:baxter", "shared:robotiq_2f140"])
def test_folding_mimics_gives_what_pinocchios_own_coupling_gives(name):
    model = robots.load(name)
    coupled = pin.buildModelFromXML(model.source, mimic=True)
    (q,), (v,), (a,) = robots.random_states(model, 1)
    expected = pin.rnea(coupled, coupled.createData(), q, v, a)
    assert_allclose(rd.Dynamics(model, "pinocchio").inverse_dynamics(q, v, a), expected, atol=1e-12)


def test_rebuilding_the_model_keeps_what_pinocchio_computes_from_the_file():
    model = robots.load("example:solo12", floating_base=True)
    plain = pin.buildModelFromXML(model.source, pin.JointModelFreeFlyer())
    (q,), (v,), (a,) = robots.random_states(model, 1)
    expected = pin.rnea(plain, plain.createData(), q, v, a)
    assert_allclose(rd.Dynamics(model, "pinocchio").inverse_dynamics(q, v, a), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_edits_to_any_link_are_applied_as_ours_are(seed):
    plain = robots.load(robots.random_tree(seed), floating_base=seed == 0)
    ball = rd.Inertia.sphere(2, 0.1).translated((0.1, 0.2, 0))
    edits = {link.name: ball if i % 3 else rd.Inertia() for i, link in enumerate(plain.links)}
    model = plain.with_link_inertias(edits).with_payload(ball, "link6").with_gravity((1, 2, -3))
    model = model.with_rotor_inertia({j.name: 0.3 for j in plain.joints if j.effort_limit < np.inf})
    theirs, ours = (
        rd.Dynamics(plain, "pinocchio").with_model(model),
        rd.Dynamics(model, "reference"),
    )
    q, v, a = robots.random_states(model, 2)
    assert_allclose(theirs.inverse_dynamics(q, v, a), ours.inverse_dynamics(q, v, a), atol=1e-11)
    assert_allclose(theirs.kinetic_energy(q, v), ours.kinetic_energy(q, v), rtol=1e-12)


def test_the_parsers_logging_stays_off_the_terminal(capfd):
    text = robots.chain(1).replace('ixx="0.01"', 'ixx="0.01 "')
    pin.buildModelFromXML(text)
    assert "Could not parse" in capfd.readouterr().err
    rd.Dynamics(rd.load_model(text), "pinocchio")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("old", "new", "match"),
    [
        pytest.param('effort="1000"', 'effort="-1"', "limit is negative", marks=robots.PINOCCHIO_4),
        ('"0.02 0 0.1"', '"0.02\t0 0.1"', "joint1"),
    ],
)
def test_a_file_that_pinocchio_refuses_gets_the_reason_and_a_way_out(old, new, match):
    with pytest.raises(ModelError, match=f"Pinocchio refuses URDF text: .*{match}.*featherstone"):
        rd.Dynamics(robots.load(robots.chain(1).replace(old, new)), "pinocchio")


def test_a_robot_that_would_exhaust_memory_is_refused():
    with pytest.raises(ModelError, match="400 moving axes.*GB"):
        rd.Dynamics(robots.load(robots.chain(400)), "pinocchio")


def test_without_pinocchio_the_library_works_and_check_says_what_to_install():
    code = (
        "import sys; sys.modules['pinocchio'] = None\n"
        "import robot_dynamics as rd; from robot_dynamics.cli.main import main\n"
        "print(rd.Dynamics(rd.load_model('pendulum'), 'reference').gravity_torque([0]))\n"
        "sys.exit(main(['check', 'pendulum']))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith("[9.81]") and "pip install pin" in done.stdout
