import numpy as np
import pytest
from closed_loop import UR_POSE, Loop, load
from scipy.spatial.transform import Rotation
from tool_loop import ToolLoop, panda

from robot_dynamics.control.core.settings import Settings
from robot_dynamics.errors import InputError
from robot_dynamics.simulation.hardware.imperfections import Imperfections
from robot_dynamics.simulation.scene import Plane, Scene, Sphere

SPRING = {"mode": "cartesian_impedance", "linear_stiffness": 500.0}
DELAYED = Imperfections(delay=0.003, motor_lag=0.002)


def ur5e(**options):
    return ToolLoop("ur5e", **{**SPRING, **options})


@pytest.mark.parametrize("arm", [ur5e, panda])
def test_10_n_on_500_n_per_m_moves_the_tool_20_mm_with_no_overshoot(arm):
    loop, direction = arm(**SPRING), np.array([2.0, -1.0, 2.0]) / 3
    start = loop.place()
    moved = loop.push([*(10 * direction), 0, 0, 0], 1.2)
    assert np.linalg.norm(moved - 0.02 * direction) < 0.02 * 0.02
    assert ((loop.place(loop.positions[::10]) - start) @ direction).max() < 0.02 * 1.02


def test_stiffness_is_per_axis_of_the_tool_at_any_frame():
    stiffness = np.array([400.0, 800.0, 1600.0])
    options = {"stiffness_axes": "tool", "tool_frame": "panda_link7", "angular_stiffness": 4.0}
    loop = panda(**{**SPRING, **options, "linear_stiffness": stiffness.tolist()})
    R, force, moment = loop.pose()[:3, :3], np.full(3, 8.0), np.array([0.2, -0.1, 0.3])
    moved = loop.push([*(R @ force), *moment], 1.2)
    assert R.T @ moved == pytest.approx(force / stiffness, rel=0.02)
    turned = Rotation.from_matrix(loop.pose()[:3, :3] @ R.T).as_rotvec()
    assert turned == pytest.approx(moment / 4.0, rel=0.02)


def test_a_33_ms_stall_while_pressing_on_a_plane_leaves_the_contact_steady():
    start = ur5e().place()
    floor = Plane(point=tuple(start - [0, 0, 0.005]))
    scene = Scene(planes=(floor,), spheres=(Sphere("tool0"),))
    loop = ur5e(plant={"scene": scene, "imperfections": DELAYED})
    target = loop.target(start - [0, 0, 0.045])
    loop.stream(lambda _: target, 0.4)
    for _ in range(33):
        loop.plant.step()
    loop.stream(lambda _: target, 0.6)
    # A stall does most harm when something has just disturbed the arm.
    loop.plant.push("wrist_1_link", [0, 30, 30, 0, 0, 0])
    loop.run(0.02)
    loop.plant.push("wrist_1_link", None)
    for _ in range(33):
        loop.plant.step()
    loop.run(0.8)
    forces = []
    for _ in range(200):
        loop.tick()
        forces.append(loop.plant.contact_forces[0, 2])
    assert loop.controller.state == "active" and np.abs(loop.plant.v).max() < 0.01
    assert forces == pytest.approx(np.full(200, 500 * 0.04), rel=0.03)


@pytest.mark.parametrize(
    ("limit", "force"), [({"max_force": 6.0}, 6.0), ({"max_target_distance": 0.016}, 8.0)]
)
def test_a_blocked_tool_presses_no_harder_than_its_limits_allow(limit, force):
    start = ur5e().place()
    scene = Scene(planes=(Plane(point=tuple(start)),), spheres=(Sphere("tool0"),))
    loop = ur5e(plant={"scene": scene}, **limit)
    loop.controller.aim(loop.target(start - [0, 0, 0.08]))
    loop.run(1.1)
    assert loop.plant.contact_forces[0, 2] == pytest.approx(force, rel=0.03)


def test_the_elbow_gives_way_and_returns_without_moving_the_tool():
    loop = panda(**SPRING, posture_bandwidth=8.0)
    start, posture, J = (
        loop.place(),
        loop.q,
        loop.kinematics.frame_jacobian(loop.plant.q, loop.tool),
    )
    M = loop.kinematics.mass_matrix(loop.plant.q)[:7, :7]
    swivel = np.linalg.svd(J[:, :7])[2][-1]
    # The effort M n accelerates the arm along its null space n, and not the tool.
    nudge = 4 * M @ swivel
    for _ in range(500):
        loop.tick()
        loop.plant.command(loop.commands[-1] + nudge)
        loop.plant.step()
    assert abs((loop.q - posture) @ swivel) > 0.02
    assert np.abs(loop.place(loop.positions[::20]) - start).max() < 3e-4
    loop.run(0.9)
    assert np.abs(loop.q - posture).max() < 2e-3


@pytest.mark.parametrize("mode", ["cartesian_impedance", "operational_space"])
def test_a_pushed_arm_comes_back_to_rest_at_a_double_singularity(mode):
    upright = np.array([0, -np.pi / 2, 0, -np.pi / 2, 0, 0])
    loop = ToolLoop("ur5e", upright, {"imperfections": DELAYED}, mode=mode)
    assert np.linalg.matrix_rank(loop.kinematics.frame_jacobian(upright, "tool0"), 1e-6) < 5
    loop.push([8, 8, -20, 0, 0, 0], 0.3)
    loop.push(None, 1.0)
    assert np.abs(loop.commands).max() < 30
    assert np.abs(loop.q - upright).max() < 0.01 and np.abs(loop.plant.v).max() < 0.05


def test_the_workspace_stops_a_free_tool_and_a_target_beyond_it():
    start = ur5e().place()
    box = [*(start - 0.03), *(start + 0.03)]
    free = ur5e(linear_stiffness=[0.0, 500.0, 500.0], workspace=box)
    free.push([5, 0, 0, 0, 0, 0], 1.0)
    travel = free.place(free.positions[::10])[:, 0] - start[0]
    assert travel[-20:].min() > 0.03 and travel.max() < 0.045
    loop = ur5e(workspace=box)
    loop.controller.aim(loop.target(start + np.array([0.2, 0.01, 0])))
    loop.run(0.9)
    assert loop.place() - start == pytest.approx([0.03, 0.01, 0], abs=5e-4)


def test_a_tool_found_outside_the_workspace_is_not_thrown_into_it():
    start = ur5e().place()
    loop = ur5e(workspace=[*(start + 0.1), *(start + 0.3)])
    assert loop.run(0.2) < 1e-6


def test_a_change_of_stiffness_ramps():
    loop = ur5e(stiffness_ramp_time=0.4)
    loop.push([0, 0, 10, 0, 0, 0], 0.3)
    loop.configure(linear_stiffness=1000.0)
    loop.run(0.201)
    assert loop.controller.published["stiffness"][:3] == pytest.approx([750] * 3, rel=0.01)
    loop.run(0.8)
    assert np.abs(np.diff(loop.commands[300:], axis=0)).max() < 0.05
    assert (loop.place() - loop.place(UR_POSE))[2] == pytest.approx(10 / 1000, rel=0.02)


def test_each_joint_gives_way_by_its_effort_over_its_stiffness():
    stiffness = np.array([300.0, 200.0, 100.0, 10.0, 5.0, 0.2])
    loop = ToolLoop("ur5e", mode="joint_impedance", joint_stiffness=stiffness.tolist())
    wrench = np.array([4.0, -3.0, 5.0, 0, 0, 0])
    loop.push(wrench, 1.2)
    effort = wrench @ loop.kinematics.frame_jacobian(loop.q, "tool0")
    assert loop.q - UR_POSE == pytest.approx(effort / stiffness, rel=0.02, abs=1e-4)
    assert not loop.controller.warning


@pytest.mark.parametrize("ratio", [1.0, 0.3])
def test_a_released_joint_overshoots_as_its_damping_ratio_says(ratio):
    options = {"joint_stiffness": 100.0, "damping_ratio": ratio}
    loop = Loop("pendulum", [0.0], {"v0": [0.0]}, mode="joint_impedance", **options)
    loop.plant.push("tip", [0, 0, 2, 0, 0, 0])
    loop.run(1.5)
    settled = abs(loop.q[0])
    expected = np.exp(-np.pi * ratio / np.sqrt(1 - ratio**2)) if ratio < 1 else 0.0
    assert settled == pytest.approx(2 / 100, rel=0.02)
    assert np.abs(loop.positions).max() / settled - 1 == pytest.approx(expected, abs=0.02)


def test_a_joint_spring_is_no_stronger_than_max_joint_effort():
    loop = Loop("pendulum", [0.0], mode="joint_impedance", max_joint_effort=1.0)
    loop.plant.push("tip", [0, 0, 3, 0, 0, 0])
    loop.run(0.3)
    gravity = loop.controller.snapshot.gravity
    # The damper is not limited: it is 2 √(k m) v, for the default k = ω² m / 2.
    damper = 2 * 20 / 2**0.5 * loop.controller.snapshot.mass_matrix[0] * np.abs(loop.plant.v)
    assert np.abs(loop.commands[-1] - gravity) == pytest.approx(1.0 + damper, abs=0.02)


def test_a_stiffness_that_would_ring_is_softened_with_a_warning():
    options = {"mode": "joint_impedance", "joint_stiffness": 600.0}
    loop = ToolLoop("ur5e", plant={"imperfections": DELAYED}, **options)
    loop.push([5, 5, 5, 0, 0, 0.01], 0.1)
    loop.push(None, 0.9)
    assert np.abs(loop.plant.v).max() < 0.01
    assert "'joint_stiffness' is too high" in loop.controller.warning


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"linear_stiffness": [1.0, 2.0]}, "'linear_stiffness' takes 3 numbers, not 2"),
        ({"angular_stiffness": -1.0}, "'angular_stiffness' must be at least 0"),
        ({"workspace": [0, 0, 0, 1, -1, 1]}, "'workspace' is the lowest"),
        ({"tool_frame": "tool"}, "Did you mean 'tool0'"),
        ({"tool_frame": "base_link"}, "no commanded joint moves frame 'base_link'"),
        ({"hardware": "motor_pd"}, "mode cartesian_impedance needs the whole motor effort"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, words):
    with pytest.raises(InputError, match=words):
        ur5e(**settings)


def test_a_robot_with_two_arms_must_name_its_tool():
    from robot_dynamics.control.loop import ControlLoop

    with pytest.raises(InputError, match="give 'tool_frame'"):
        ControlLoop(load("example:baxter"), Settings(mode="cartesian_impedance"))
