"""Each example is run whole, and what it leaves in its variables is held against physics."""

import ast
import runpy
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import robot_dynamics as rd

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
G = 9.81


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run_example(name):
        monkeypatch.chdir(tmp_path)
        variables = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return SimpleNamespace(**variables)

    yield run_example
    plt.close("all")


def test_every_example_is_listed_and_uses_only_public_names():
    files = list(EXAMPLES.glob("*.py"))
    assert files
    for file in files:
        assert f"({file.name})" in (EXAMPLES / "README.md").read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert "robot_dynamics." not in ast.unparse(node), file.name
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "rd":
                assert node.attr in rd.__all__, file.name


def test_mpc_stands_the_pole_up_with_the_work_that_lifting_it_takes(run):
    x = run("ilqr_mpc")
    assert x.angle[0] == np.pi and abs(x.angle[-1]) < 0.01 and abs(x.position[-1]) < 0.02
    before_shove = x.time[1:] < 3.5
    work = (x.force[:-1] * np.diff(x.position))[before_shove].sum()
    assert work == pytest.approx(2 * 0.3 * G * 0.5, rel=0.01)
    assert abs(x.angle[x.time > 3.6]).max() > 0.05


def test_the_quadrupeds_feet_stay_put_and_feel_the_forces_that_the_qp_planned(run):
    pytest.importorskip("qpsolvers")
    x = run("whole_body_qp")
    assert np.ptp(x.poses[:, 2]) == pytest.approx(0.06, abs=2e-3) and abs(x.errors).max() < 1e-3
    assert_allclose(x.felt, x.planned, atol=0.5)
    for foot in x.FEET:
        path = [x.dyn.frame_pose(q, foot)[:3, 3] for q in x.poses[::50]]
        assert np.ptp(path, axis=0).max() < 1e-4
    # Over whole sways the momentum comes back, so on average the floor carries the weight.
    whole_sways = x.time <= 2 * (2 * np.pi / x.OMEGA)
    assert_allclose(x.felt[whole_sways].sum(axis=1).mean(axis=0), [0, 0, 16.8 * G], atol=0.2)


def test_each_torque_in_the_squat_is_the_moment_of_all_that_is_above_the_joint(run):
    x = run("squat")
    # Winter's table, with each centre measured from the segment's lower end.
    length = np.array([0.43, 0.43, 0.5])
    mass = 75 * np.array([0.093, 0.2, 0.678])
    centre, gyration = length * [0.567, 0.567, 0.626], length * [0.302, 0.323, 0.496]

    def second_derivative(samples):
        return np.diff(samples, 2, axis=0) / (x.time[1] - x.time[0]) ** 2

    angle = np.cumsum(x.q, axis=1)
    along = np.exp(1j * angle)  # points of the plane, as complex numbers
    joints = np.cumsum(length * along, axis=1) - length * along
    centres = joints + centre * along
    force = mass * (second_derivative(centres) + 1j * G)
    spin = mass * gyration**2 * second_derivative(angle)
    for i, extension in enumerate([1, -1, 1]):
        arms = (centres - joints[:, [i]])[1:-1]
        moment = ((arms.conj() * force).imag + spin)[:, i:].sum(axis=1)
        assert_allclose(x.torques[1:-1, i], extension * moment / 2, atol=0.02)
    # The feet can stay flat only if the centre of pressure is between the heel and the toes.
    pressure = 2 * x.torques[1:-1, 0] / force.imag.sum(axis=1)
    assert pressure.min() > -0.05 and pressure.max() < 0.18


def test_the_tuned_arm_presses_on_the_table_and_records_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = SimpleNamespace(**runpy.run_path(str(EXAMPLES / "press.py")))
    assert len((EXAMPLES / "press.py").read_text("utf-8").splitlines()) <= 20
    log, dyn = rd.read_trajectory("press.csv", x.arm.model), rd.Dynamics(x.arm.model, "pinocchio")
    places = dyn.frame_pose(log.position[2000::100], "tool0")[:, :3, 3]
    assert_allclose(places[:, 2], 0.37, atol=1e-3)
    assert np.ptp(places[:, 1]) == pytest.approx(0.1, abs=0.02) and not x.recording.missed


def test_the_satellite_turns_for_good_though_momentum_stays_zero(run):
    x = run("space_arm")
    peer = rd.Dynamics(x.model, backend="reference")
    assert abs(peer.centroidal_momentum(x.q[::40], x.v[::40])).max() < 1e-6
    assert np.ptp(peer.center_of_mass(x.q[::40]), axis=0).max() < 1e-6
    assert_allclose(x.q[-1, 7:], x.q[0, 7:], atol=1e-3)
    # It recoils further from the arm swung out than from the arm swung back folded.
    yaw = x.attitude.as_euler("xyz")[:, 2]
    out, back = np.diff(np.interp([2, 4, 6, 8], x.time, yaw))[::2]
    assert 0 < back < -out / 2 and yaw[-1] < -0.1


def test_the_wishbones_camber_is_the_four_bars_and_the_tyre_carries_the_car(run):
    x = run("double_wishbone")
    # In the yz plane, the upper ball is 0.28 m from the lower ball and 0.25 m from its own pivot.
    to_pivot = 0.15 + 0.28j - 0.4 * np.exp(1j * x.arm_angles)
    opening = np.arccos((0.28**2 + abs(to_pivot) ** 2 - 0.25**2) / (2 * 0.28 * abs(to_pivot)))
    assert_allclose(x.camber, np.pi / 2 - (np.angle(to_pivot) - opening), atol=1e-9)
    assert x.gap.max() < 1e-7
    assert x.plant.contact_forces[0, 2] == pytest.approx(336 * G, rel=2e-3)
    # Near level, the chassis and half of each arm hang on a lever of 0.4 m.
    sprung, rate, damping = 303, x.STIFFNESS / 0.4**2, x.DAMPING / 0.4**2
    assert x.plant.q[x.ARM] - x.RELAXED == pytest.approx(sprung * G * 0.4 / x.STIFFNESS, rel=0.01)
    troughs = x.time[1:-1][np.diff(np.sign(np.diff(x.heave))) > 0]
    frequency = np.sqrt(rate / sprung - (damping / (2 * sprung)) ** 2)
    assert troughs[2] - troughs[1] == pytest.approx(2 * np.pi / frequency, rel=0.02)


def test_the_own_law_arrives_and_a_load_stretches_its_springs_by_its_weight(run):
    x = run("own_law")
    assert_allclose(x.perfect[-1], x.TARGET, atol=1e-3)
    q = x.loaded[-1]
    levers = 0.75 * np.array([np.cos(q[0]) + np.cos(q.sum()), np.cos(q.sum())])
    assert_allclose(x.KP * (x.TARGET - q), 2 * G * levers, rtol=0.01)
