import pytest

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
