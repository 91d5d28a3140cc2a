"""`codegen --ros2-control`. test/realtime compiles and runs what it writes."""

from xml.etree import ElementTree

import numpy as np
import yaml


def noisy(dyn, now):
    return dyn.gravity_torque(now.q) + np.random.normal(size=len(now.q))


def test_the_package_is_the_one_that_init_configures_and_is_never_overwritten(cli, tmp_path):
    assert cli("init", "two_link", "--hardware", "motor_pd", "-o", tmp_path).code == 0
    laws = tmp_path / "laws.yaml"
    laws.write_text(f"dynamics_controller:\n  ros__parameters:\n    laws: ['{__name__}:noisy']\n")
    files = ("--params-file", tmp_path / "dynamics.yaml", "--params-file", laws)
    words = ("codegen", "--ros2-control", *files, "-o", tmp_path)
    report = cli(*words, "--json").json
    assert "motor_pd" in report["left_out"]["adaptive"]
    assert "cannot become C" in report["left_out"]["noisy"]

    configured = yaml.safe_load((tmp_path / "ros2_controllers.yaml").read_text())
    listed = configured["/**/controller_manager"]["ros__parameters"]["dynamics_plugin"]["type"]
    folder = tmp_path / listed.partition("/")[0]
    assert ElementTree.parse(folder / "plugin.xml").find("class").get("name") == listed
    assert ElementTree.parse(folder / "package.xml").findtext("name") == folder.name
    built = (folder / "CMakeLists.txt").read_text()
    assert all(f"src/{path.name}" in built for path in folder.glob("src/*.c*"))
    assert "add --force" in cli(*words).err


def test_options_of_the_one_kind_are_refused_for_the_other(cli):
    assert "add --ros2-control" in cli("codegen", "two_link", "--joints", "joint1").err
    assert "leave out" in cli("codegen", "two_link", "--ros2-control", "--frame", "link2").err
    assert "as in ROS" in cli("codegen", "two_link", "--ros2-control", "--prefix", "My-Arm").err
