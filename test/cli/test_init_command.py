from pathlib import Path
from xml.etree import ElementTree

import pytest
import robots
import yaml

from robot_dynamics.model.model import tree_of
from robot_dynamics.nodes.bringup import wiring

CONFIG = Path(__file__).resolve().parents[2] / "config"


def read(folder):
    return {path.stem: yaml.safe_load(path.read_text()) for path in folder.glob("*.yaml")}


def controller(folder):
    return wiring.real({"params_file": str(folder / "dynamics.yaml")})[wiring.CONTROLLER]


def test_all_three_files_have_one_joint_list_and_name_each_other(cli, tmp_path):
    joints = ["elbow_joint", "shoulder_pan_joint"]
    words = ["--joints", ",".join(joints), "--hardware", "motor_pd", "--rate", 500]
    assert cli("init", "ur5e", *words, "--output", tmp_path).code == 0
    ours, files = controller(tmp_path).parameters, read(tmp_path)
    control = {name: node["ros__parameters"] for name, node in files["ros2_controllers"].items()}
    manager = control.pop("controller_manager")
    moveit = files["moveit_controllers"]["moveit_simple_controller_manager"]

    assert (ours["joints"], ours["effort_limits"]) == (joints, [150, 150])
    assert ours["rate"] == manager["update_rate"] == 500
    assert [node["joints"] for node in control.values()] == [joints] * 4
    assert set(control) < set(manager) and ours["fallback_controller"] in control
    assert control[ours["forward_controller"]]["interface_name"] == "effort"
    assert moveit[wiring.CONTROLLER]["joints"] == joints


def test_what_only_the_user_can_know_is_left_open(cli, tmp_path):
    source = robots.load("pendulum").source.replace('"joint1"', '"1: no # &"')
    (robot := tmp_path / "odd.urdf").write_text(source.replace("<limit ", "<unread "))
    report = cli("init", robot, "-o", tmp_path, "--json").json
    ours = controller(tmp_path).parameters
    assert ours["joints"] == report["joints"] == ["1: no # &"]
    assert not {"hardware", "effort_limits", "accept_falling_arm"} & set(ours)
    assert report["to_do"] == ["choose 'hardware'", "give 'effort_limits' for 1: no # &"]


def test_fingers_are_not_commanded_and_a_payload_is_kept(cli, tmp_path):
    report = cli("init", robots.example("panda"), "--payload", 2, "-o", tmp_path, "--json").json
    assert len(report["joints"]) == 7 and "finger" in report["left_out"][0]
    masses = [
        sum(link.inertia.mass for link in model.links)
        for model in (wiring.model_of(controller(tmp_path)), robots.load("example:panda"))
    ]
    assert masses[0] - masses[1] == pytest.approx(2)


def test_one_existing_file_stops_them_all(cli, tmp_path):
    (mine := tmp_path / "moveit_controllers.yaml").write_text("mine")
    outcome = cli("init", "ur5e", "-o", tmp_path)
    assert outcome.code == 2 and "moveit_controllers.yaml' already exists" in outcome.err
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"


def test_the_bundled_moveit_configuration_fits_the_bundled_robot(cli, tmp_path):
    model, srdf = robots.load("ur5e"), ElementTree.parse(CONFIG / "ur5e.srdf")
    links = {v for e in srdf.iter() for k, v in e.attrib.items() if "link" in k}
    assert "tool0" in links and links <= set(tree_of(model).frames)
    for state in srdf.iter("group_state"):
        assert [joint.get("name") for joint in state] == model.joint_names
    bundled = read(CONFIG)["ur5e_move_group"]
    assert list(bundled["robot_description_planning"]["joint_limits"]) == model.joint_names
    cli("init", "ur5e", "-o", tmp_path)
    assert read(tmp_path)["moveit_controllers"].items() <= bundled.items()
