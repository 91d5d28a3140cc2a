"""What the launch files tell Fast DDS, so that a `ros2` command cannot hold up a node."""

from pathlib import Path

import pytest

from robot_dynamics.errors import RobotDynamicsWarning
from robot_dynamics.nodes.bringup.transport import without_shared_memory

PROFILE = Path(__file__).parents[2] / "config" / "loopback_udp.xml"
FAST_DDS = "rmw_fastrtps_cpp"
LOCAL = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}


def test_discovery_on_the_subnet_stays_as_it_is_and_loses_only_shared_memory():
    assert without_shared_memory({}, FAST_DDS, PROFILE) == {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    own = {"FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA"}
    assert without_shared_memory(own, FAST_DDS, PROFILE) == own


def test_another_middleware_and_no_discovery_are_left_alone():
    assert without_shared_memory(LOCAL, "rmw_cyclonedds_cpp", PROFILE) == {}
    assert without_shared_memory({"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}, FAST_DDS, PROFILE) == {}


def test_humble_gets_the_profile_under_its_own_names():
    humble = {"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "1"}
    added = without_shared_memory(humble, FAST_DDS, PROFILE)
    assert added["FASTRTPS_DEFAULT_PROFILES_FILE"] == str(PROFILE)
    assert added["ROS_LOCALHOST_ONLY"] == "0"


@pytest.mark.parametrize(
    ("own", "profile", "why"),
    [
        ({"FASTDDS_DEFAULT_PROFILES_FILE": "mine.xml"}, PROFILE, "PROFILES_FILE is set"),
        ({"ROS_STATIC_PEERS": "127.0.0.1"}, PROFILE, "ROS_STATIC_PEERS is set"),
        ({}, PROFILE.with_name("gone.xml"), "gone.xml' is missing"),
    ],
)
def test_localhost_is_not_lifted_unless_our_profile_replaces_it(own, profile, why):
    with pytest.warns(RobotDynamicsWarning, match=why):
        assert without_shared_memory(LOCAL | own, FAST_DDS, profile) == {}


def test_a_node_under_the_profile_is_heard_on_loopback_alone_with_no_shared_memory(ros):
    psutil = pytest.importorskip("psutil")
    from sensor_msgs.msg import JointState

    shares, pendulum = [], {"robot": "pendulum", "time_step": 0.02}
    for namespace in ("usual", "confined"):
        states = ros.listen(JointState, f"{namespace}/joint_states")
        node = ros.start("simulator", pendulum, namespace, plain=namespace == "usual")
        ros.until(states.__len__, "a joint state")
        process = psutil.Process(node.pid)
        shares.append(
            any("_port" in m.path and "/dev/shm" in m.path for m in process.memory_maps())
        )
    assert shares == [True, False]
    assert {link.laddr.ip for link in process.net_connections("inet")} == {"127.0.0.1"}
