import pytest

from robot_dynamics.control.core.parameter_file import parameter_file, read_parameter_file
from robot_dynamics.errors import InputError
from robot_dynamics.nodes.bringup import wiring
from robot_dynamics.nodes.bringup.wiring import CONTROLLER, OBSERVER, SIMULATOR, WATCHDOG

REAL_ARM = """
dynamics_controller:
  ros__parameters:
    robot: two_link
    joints: [joint2, joint1]
    hardware: firmware_gravity
    rate: 500
    bandwidth: 1e1
    forward_controller: torques
    fallback_controller: holder
    controller_manager: /controller_manager
/*/dynamics_simulator:
  ros__parameters:
    imperfections: {delay: 0.002}
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "dynamics.yaml").write_text(REAL_ARM)
    return str(path)


def test_a_real_arms_file_cannot_reach_that_arm_from_the_simulation(file):
    nodes = wiring.simulated({"params_file": file})
    controller = nodes[CONTROLLER]
    assert controller.parameters["fallback_controller"] == ""
    assert controller.parameters["controller_manager"].startswith(SIMULATOR)
    for name in (controller.parameters["forward_controller"], "position_controller"):
        assert controller.remappings[f"{name}/commands"].startswith(f"{SIMULATOR}/")
    assert nodes[SIMULATOR].remappings == controller.remappings


def test_the_simulator_plays_the_arm_that_the_controller_expects(file):
    nodes = wiring.simulated({"params_file": file, "namespace": "left", "observer": "True"})
    robot = {"robot": "two_link", "joints": ["joint2", "joint1"]}
    driver = {"hardware": "firmware_gravity", "time_step": 0.002, "imperfections.delay": 0.002}
    assert nodes[SIMULATOR].parameters == robot | driver
    assert nodes[OBSERVER].parameters == robot


def test_lock_step_puts_the_controller_on_simulated_time():
    nodes = wiring.simulated({"lockstep": "true", "initial_positions": "0.5", "robot": "pendulum"})
    assert nodes[CONTROLLER].parameters["use_sim_time"] is True
    assert nodes[SIMULATOR].parameters["initial_positions"] == [0.5]


def test_a_real_arm_gets_the_forgiving_mode_its_checks_and_a_watchdog(file):
    nodes = wiring.real({"params_file": file, "joint_states": "franka/joint_states"})
    controller = nodes[CONTROLLER].parameters
    assert (controller["mode"], controller["real_robot"]) == ("pd_feedforward", True)
    assert "autostart" not in controller and controller["state_timeout"] == 0.1
    assert nodes[CONTROLLER].remappings == {"joint_states": "franka/joint_states"}
    assert nodes[WATCHDOG].parameters == {
        "hardware": "firmware_gravity",
        "forward_controller": "torques",
        "fallback_controller": "holder",
        "controller_manager": "/controller_manager",
    }


def test_topic_based_hardware_is_reached_on_its_own_topics():
    nodes = wiring.real({"hardware": "topic_based", "accept_falling_arm": "true"})
    assert list(nodes) == [CONTROLLER]
    assert nodes[CONTROLLER].remappings == {
        "joint_states": "robot_joint_states",
        "effort_controller/commands": "robot_joint_commands",
    }


@pytest.mark.parametrize("limits", ["5,2.5", "[5, 2.5]", "5 2.5"])
def test_arguments_outrank_the_file(file, limits):
    arguments = {"params_file": file, "joints": "['1', b]", "effort_limits": limits}
    parameters = wiring.real(arguments)[CONTROLLER].parameters
    assert (parameters["joints"], parameters["effort_limits"]) == (["1", "b"], [5.0, 2.5])
    assert parameters["bandwidth"] == 10.0


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (REAL_ARM.replace("rate:", "rtae:"), "Did you mean 'rate'"),
        ("controller: {ros__parameters: {rate: 1}}", "sets nothing for the node"),
        ("dynamics_controller: {rate: 1}", "no ROS parameter file"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_bad_file_stops_the_launch_with_its_cause(tmp_path, text, complaint):
    (path := tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        wiring.real({"params_file": str(path)})


def test_any_text_survives_a_parameter_file(tmp_path):
    written = {"joints": ["1", "true", 'a: "b" # µ'], "x": 1e-7, "robot": "<a>\n</a>"}
    (path := tmp_path / "p.yaml").write_text(parameter_file("/**", written), encoding="utf-8")
    assert read_parameter_file(str(path), "a/b", "node") == written


def test_a_parameter_or_a_misspelling_given_as_a_launch_argument_gets_a_warning():
    given = ["gravity", "gravty", "effort_scale", "a_parents_own"]
    scale, misspelt = wiring.unheeded(given, ["gravity", "joints"])
    assert "'effort_scale'" in scale and "params_file" in scale
    assert "'gravty'" in misspelt and "'gravity'" in misspelt
