"""Taking an arm with no brakes from ros2_control's position controller, and giving it back."""

import time
from signal import SIGCONT, SIGINT, SIGKILL, SIGSTOP, SIGTERM
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("controller_manager_msgs")

from closed_loop import UR_POSE, load
from controller_clients import LOCKSTEP, PATIENT, UR_JOINTS, Client, Ros2Control, move_to
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.nodes.runtime.stamps import seconds

FALLBACK = {"fallback_controller": "hold"}
REAL = {**PATIENT, **FALLBACK, "real_robot": True, "hardware": "effort", "joints": UR_JOINTS}


@pytest.fixture(scope="module")
def cell(module_ros):
    ros = module_ros
    cell = SimpleNamespace(ros=ros, arm=Client(ros), manager=Ros2Control(ros), controller=None)
    remap = {"effort_controller/commands": "motors"}
    ros.start("simulator", {**LOCKSTEP, "brakes": False}, remap=remap)
    return cell


@pytest.fixture
def arm(cell):
    """An idle controller that hears states, while the fallback holds the arm."""
    if not (cell.controller and cell.controller.alive):
        cell.controller = cell.ros.start("controller", REAL)
        cell.controller.wait_for("ready")
        cell.arm.health(lambda _, values: float(values["state_rate"]) > 0)
    assert cell.arm.call("stop").success and cell.arm.call("reset").success
    assert cell.manager.active == ["hold"]
    return cell.arm


def let_pass(arm, duration=0.3):
    end = seconds(arm.states[-1].header.stamp) + duration
    arm.ros.until(lambda: seconds(arm.states[-1].header.stamp) > end, "simulated time to pass")


def start(arm):
    response = arm.call("start")
    assert response.success, response.message


def test_nothing_is_commanded_before_a_start_which_checks_the_order_of_joints(cell, arm):
    cell.manager.joints = UR_JOINTS[::-1]
    response = arm.call("start")
    cell.manager.joints = UR_JOINTS
    assert not response.success and "torques would go to the wrong joints" in response.message
    assert "call ~/start first" in arm.outcome(arm.send(move_to(UR_POSE, 1.0)))[2]
    assert not cell.manager.commands and cell.manager.active == ["hold"]


def test_efforts_are_never_sent_to_a_forward_controller_of_positions(cell, arm):
    cell.manager.interface_name = "position"
    response = arm.call("start")
    cell.manager.interface_name = "effort"
    assert not response.success and "taken for a position command" in response.message
    assert cell.manager.active == ["hold"]


def test_the_arm_is_not_taken_with_an_unstable_gain(cell, arm):
    assert cell.ros.set_parameter(arm.name, "kd", 1000.0).successful
    response = arm.call("start")
    assert cell.ros.set_parameter(arm.name, "kd", 0.0).successful
    assert not response.success and "'kd' of 1000 would make joint" in response.message
    assert cell.manager.active == ["hold"]


def test_the_arm_sags_less_than_0_01_rad_through_start_stop_fault_and_reset(cell, arm):
    manager, first = cell.manager, len(arm.states)
    start(arm)
    assert manager.active == ["effort_controller"]
    gravity = Dynamics(load("ur5e"), "pinocchio").gravity_torque(UR_POSE)
    ros = cell.ros
    assert ros.until(lambda: manager.commands)[0] == pytest.approx(gravity, abs=0.1)
    let_pass(arm)
    assert arm.call("stop").success and manager.active == ["hold"]
    let_pass(arm)

    start(arm)
    other = ros.publisher(JointState, "joint_states")
    jumped = JointState(name=UR_JOINTS, position=arm.q.tolist())
    jumped.header.stamp.sec = 10**6
    ros.until(lambda: other.publish(jumped) or manager.active == ["hold"], "the fallback")
    assert "jumped ahead" in arm.wait_until("fault")[0]
    assert "reset first" in arm.call("start").message
    let_pass(arm)
    assert "call ~/start" in arm.call("reset").message and manager.active == ["hold"]
    start(arm)
    let_pass(arm)
    assert np.abs([state.position for state in arm.states[first:]] - UR_POSE).max() < 0.01


def test_a_stop_overtakes_a_start_that_waits_for_ros2_control(ros):
    ros.start("controller", {**PATIENT, **FALLBACK})
    arm = Client(ros, hears_states=False)
    assert arm.call("stop").success
    starter = ros.node.create_client(Trigger, f"{arm.name}/start")
    ros.until(starter.service_is_ready, "~/start")
    # Each waits 3 s for a controller manager that is not there.
    starts = [starter.call_async(Trigger.Request()) for _ in range(8)]
    assert "is ros2_control running" in ros.result(starts[0]).message
    assert arm.call("stop").success and not starts[-1].done()


def test_a_refused_switch_leaves_the_arm_with_whoever_has_it(cell, arm):
    cell.manager.refuses = True
    assert "did not switch to 'effort_controller'" in arm.call("start").message
    arm.wait_until("idle")
    cell.manager.refuses = False
    start(arm)
    cell.manager.refuses = True
    assert "did not switch to 'hold'" in arm.call("stop").message
    cell.manager.refuses = False
    assert arm.outcome(arm.send(move_to(arm.q + 0.02, 0.2)))[1] == 0


def test_a_fallback_that_is_not_loaded_is_found_before_it_is_needed(cell, arm):
    cell.manager.listed_as = {"hold": "holder"}
    response = arm.call("start")
    cell.manager.listed_as = {}
    assert "has not loaded 'hold'. Did you mean 'holder'?" in response.message


def test_a_misspelt_fallback_is_not_taken_for_the_forward_controller(ros):
    ros.start("controller", {**PATIENT, "fallback_controller": "hodl_controller"})
    Ros2Control(ros).listed_as = {"hold": "arm_controller"}
    message = Client(ros, hears_states=False).call("start").message
    assert message.endswith("has not loaded 'hodl_controller'. It also has arm_controller")


def test_a_fallback_of_the_old_configuration_does_not_jump_back_to_its_last_pose(cell, arm):
    cell.manager.parameters[Ros2Control.HOLDS_OLD_POSE] = True
    start(arm)
    assert arm.outcome(arm.send(move_to(target := arm.q + 0.2, 0.6)))[1] == 0
    first = len(arm.states)
    assert arm.call("stop").success
    let_pass(arm)
    assert np.abs([state.position for state in arm.states[first:]] - target).max() < 0.01


@pytest.mark.parametrize(
    ("habit", "value", "words"),
    [
        ("read_only", True, "would jump back to where it last held the arm: set its 'set_last"),
        ("held_joints", UR_JOINTS[:5], "does not command wrist_3_joint"),
        ("fails", "hold", "did not switch to 'hold': it failed once it was active"),
    ],
)
def test_a_fallback_that_would_not_hold_the_arm_is_found_first(cell, arm, habit, value, words):
    manager, first = cell.manager, len(cell.manager.commands)
    manager.parameters[Ros2Control.HOLDS_OLD_POSE] = True
    manager.states["hold"] = "inactive" if habit == "fails" else "active"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(manager, habit, value)
        response = arm.call("start")
    manager.give_to(["hold"])
    assert not response.success and words in response.message
    assert len(manager.commands) == first


def test_the_arm_is_taken_back_from_a_fallback_that_fails_after_its_switch(ros):
    arm, manager = Client(ros), Ros2Control(ros)
    ros.start("simulator", LOCKSTEP, remap={"effort_controller/commands": "motors"})
    ros.start("controller", REAL)
    arm.health(lambda _, values: float(values["state_rate"]) > 0)
    start(arm)
    manager.fails = "hold"
    response = arm.call("stop")
    manager.fails = ""
    assert not response.success and "it failed once it was active" in response.message
    # The arm fell meanwhile, and the fault of that must not give it to the fallback again.
    let_pass(arm, 0.1)
    assert manager.active == ["effort_controller"]


def test_a_forward_controller_switched_off_from_outside_is_a_fault(cell, arm):
    start(arm)
    cell.manager.give_to(["hold"])
    assert "'effort_controller' is no longer active" in arm.wait_until("fault")[0]


def test_the_arm_is_kept_while_a_joint_past_its_limit_would_make_the_fallback_throw(ros, tmp_path):
    wide = 'lower="-3.141592653589793" upper="3.141592653589793"'
    narrow = load("ur5e").source.replace(wide, f'lower="-3" upper="{UR_POSE[2] - 0.02}"')
    (urdf := tmp_path / "narrow.urdf").write_text(narrow)
    arm, manager = Client(ros), Ros2Control(ros)
    manager.parameters["enforce_command_limits"] = True
    ros.start("simulator", LOCKSTEP, remap={"effort_controller/commands": "motors"})
    ros.start("controller", {**REAL, "robot": str(urdf)})
    arm.health(lambda _, values: float(values["state_rate"]) > 0)
    assert "set that node's 'enforce_command_limits' to false" in arm.call("start").message
    assert "'elbow_joint' is past its limit" in arm.call("stop").message
    assert manager.active == ["effort_controller"]
    assert arm.outcome(arm.send(move_to(UR_POSE - 0.05, 0.4)))[1] == 0
    assert arm.call("stop").success and manager.active == ["hold"]


@pytest.mark.parametrize("number", [SIGINT, SIGTERM])
def test_an_interrupted_controller_brakes_and_hands_back_mid_move(cell, arm, number):
    start(arm)
    handle = arm.set_moving()
    result = arm.ask_result(handle)
    assert cell.controller.stop(number) == 0 and cell.manager.active == ["hold"]
    assert "stopped" in cell.ros.result(result).result.error_string


def test_the_watchdog_hands_back_when_the_controller_hangs_and_when_it_is_killed(cell, arm):
    watchdog = cell.ros.start("watchdog", {**FALLBACK, "timeout": 2.0})
    watchdog.wait_for("hearing")
    causes = {SIGSTOP: "heartbeat for 2 s", SIGKILL: "dynamics_controller has ended"}
    for count, (number, cause) in enumerate(causes.items(), start=1):
        start(arm)
        cell.ros.until(lambda n=count: watchdog.output.count("has the arm") >= n, "the heartbeat")
        arm.set_moving()
        cell.controller.signal(number)
        where = arm.q
        if number == SIGSTOP:
            silent = time.monotonic() + 0.5
            cell.ros.until(lambda t=silent: time.monotonic() > t, "its last request to arrive")
            cell.manager.requests.clear()
        cell.ros.until(lambda: cell.manager.active == ["hold"], "the fallback")
        assert number == SIGKILL or cell.manager.requests[0] == "switch", "it must not ask first"
        watchdog.wait_for(f"{cause}: 'hold' now holds the arm")
        let_pass(arm)
        assert arm.q == pytest.approx(where, abs=0.05)
        assert watchdog.output.count("now holds the arm") == count
        if number == SIGSTOP:
            cell.controller.signal(SIGCONT)
            arm.wait_until("fault")
            cell.controller.wait_for("'hold' had already been given the arm")
            assert arm.call("reset").success
