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


def ros2_control(folder):
    """Return the parameters of each node, all of which must be read in any namespace."""
    nodes = read(folder)["ros2_controllers"]
    assert all(name.startswith("/**/") for name in nodes)
    return {name.removeprefix("/**/"): node["ros__parameters"] for name, node in nodes.items()}


def test_all_three_files_have_one_joint_list_and_name_each_other(cli, tmp_path):
    joints = ["elbow_joint", "shoulder_pan_joint"]
    words = ["--joints", ",".join(joints), "--hardware", "motor_pd", "--rate", 500]
    assert cli("init", "ur5e", *words, "--output", tmp_path).code == 0
    ours, files = controller(tmp_path).parameters, read(tmp_path)
    control = ros2_control(tmp_path)
    manager = control.pop("controller_manager")
    assert control.pop("dynamics_plugin")["command_interfaces"] == [
        "position",
        "velocity",
        "effort",
    ]
    moveit = files["moveit_controllers"]["moveit_simple_controller_manager"]

    assert (ours["joints"], ours["effort_limits"]) == (joints, [150, 150])
    assert ours["rate"] == manager["update_rate"] == 500
    assert [node["joints"] for node in control.values()] == [joints] * 4
    assert set(control) < set(manager) and ours["fallback_controller"] in control
    assert control[ours["forward_controller"]]["interface_name"] == "effort"
    assert moveit[wiring.CONTROLLER]["joints"] == joints


def test_the_fallback_holds_the_measured_pose_even_past_a_limit(cli, tmp_path):
    cli("init", "ur5e", "-o", tmp_path)
    control = ros2_control(tmp_path)
    hold = control["hold_controller"]
    assert hold["set_last_command_interface_value_as_state_on_activation"] is False
    assert control["controller_manager"]["enforce_command_limits"] is False


@pytest.mark.parametrize(
    ("arm", "hardware", "rate", "forward", "fallback"),
    [
        ("Franka", "firmware_gravity", 1000, {"effort"}, "effort"),
        ("UR", "firmware_gravity", 500, {"effort"}, "position"),
        ("iiwa", "firmware_impedance", 200, {"effort", "position"}, "position"),
        ("openarm", "motor_pd", 1000, {"effort", "position", "velocity"}, "position"),
    ],
)
def test_a_known_arm_gets_what_its_driver_needs(
    cli, tmp_path, arm, hardware, rate, forward, fallback
):
    report = cli("init", robots.example("panda"), "--arm", arm, "-o", tmp_path, "--json").json
    ours, control = controller(tmp_path).parameters, ros2_control(tmp_path)
    assert report["to_do"] == [] and ours["hardware"] == hardware
    assert ours["rate"] == control["controller_manager"]["update_rate"] == rate
    assert {node.get("interface_name") for node in control.values()} == {None, *forward}
    hold = control["hold_controller"]
    assert hold["command_interfaces"] == [fallback]
    assert list(hold.get("gains", [])) == ours["joints"] * (fallback == "effort")
    cancelled = hardware == "firmware_gravity"
    assert (ours.get("coulomb_friction") is not None) == cancelled


@pytest.mark.parametrize(
    ("arm", "why"), [("kinova", "never sends the command"), ("franka", "has 7 joints, but 6")]
)
def test_an_arm_that_cannot_work_gets_no_files(cli, tmp_path, arm, why):
    outcome = cli("init", "ur5e", "--arm", arm, "-o", tmp_path)
    assert outcome.code == 2 and why in outcome.err and not list(tmp_path.iterdir())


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
