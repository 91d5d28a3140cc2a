import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import robots
from motions import wave_trajectory

import robot_dynamics as rd
from robot_dynamics.trajectory.files.write import write_trajectory

MODEL = robots.load("two_link")
REAL = MODEL.with_payload(rd.Inertia.point(3.0, (0.05, 0, 0.02)), "tip")
REAL = REAL.with_friction({"joint1": 2.0}).with_rotor_inertia({"joint2": 0.5})
OFFSET = np.array([0.0, -1.5])
OUTPUTS = ("--urdf", "arm.urdf", "--yaml", "arm.yaml")


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    motion = wave_trajectory(MODEL, np.arange(300) / 50)
    q, v, a = motion.position, motion.velocity, motion.acceleration
    effort = rd.Dynamics(REAL, backend="pinocchio").inverse_dynamics(q, v, a)
    motion = replace(motion, effort=effort + REAL.friction * np.sign(v) + OFFSET)
    write_trajectory("log.csv", motion)
    return motion


def test_the_controller_loads_what_is_written_and_holds_the_real_load(cli, ros, log):
    from ros_harness import WatchedProcess
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Float64MultiArray

    result = cli("identify", "two_link", "log.csv", *OUTPUTS, "--joints", "joint2,joint1", "--json")
    assert result.code == 0 and result.json["payload"]["mass"] == pytest.approx(3.0, rel=0.01)
    rotors = [e["value"] for e in result.json["estimates"] if e["parameter"] == "rotor_inertia"]
    assert rotors == pytest.approx([0, 0.5], abs=0.02)
    settings = {"autostart": True, "mode": "gravity_compensation", "state_timeout": 600.0}
    arguments = ["--ros-args", "--params-file", str(Path("arm.yaml").resolve()), "--"]
    ros.processes.append(WatchedProcess("robot_dynamics.nodes.controller", arguments, settings))
    commands = ros.listen(Float64MultiArray, "effort_controller/commands")
    publisher = ros.publisher(JointState, "joint_states")
    state = JointState(name=MODEL.joint_names, position=[0.3, 0.4], velocity=[0.0, 0.0])

    def answered():
        state.header.stamp = ros.node.get_clock().now().to_msg()
        publisher.publish(state)
        return commands

    holding = rd.Dynamics(REAL, backend="pinocchio").gravity_torque([0.3, 0.4]) + OFFSET
    assert list(ros.until(answered, "a command")[-1].data) == pytest.approx(holding[::-1], abs=0.02)


def test_what_is_written_replaces_the_load_and_the_friction_that_tuning_found(cli, log):
    found = f"payload_inertia: {rd.Inertia.point(3.0, (0, 0, 0)).parameters.tolist()}"
    Path("tuned.yaml").write_text(f"/**: {{ros__parameters: {{{found}, load_friction: 0.1}}}}")
    assert cli("identify", "two_link", "log.csv", *OUTPUTS).code == 0
    arm = rd.Arm.simulate(params_file=["tuned.yaml", "arm.yaml"])
    ours, real = (rd.Dynamics(x, "pinocchio").gravity_torque([0.3, 0.4]) for x in (arm.model, REAL))
    assert ours == pytest.approx(real, abs=0.05) and not np.any(arm._link.settings.load_friction)


def test_the_report_gives_held_out_errors_and_what_is_undetermined(cli, log):
    result = cli("identify", "two_link", "log.csv", "--payload-frame", "tip")
    assert result.code == 0 and "held-out" in result.out
    assert re.search(r"Payload at 'tip': (3|2\.99)", result.out)
    assert "payload 'tip': m cy" in result.out  # A planar arm cannot feel it.


def test_a_failed_check_gives_status_1_and_writes_nothing(cli, log, tmp_path):
    write_trajectory("log.csv", replace(log, effort=-log.effort))
    result = cli("identify", "two_link", "log.csv", "--fit", "all", *OUTPUTS)
    assert result.code == 1 and "Check their sign" in result.out
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


def test_a_designed_motion_fits_its_budget_and_comes_with_the_warning(cli, log):
    options = ("--duration", 3, "--around", "40,-20", "--reach", "20,0", "--angle-unit", "deg")
    result = cli("identify", "two_link", "--excite", "move.csv", *options)
    assert result.code == 0 and "Collisions are NOT checked" in result.out
    assert cli("torques", "two_link", "move.csv").code == 0
    q = np.degrees(np.loadtxt("move.csv", delimiter=",", skiprows=1)[:, 1:3])
    assert 5 < np.abs(q[:, 0] - 40).max() <= 20 + 1e-9 and q[:, 1] == pytest.approx(-20)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "either FILE"),
        (("log.csv", "--yaml", "a.yaml"), "needs --urdf"),
        (("log.csv", "--urdf", "log.csv"), "is an input"),
        (("log.csv", "--coupling", "joint1,jiont2=-1"), "Did you mean 'joint2'"),
        (("log.csv", "--unloaded", "log.csv"), "only --fit gain"),
        (("log.csv", "--payload-frame", "base"), "does not move"),
        (("--excite", "a.csv", "--fit", "all"), "--fit does not go with --excite"),
        (("--excite", "a.csv", "--around", "0,3.3"), "'joint2' outside its limits"),
        (("--excite", "a.csv", "--seed", "-1"), "seed"),
    ],
)
def test_bad_input_gives_status_2(cli, log, words, message):
    result = cli("identify", "two_link", *words)
    assert result.code == 2 and message in result.err
