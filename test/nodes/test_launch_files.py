"""These need `ros2 launch` and the package built by colcon, as under `colcon test`."""

import os
import subprocess
from pathlib import Path

import pytest

pytest.importorskip("launch_ros")
pytest.importorskip("ros2launch")
msg = pytest.importorskip("sensor_msgs.msg")

PREFIXES = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
BUILT = [Path(prefix) for prefix in PREFIXES if Path(prefix, "lib/robot_dynamics").is_dir()]
pytestmark = pytest.mark.skipif(
    not BUILT, reason="robot_dynamics has not been built with colcon and sourced"
)


def launch(ros, file, *arguments):
    return ros.run("launch", "robot_dynamics", file, *arguments, module="ros2_command")


def test_sourcing_the_workspace_puts_the_command_of_the_manual_on_the_path():
    setup = next(x for f in (BUILT[0], BUILT[0].parent) if (x := f / "local_setup.bash").exists())
    script = 'source "$0" && command -v robot-dynamics'
    found = subprocess.check_output(["bash", "-c", script, setup], text=True)
    assert Path(found.strip()) == BUILT[0] / "lib/robot_dynamics/robot-dynamics"


def test_the_simulated_loop_comes_up_in_its_namespace_on_a_topic_of_its_own(ros):
    states = ros.listen(msg.JointState, "left/joint_states")
    launched = launch(ros, "sim.launch.py", "robot:=two_link", "namespace:=left", "lockstep:=true")
    ros.until(lambda: states and states[-1].header.stamp.sec >= 2, "a second of closed loop")
    assert ros.node.count_publishers("left/dynamics_simulator/effort_commands") == 1
    assert ros.node.count_publishers("left/effort_controller/commands") == 0
    assert launched.stop() == 0


def test_the_simulation_refuses_to_start_beside_a_robot(ros):
    ros.publisher(msg.JointState, "joint_states", matched=False)
    launched = launch(ros, "sim.launch.py", "robot:=pendulum")
    assert launched.wait() == 1
    assert "already publishes /joint_states" in launched.output


def test_a_real_arm_does_not_come_up_without_its_essentials(ros):
    launched = launch(ros, "robot.launch.py", "robot:=ur5e")
    assert launched.wait() == 1
    assert all(f"'{x}'" in launched.output for x in ("joints", "hardware", "fallback_controller"))


def test_the_files_of_init_bring_up_an_idle_controller_and_its_watchdog(ros, cli, tmp_path):
    assert cli("init", "ur5e", "--hardware", "effort", "--output", tmp_path).code == 0
    launched = launch(ros, "robot.launch.py", f"params_file:={tmp_path}/dynamics.yaml")
    launched.wait_for("in mode pd_feedforward")
    launched.wait_for("hearing dynamics_controller/heartbeat")
    assert "now active" not in launched.output
    assert launched.stop() == 0
