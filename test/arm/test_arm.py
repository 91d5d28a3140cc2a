"""Each test with `make` runs the same script on a simulated arm and on one over DDS."""

import os
import signal
import threading

import numpy as np
import pytest

import robot_dynamics as rd

START = [0.4, 0.6]
PARAMETERS = {"rate": 250.0, "state_timeout": 120.0, "joints": ["joint2", "joint1"]}
KINEMATICS = rd.Dynamics(rd.load_model("two_link"), "reference")


@pytest.fixture(scope="module")
def nodes(module_ros):
    pytest.importorskip("control_msgs.action")
    from robot_dynamics.nodes.bringup import wiring

    given = {"robot": "two_link", "lockstep": "true", "initial_positions": "0.4,0.6"}
    given |= {"rate": "250", "state_timeout": "120", "joints": "joint2,joint1"}
    for name, wired in wiring.simulated(given).items():
        own = {"discovery_time": 0} if name == wiring.SIMULATOR else {}
        module_ros.start(
            name.removeprefix("dynamics_"), wired.parameters | own, "left", wired.remappings
        )


@pytest.fixture(params=["simulate", "connect"])
def make(request):
    if request.param == "simulate":
        return lambda: rd.Arm.simulate("two_link", q0=START, **PARAMETERS)
    request.getfixturevalue("nodes")
    return lambda: rd.Arm.connect("/left/dynamics_controller", timeout=120)


@pytest.fixture
def arm(make):
    with make() as arm:
        arm.start()
        arm.move_to(START)
        yield arm


def test_it_moves_to_joints_and_to_a_pose_and_streams_both(arm):
    assert arm.joints == ["joint2", "joint1"]
    arm.move_to({"joint1": 0.8}, seconds=0.5)
    state = arm.read()
    assert state.q == pytest.approx([0.4, 0.8], abs=1e-3)
    assert state.pose == pytest.approx(KINEMATICS.frame_pose(state.q[::-1], "tip"))
    arm.move_to(pose=KINEMATICS.frame_pose([0.7, 0.6], "tip"))
    assert arm.read().q == pytest.approx([0.6, 0.7], abs=1e-3)
    for target, q in (({"joints": [0.5, 0.6]}, [0.5, 0.6]), ({"pose": state.pose}, [0.4, 0.8])):
        for _ in range(30):
            arm.set_target(**target)
            arm.wait(0.05)
        assert arm.read().q == pytest.approx(q, abs=5e-3)


def test_a_payload_that_is_declared_and_not_there_reads_as_a_lift_of_its_weight(arm):
    arm.set_payload(1.0)
    arm.wait(1.0)
    state = arm.read()
    assert arm.model.payload.inertia.mass == 1
    J = KINEMATICS.frame_jacobian(state.q[::-1], "tip")
    assert J.T @ state.wrench == pytest.approx(J[2] * 9.81, rel=1e-3)
    with pytest.raises(rd.RobotDynamicsError, match="just to hold this pose"):
        arm.set_payload(1e4)
    arm.set_payload(None)
    assert arm.model.payload is None


def test_a_refusal_raises_its_reason_and_changes_nothing(arm):
    far = np.eye(4)
    far[0, 3] = 5
    for wrong, reason in [
        (lambda: arm.move_to([0.4, 2.0], seconds=0.01), "joint 'joint1' would need"),
        (lambda: arm.move_to([0.4]), "one number for each of joint2, joint1"),
        (lambda: arm.move_to({"joint3": 0}), "'joint3' is not commanded"),
        (lambda: arm.move_to(pose=far), "out of reach"),
        (lambda: arm.set(bandwith=3), "Did you mean 'bandwidth'"),
        (lambda: arm.set(mode="floating"), "'mode' cannot be 'floating'"),
        (lambda: arm.set(rate=10), "'rate' can only be set when"),
        (lambda: arm.set(damping_ratio=2, bandwidth=900), "unstable"),
        (lambda: arm.set_target([0.4, 50]) or arm.wait(600), "joint1"),
    ]:
        with pytest.raises(rd.RobotDynamicsError, match=reason):
            wrong()
    arm.set(bandwidth=None, kp=np.zeros(2))
    assert arm.read().reference == pytest.approx(START)


def test_a_recording_has_every_tick_and_replays(arm, tmp_path):
    with arm.record(tmp_path / "run.csv") as recording:
        arm.wait(0.1)
        arm.move_to([0.1, 0.8], seconds=1.0)
        arm.wait(0.1)
    log = rd.read_trajectory(tmp_path / "run.csv", arm.model)
    assert (recording.rows, recording.missed) == (len(log.time), 0)
    assert np.diff(log.time) == pytest.approx(0.004) and log.duration >= 1.19
    table = np.genfromtxt(tmp_path / "run.csv", delimiter=",", names=True, deletechars="")
    # A rest-to-rest quintic peaks at 15/8 of its mean speed.
    assert table["joint1.reference_velocity"].max() == pytest.approx(0.2 * 15 / 8, rel=1e-3)
    assert table["joint2.reference"] == pytest.approx(table["joint2"], abs=2e-3)
    assert table["joint2.command"][:-1] == pytest.approx(log.effort[1:, 1])
    arm.move_to(START)
    arm.follow(tmp_path / "run.csv", taught=True)
    assert arm.read().q == pytest.approx([0.1, 0.8], abs=2e-3)


def test_ctrl_c_brakes_even_if_the_script_goes_on(arm):
    def interrupt(rows):
        if abs(rows[-1, 1] - 0.6) > 0.02 and not sent.is_set():
            sent.set()
            os.kill(os.getpid(), signal.SIGINT)

    sent = threading.Event()
    arm._link.sinks.append(interrupt)
    with pytest.raises(KeyboardInterrupt):
        arm.move_to([0.4, 1.5], seconds=30)
    arm.wait(0.5)
    assert arm.read().v == pytest.approx([0, 0], abs=1e-4) and arm.read().q[1] < 1.0


def test_leaving_the_block_ends_a_stream_and_floating(make):
    for script in (
        lambda: arm.set_target([0.4, 2.5]),
        lambda: arm.set(mode="gravity_compensation"),
    ):
        with make() as arm:
            arm.start()
            arm.set(mode="pd_feedforward", stream_timeout=600)
            script()
            arm.wait(0.1)
        assert repr(arm) == "<Arm 'two_link': pd_feedforward, active>"
        assert not arm._link.recent()[-1, 7:9].any()
        with pytest.raises(rd.RobotDynamicsError, match="closed"):
            arm.read()


def test_a_fault_raises_its_cause_until_it_is_reset():
    with rd.Arm.simulate("two_link", q0=START, collision_threshold=20, **PARAMETERS) as arm:
        arm.start()
        arm.plant.push("tip", [0, 0, -100, 0, 0, 0])
        for call in (lambda: arm.wait(5), lambda: arm.move_to(START), arm.start):
            with pytest.raises(rd.RobotDynamicsError, match="collision"):
                call()
        arm.plant.push("tip", None)
        arm.reset()
        arm.wait(0)
        assert arm.state == "active"


def test_the_wrench_is_the_push_on_the_tool_while_it_moves():
    q0 = [0, -1.2, 1.4, -1.8, -1.6, 0]
    # On gains that were not chosen, a wrist that is pushed a radian off would be a fault.
    with rd.Arm.simulate("ur5e", q0=q0, rate=250, bandwidth=14) as arm:
        arm.start()
        arm.plant.push("tool0", push := [3, -4, 10, 0, 0, 0])
        arm.set_target([0.5, -1.0, 1.2, -1.6, -1.4, 0.3])
        arm.wait(0.4)
        assert abs(arm.read().v[0]) > 0.5 and arm.read().wrench == pytest.approx(push, abs=0.3)


def test_missed_states_are_counted_and_a_full_disk_is_named(tmp_path):
    with rd.Arm.simulate("two_link", q0=START, **PARAMETERS) as arm:
        arm.start()
        arm.plant.inject("stall", value=0.04, after=0.1)
        (tmp_path / "full.csv").symlink_to("/dev/full")
        recording, full = arm.record(tmp_path / "run.csv"), arm.record(tmp_path / "full.csv")
        arm.wait(0.4)
        assert (recording.rows, recording.missed) == (91, 9)
        assert len((tmp_path / "run.csv").read_text().splitlines()) == 92
        with pytest.raises(rd.RobotDynamicsError, match="No space left.*full.csv"):
            full.stop()
        with pytest.raises(rd.RobotDynamicsError, match=r"end its name in \.csv"):
            arm.record(tmp_path / "run.yaml")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_what_the_command_has_recorded_outlives_it(
    nodes, module_ros, cli, tmp_path, number, status
):
    file = tmp_path / "run.csv"
    words = ("record", file, "--controller", "/left/dynamics_controller", "--timeout", 120)
    recorder = module_ros.run(*words)
    module_ros.until(lambda: file.exists() and file.read_text().count("\n") > 100, "rows")
    seen = file.read_text().count("\n") - 1
    assert recorder.stop(number) == status
    assert len(rd.read_trajectory(file, KINEMATICS.model).time) >= seen
    assert status or "; 0 missed" in recorder.output
    assert "already exists" in cli(*words).err


def test_nobody_there_is_said(module_ros):
    pytest.importorskip("control_msgs.action")
    with pytest.raises(rd.RobotDynamicsError, match="no controller /nobody answers"):
        rd.Arm.connect("nobody", timeout=0.2)


def test_only_a_started_arm_moves(make):
    with make() as arm:
        arm.stop()
    with make() as arm:
        assert arm.state == "idle"
        with pytest.raises(rd.RobotDynamicsError, match=r"idle: call start\(\)"):
            arm.move_to(START)
        arm.start()
        arm.move_to(START)
