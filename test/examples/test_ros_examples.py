import os
import re
import runpy
from pathlib import Path

import pytest

import robot_dynamics as rd

pytest.importorskip("control_msgs")

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def miss_of(ros, monkeypatch):
    """Run an example, and return the distance in radians that it prints."""

    def run(name):
        monkeypatch.setenv("PYTHONPATH", str(EXAMPLES), prepend=os.pathsep)
        example = ros.run(module=name)
        assert example.wait(300) == 0, example.output
        return float(re.search(r"(\S+) rad from", example.output)[1])

    return run


def test_the_own_law_moves_the_arm_as_a_node_just_as_it_does_with_no_ros(miss_of):
    own_law = runpy.run_path(str(EXAMPLES / "own_law.py"))
    arm = rd.Arm.simulate("two_link", rd.Imperfections(payload=2.0), mode=own_law["spring"])
    expected = abs(own_law["TARGET"] - own_law["reach"](arm)[1][-1]).max()
    assert miss_of("own_law_node") == pytest.approx(expected, rel=1e-3)


def test_the_clients_goal_succeeds_with_the_arm_at_the_target(miss_of):
    assert miss_of("send_goal") < 1e-3


def test_the_sandbox_leaves_the_users_domain_and_every_way_off_this_machine(monkeypatch):
    confine = runpy.run_path(str(EXAMPLES / "ros_sandbox.py"))["confine"]
    from robot_dynamics.nodes.bringup.private_domain import _WAYS_OUT

    usual = {"ROS_DOMAIN_ID": "220", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    for _ in range(100):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", environment := usual | dict.fromkeys(_WAYS_OUT, "0"))
            confine()
        assert environment.pop("ROS_DOMAIN_ID") != "220"
        assert environment == {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
