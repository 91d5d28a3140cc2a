"""`preflight` and `play` against the simulated loop, wired as sim.launch.py wires it."""

import numpy as np
import pytest

pytest.importorskip("control_msgs.action")

from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

import robot_dynamics as rd
from robot_dynamics.nodes.bringup import wiring
from robot_dynamics.nodes.runtime.hot_loop import HiddenFromExecutor
from robot_dynamics.nodes.runtime.stamps import seconds

PATIENT = ("--timeout", 60)
PLAY = ("--controller", "/left/dynamics_controller", "--approach-speed", 1, *PATIENT)


@pytest.fixture(scope="module")
def state(module_ros):
    arguments = {"robot": "two_link", "rate": "200", "lockstep": "true", "state_timeout": "60"}
    nodes = wiring.simulated(arguments)
    for name, wired in nodes.items():
        module = name.removeprefix("dynamics_")
        lowered = {"effort_limits": [900, 450]} if module == "controller" else {}
        module_ros.start(module, {**wired.parameters, **lowered}, "left", wired.remappings)
    # Taken on demand: a callback for each state would slow the commands, which run in this process.
    states = module_ros.node.create_subscription(
        JointState, "left/joint_states", lambda _: None, 1, callback_group=HiddenFromExecutor()
    )

    def newest():
        return module_ros.until(lambda: states.handle.take_message(JointState, False), "a state")[0]

    module_ros.until(lambda: seconds(newest().header.stamp) > 1.1, "a closed loop")
    return newest


def swing(folder, height, duration):
    """Write a file in which joint1 goes from 0.2 rad to `height` more, and joint2 stays at 0.1."""
    t = np.linspace(0, 1, 101)
    rise = 10 * t**3 - 15 * t**4 + 6 * t**5
    table = np.column_stack([duration * t, 0.1 + 0 * t, 0.2 + height * rise])
    np.savetxt(
        path := folder / "swing.csv", table, "%.12f", ",", header="time,joint2,joint1", comments=""
    )
    return path


def test_preflight_hears_a_live_robot_and_notices_a_model_that_is_too_heavy(state, cli):
    words = ["preflight", "two_link", "--topic", "left/joint_states", "--duration", 1, *PATIENT]
    outcome = cli(*words, "--effort-scale", 0.5, "--json")
    findings = {finding["check"]: finding for finding in outcome.json["findings"]}
    assert outcome.code == 1
    assert findings["efforts"]["figures"]["scale"] == pytest.approx(0.5)
    assert [findings[check]["level"] for check in ("names", "velocities")] == ["ok", "ok"]
    assert "use_sim_time" in findings["clock"]["text"]


def test_preflight_and_play_say_when_nobody_is_there(state, cli, tmp_path):
    outcome = cli("preflight", "two_link", "--timeout", 0.2)
    assert outcome.code == 1 and "nothing came on joint_states" in outcome.out
    outcome = cli("play", swing(tmp_path, 0.1, 1), "--timeout", 0.2)
    assert outcome.code == 2 and "no controller /dynamics_controller answers" in outcome.err
    assert cli("preflight", "two_link", "--topic", "no way").code == 2


def test_a_file_that_is_too_fast_moves_nothing_and_says_why(state, cli, tmp_path):
    before = state().position
    outcome = cli("play", swing(tmp_path, 2.0, 0.05), *PLAY)
    assert outcome.code == 1 and "joint 'joint1' would need" in outcome.out
    assert list(state().position) == pytest.approx(list(before), abs=1e-6)


def test_a_file_is_approached_and_played(state, module_ros, cli, tmp_path):
    outcome = cli("play", swing(tmp_path, 0.3, 1), *PLAY, "--json", "--plot", tmp_path / "p.png")
    report = outcome.json
    assert outcome.code == 0 and report["succeeded"] and report["largest_error"] < 1e-3
    module_ros.until(lambda: list(state().position) == pytest.approx([0.5, 0.1], abs=1e-3))
    assert (tmp_path / "p.png").exists()
    assert [row["effort_limit"] for row in report["joints"]] == [900, 450]


def test_a_motion_that_was_shown_by_hand_plays_only_as_taught(state, cli, tmp_path):
    t = np.linspace(0, 1, 201)
    table = np.column_stack([t, 0.5 - 0.3 * t + 1e-3 * np.sin(60 * t), 0.1 + 0 * t])
    np.savetxt(shown := tmp_path / "shown.csv", table, delimiter=",", header="time,joint1,joint2")
    assert "--taught" in cli("play", shown, *PLAY).err
    assert cli("play", shown, *PLAY, "--taught", "--json").json["largest_error"] < 1e-3
    assert state().position[0] == pytest.approx(0.2, abs=0.02)


def test_identify_runs_it_all_on_the_arm_but_only_with_a_yes(state, cli, tmp_path):
    words = ("identify", "two_link", "--run", *PLAY[:2], *PATIENT, "--duration", 4, "--reach", 0.4)
    before = state().position
    assert "pass --yes" in cli(*words).err
    assert list(state().position) == pytest.approx(list(before), abs=1e-3)
    # The description is told of a load that the arm does not have.
    assert (
        cli(
            *words,
            "--yes",
            "--no-tune",
            "--payload",
            3,
            "--fit",
            "all",
            "--urdf",
            tmp_path / "a.urdf",
        ).code
        == 0
    )
    found, true = (
        rd.Dynamics(rd.load_model(x), "pinocchio") for x in (tmp_path / "a.urdf", "two_link")
    )
    assert found.gravity_torque(before) == pytest.approx(true.gravity_torque(before), rel=0.01)


def test_ctrl_c_stops_the_arm(state, module_ros, tmp_path):
    start = state().position[0]
    player = module_ros.run("play", swing(tmp_path, 1.0, 20), *PLAY, "--approach-speed", 0.05)
    module_ros.until(lambda: abs(state().position[0] - start) > 1e-3, "the arm to move")
    assert player.stop() == 130
    stopped = seconds(state().header.stamp)
    module_ros.until(lambda: seconds(state().header.stamp) > stopped + 2)
    assert abs(state().velocity[0]) < 1e-6


def test_an_idle_controller_is_not_played_to(state, module_ros, cli, tmp_path):
    assert module_ros.call(Trigger, "/left/dynamics_controller/stop").success
    outcome = cli("play", swing(tmp_path, 0.1, 1), *PLAY)
    assert outcome.code == 2 and "call /left/dynamics_controller/start" in outcome.err
