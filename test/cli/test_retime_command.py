import warnings

import pytest

import robot_dynamics as rd
from robot_dynamics.trajectory.playback import playback

pytest.importorskip("toppra")


@pytest.mark.parametrize("name", ["fast.csv", "fast.yaml"])
def test_waypoints_with_no_time_become_a_motion_that_just_fits(cli, tmp_path, name):
    (tmp_path / "path.csv").write_text("joint1 [deg];joint2 [deg]\n30;-60\n50,5;0\n80;-30\n")
    timed = cli(
        "retime", "two_link", tmp_path / "path.csv", "-o", tmp_path / name, "--rate", 200, "--json"
    )
    assert timed.code == 0
    budget = cli("torques", "two_link", tmp_path / name, "--json")
    assert budget.code == 0
    assert budget.json["duration"] == pytest.approx(timed.json["duration"])
    assert min(joint["effort"]["margin"] for joint in budget.json["joints"]) < 0.001


def test_a_path_that_cannot_be_done_gives_status_1_and_no_file(cli, tmp_path):
    move = ("--from", "0.5,-1", "--line-to", "1,0,0.4", "--payload", 200)
    result = cli("retime", "two_link", *move, "-o", tmp_path / "fast.csv")
    assert result.code == 1 and "against gravity" in result.out
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("robot", "goal", "options"),
    [
        ("two_link", "1,0.5", ("--rate", 5)),
        ("two_link", "1,0.5", ("--rate", 30)),
        ("two_link", "1,0.5", ("--rate", 0.5, "--speed-share", 0.004)),
        ("two_link", "0.00001,0", ("--rate", 100_000)),
        ("pendulum", "10", ("--rate", 100)),
    ],
)
def test_what_is_written_is_read_back_whole_and_can_be_played(cli, tmp_path, robot, goal, options):
    model, move = rd.load_model(robot), ("--from", "0,0"[: 2 * goal.count(",") + 1], "--to", goal)
    for path in (tmp_path / "fast.csv", tmp_path / "fast.yaml"):
        timed = cli("retime", robot, *move, *options, "-o", path, "--json")
        motion = rd.read_trajectory(path, model)
        assert len(motion.time) == timed.json["samples"] and not motion.notes
        assert playback(model, motion, motion.position[0], 0.3, 1.0).q[-1] == pytest.approx(
            [float(x) for x in goal.split(",")]
        )
        assert cli("torques", robot, path).code in (0, "spline" in timed.err)


@pytest.mark.parametrize("rate", [4, 7, 10, 15, 20])
def test_corners_that_lie_between_coarse_samples_are_no_contradiction(tmp_path, rate):
    model, corners = rd.load_model("polar"), [[0, 0.3], [0.3, 0.5], [-0.2, 0.35], [0.1, 0.6]]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*spline through the samples")
        timed = rd.retime(model, corners, rate=rate).trajectory
    rd.write_trajectory(tmp_path / "fast.csv", timed)
    read = rd.read_trajectory(tmp_path / "fast.csv", model)
    assert not read.notes and read.velocity == pytest.approx(timed.velocity)


def test_a_continuous_joint_may_make_many_turns(cli, tmp_path):
    (tmp_path / "path.csv").write_text("joint1 [rev]\n0\n5\n")
    for path in (tmp_path / "fast.csv", tmp_path / "fast.yaml"):
        assert cli("retime", "pendulum", tmp_path / "path.csv", "--rate", 50, "-o", path).code == 0
        assert cli("torques", "pendulum", path).code == 0
