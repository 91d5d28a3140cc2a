"""`rd.Controller`, as a user's loop calls it."""

import numpy as np
import pytest
from closed_loop import UR_POSE, load
from tool_loop import PANDA_POSE

import robot_dynamics as rd
from robot_dynamics.compiler import kernel
from robot_dynamics.compiler.stages import Trace
from robot_dynamics.control import setup
from robot_dynamics.errors import InputError


def run(controller, plant, seconds):
    own = [plant.model.v_index(name) for name in controller.joints]
    for _ in range(round(seconds * 1000)):
        plant.command(*controller.step(plant.time, plant.q[own], plant.v[own]))
        plant.step()


def started(**parameters):
    controller, plant = rd.Controller(load("ur5e"), **parameters), rd.Plant(load("ur5e"), UR_POSE)
    controller.start()
    return controller, plant


def test_it_is_idle_until_started_and_then_holds_the_arm_up():
    controller, rest = rd.Controller("ur5e"), np.zeros(6)
    assert controller.step(0.0, UR_POSE, rest) is None and controller.state == "idle"
    assert "idle" in controller.move_to(UR_POSE).message
    controller.start()
    gravity = rd.Dynamics(load("ur5e"), "pinocchio").gravity_torque(UR_POSE)
    assert controller.step(0.001, list(UR_POSE), [0] * 6).effort == pytest.approx(gravity)
    assert controller.stop()[-1].effort == pytest.approx(gravity)
    assert controller.step(0.002, UR_POSE, rest) is None


@pytest.mark.parametrize("seconds", [None, 0.8])
def test_a_move_asked_for_before_the_first_state_begins_there(seconds):
    controller, plant = started()
    goal = controller.move_to(UR_POSE + 0.3, seconds)
    run(controller, plant, 0.7)
    assert not goal.done and np.abs(plant.v).max() < 1.0
    run(controller, plant, 0.5)
    assert goal.succeeded and plant.q == pytest.approx(UR_POSE + 0.3, abs=1e-4)


@pytest.mark.parametrize(
    ("target", "seconds", "reason"),
    [
        (UR_POSE + 1, 0.05, "times slower"),
        (UR_POSE + 9, None, "outside its limits"),
        (UR_POSE[:3], None, "one number for each"),
        (UR_POSE * np.nan, None, "nan"),
        ({"elbow": 1.0}, None, "elbow_joint"),
        (UR_POSE, -1, "above 0"),
    ],
)
def test_a_refused_goal_is_done_at_once_and_the_one_under_way_goes_on(target, seconds, reason):
    controller, plant = started()
    first = controller.move_to({"elbow_joint": 1.1}, 0.3)
    run(controller, plant, 0.1)
    goal = controller.move_to(target, seconds)
    assert goal.done and not goal.succeeded and reason in goal.message
    run(controller, plant, 0.3)
    assert first.succeeded


def test_it_follows_a_trajectory_and_its_file(tmp_path):
    (controller, plant), model = started(), load("ur5e")
    rd.write_trajectory(tmp_path / "back.csv", rd.joint_move(model, UR_POSE + 0.2, UR_POSE, 0.5))
    for motion in (rd.joint_move(model, UR_POSE, UR_POSE + 0.2, 0.5), tmp_path / "back.csv"):
        goal = controller.follow(motion)
        run(controller, plant, 0.6)
        assert goal.succeeded, goal.message
    assert plant.q == pytest.approx(UR_POSE, abs=1e-4)


def test_targets_take_the_joints_or_the_tool_there():
    (controller, plant), dynamics = started(), rd.Dynamics(load("ur5e"), "pinocchio")
    controller.set_target(joints=UR_POSE + 0.05)
    run(controller, plant, 1.0)
    assert plant.q == pytest.approx(UR_POSE + 0.05, abs=1e-3)
    pose = dynamics.frame_pose(UR_POSE, "tool0")
    controller.set(tool_frame="tool0")
    controller.set_target(pose=pose)
    run(controller, plant, 1.0)
    assert dynamics.frame_pose(plant.q, "tool0") == pytest.approx(pose, abs=1e-3)
    with pytest.raises(InputError, match="4 by 4"):
        controller.set_target(pose=2 * pose)


def test_some_joints_take_their_own_vectors_or_the_whole_models():
    model = load("example:panda")
    q, names = PANDA_POSE[: model.nq], model.joint_names[2::-1]
    gravity = rd.Dynamics(model, "pinocchio").gravity_torque(q)[2::-1]
    controller = rd.Controller(model, joints=names, mode="gravity_compensation", autostart=True)
    assert controller.step(0.0, q, 0 * q).effort == pytest.approx(gravity)
    assert controller.step(0.001, q[2::-1], [0, 0, 0]).effort == pytest.approx(gravity)
    for wrong in (q[:2], 1.0, q[:3, None], ["a"] * 3):
        with pytest.raises(InputError, match="panda_joint3, panda_joint2"):
            controller.step(0.002, wrong, wrong)


def test_no_change_of_a_number_or_of_the_payload_compiles(monkeypatch):
    controller, plant = started(mode="cartesian_impedance", tool_frame="tool0")
    run(controller, plant, 0.01)
    monkeypatch.delattr(Trace, "compile")
    controller.set(linear_stiffness=500, stiffness_axes="tool", max_force=20, bandwidth=10)
    controller.set(collision_threshold=50, integral_rate=1, posture_bandwidth=3)
    controller.set_payload(1.0)
    controller.set_payload(None)
    run(controller, plant, 0.3)
    assert controller.state == "active" and plant.q == pytest.approx(UR_POSE, abs=1e-3)
    with pytest.raises(InputError, match="'rate' can only be set when"):
        controller.set(rate=500)


@pytest.mark.filterwarnings("ignore:.*generated Python")
def test_without_llvmlite_the_commands_and_the_faults_are_the_same(monkeypatch):
    def commands():
        controller = rd.Controller(load("two_link"), autostart=True)
        controller.move_to([0.3, 0.1], 0.5)
        states = [[0.2 + k * 1e-4, np.inf if k == 20 else 0.1] for k in range(30)]
        sent = [controller.step(k / 1000, q, [0.1, 0.0]).effort for k, q in enumerate(states)]
        assert controller.cause == "a joint state is not finite"
        return np.array(sent)

    compiled = commands()
    monkeypatch.setattr(kernel, "_obstacle", lambda: "llvmlite is not installed")
    monkeypatch.setattr(setup, "_compiled", {})
    assert commands() == pytest.approx(compiled, abs=1e-9)
