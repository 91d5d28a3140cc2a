import numpy as np
import pytest
import robots
import yaml
from motions import waves

import robot_dynamics as rd
from robot_dynamics.trajectory.files.read import read_trajectory

ARM = robots.load(robots.chain(2))
TIME = np.arange(200) / 200
Q, V, A = waves(TIME, 2)
START = 1_700_000_000_900_000_001
STATE = "sensor_msgs/msg/JointState"
NONE = np.empty(0)


def write_bag(folder, kind, states, compression=None):
    """Write (topic, stamp, names, position, velocity, effort) tuples, each received a bit late."""
    pytest.importorskip("rosbags")
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.ROS2_HUMBLE)
    if kind == "ros1":
        path, serialize, extra = folder / "run.bag", store.serialize_ros1, (0,)
        writer = rosbag1.Writer(path)
    else:
        path, serialize, extra = folder / "run", store.serialize_cdr, ()
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[kind])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for k, (topic, stamp, *fields) in enumerate(states):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, STATE, typestore=store)
            time = store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
            header = store.types["std_msgs/msg/Header"](*extra, time, "")
            data = serialize(store.types[STATE](header, *fields), STATE)
            received = stamp + k % 3 * 100_000 if stamp else START + k * 5_000_000
            writer.write(connections[topic], received, data)
    return path


def states(topic="/joint_states", stamped=True):
    for k in range(len(TIME)):
        order = [0, 1] if k % 2 else [1, 0]
        names = [ARM.joint_names[j] for j in order]
        yield topic, (START + k * 5_000_000) * stamped, names, Q[k, order], NONE, V[k, order]


@pytest.mark.parametrize("kind", ["ros1", "SQLITE3", "MCAP"])
def test_a_bag_gives_its_motion_by_header_stamp_and_joint_name(tmp_path, kind):
    trajectory = read_trajectory(write_bag(tmp_path, kind, states()), ARM)
    assert np.array_equal(trajectory.time, TIME)
    assert np.array_equal(trajectory.position, Q)
    assert np.array_equal(trajectory.effort, V)
    assert trajectory.acceleration == pytest.approx(A, abs=1e-4)


def test_any_file_of_a_bag_stands_for_it_and_unstamped_messages_use_its_clock(tmp_path):
    for path in write_bag(tmp_path, "SQLITE3", states(stamped=False)).iterdir():
        assert np.array_equal(read_trajectory(path, ARM).time, TIME)


def test_joints_from_two_publishers_are_merged(tmp_path):
    fast = [("/j", START + k * 5_000_000, ["joint1"], Q[k, :1], NONE, NONE) for k in range(200)]
    slow = [
        ("/j", START + (k * 100 - 1) * 10**6, ["joint2"], np.array([k / 10]), NONE, NONE)
        for k in range(12)
    ]
    trajectory = read_trajectory(write_bag(tmp_path, "MCAP", fast + slow), ARM)
    assert trajectory.time - trajectory.time[0] == pytest.approx(TIME)
    assert trajectory.position == pytest.approx(np.column_stack([Q[:, 0], TIME + 0.001]))


@pytest.mark.parametrize("every", [1, 20])
@pytest.mark.parametrize("rival", ["zeros", "commands", "the same, later"])
def test_two_publishers_of_the_same_joints_are_not_interleaved(tmp_path, rival, every):
    q = {"zeros": 0 * Q, "commands": Q + 0.003, "the same, later": Q}[rival]
    stamps = [START + k * 5_000_000 for k in range(200)]
    driver = [("/j", t, ARM.joint_names, Q[k], V[k], NONE) for k, t in enumerate(stamps)]
    other = [("/j", t + 10**6, ARM.joint_names, q[k], NONE, NONE) for k, t in enumerate(stamps)]
    path = write_bag(tmp_path, "MCAP", driver + other[:-1:every])
    with pytest.warns(rd.RobotDynamicsWarning, match="Two publishers send joint1, joint2"):
        assert np.array_equal(read_trajectory(path, ARM).position, Q)


def test_a_piece_of_a_split_bag_stands_for_the_whole_or_says_that_it_is_one(tmp_path):
    halves = []
    for k, messages in enumerate(np.array_split(np.arange(200), 2)):
        (tmp_path / str(k)).mkdir()
        halves.append(write_bag(tmp_path / str(k), "MCAP", [list(states())[m] for m in messages]))
    piece = next(halves[1].glob("*.mcap")).rename(halves[0] / "run_1.mcap")
    first = next(halves[0].glob("run.mcap")).rename(halves[0] / "run_0.mcap")
    metadata = yaml.safe_load((halves[0] / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = [first.name, piece.name]
    (halves[0] / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    whole = read_trajectory(piece, ARM)
    assert np.array_equal(whole.position, Q) and "one of 2 pieces" in whole.notes[-2]
    (halves[0] / "metadata.yaml").unlink()
    for path in (first, piece):
        with pytest.warns(rd.RobotDynamicsWarning, match="one piece of a split bag"):
            assert len(read_trajectory(path, ARM).time) == 100


@pytest.mark.parametrize("mode", ["FILE", "MESSAGE"])
def test_any_file_of_a_compressed_bag_stands_for_it(tmp_path, mode):
    for path in write_bag(tmp_path, "SQLITE3", states(), mode).iterdir():
        assert np.array_equal(read_trajectory(path, ARM).position, Q)


def test_two_arms_in_a_bag_need_a_topic(tmp_path):
    path = write_bag(tmp_path, "MCAP", [*states("/a/joint_states"), *states("/b/joint_states")])
    with pytest.raises(rd.RobotDynamicsError, match="--topic: /a/joint_states, /b/joint_states"):
        read_trajectory(path, ARM)
    assert np.array_equal(read_trajectory(path, ARM, topic="b/joint_states").position, Q)


@pytest.mark.parametrize("kind", ["ros1", "MCAP"])
def test_a_bag_that_was_cut_off_says_so(tmp_path, kind):
    path = write_bag(tmp_path, kind, states())
    file = path if kind == "ros1" else next(path.glob("*.mcap"))
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(rd.RobotDynamicsError, match="cannot be read as a bag.*reindex"):
        read_trajectory(path, ARM)


def test_a_nan_in_a_message_is_not_papered_over(tmp_path):
    messages = list(states())
    messages[7][3][1] = np.nan
    with pytest.raises(rd.RobotDynamicsError, match="message 8, the position of joint 'joint2'"):
        read_trajectory(write_bag(tmp_path, "MCAP", messages), ARM)


GOAL = """\
trajectory:
  joint_names: [joint2, joint1]
  points:
  - {positions: [0, 1], velocities: [], time_from_start: {sec: 0, nanosec: 0}}
  - {positions: [1e-1, 1], time_from_start: {secs: 0, nsecs: 500000000}}
  - {positions: [0.4, 1], time_from_start: 1.0}
---
"""


def test_a_goal_as_echoed_or_typed_gives_its_motion(tmp_path):
    (tmp_path / "goal.YAML").write_text(GOAL, encoding="utf-16")
    trajectory = read_trajectory(tmp_path / "goal.YAML", ARM)
    assert trajectory.acceleration == pytest.approx(np.tile([0, 0.8], (3, 1)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.4, 1]", "[0.4]", "point 3: it names 2 joints, but has 1 values"),
        ("[0.4, 1]", "[0.4, x]", "point 3: in 'positions', 'x' is not"),
        ("[0.4, 1]", "[0.4, '...']", "--full-length"),
        ("[0.4, 1]", "[0.4, 1", "line 6"),
        ("velocities", "velocites", "Did you mean 'velocities'"),
        ("velocities", "positions", "given twice"),
        (", time_from_start: 1.0", "", "point 3: it needs both"),
        ("points", "dots", "has none"),
        ("joint2", "joint1", "named twice"),
    ],
)
def test_a_fault_in_yaml_is_named_with_its_point(tmp_path, old, new, message):
    (tmp_path / "goal.yaml").write_text(GOAL.replace(old, new))
    with pytest.raises(rd.RobotDynamicsError, match=message):
        read_trajectory(tmp_path / "goal.yaml", ARM)
