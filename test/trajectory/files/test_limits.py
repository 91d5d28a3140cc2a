"""Each stated limit admits what is just inside it, and refuses what is just past."""

import pytest
import robots

import robot_dynamics as rd
from robot_dynamics.trajectory.files import limits
from robot_dynamics.trajectory.files.yaml_text import load_yaml

ARM = robots.load("pendulum")


@pytest.fixture
def file(tmp_path):
    def write(text, name="log.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_a_table_may_have_ten_thousand_columns(file):
    def wide(count):
        titles = ",".join(["time", "joint1", *(f"sensor {k} [V]" for k in range(count - 2))])
        return file(titles + "".join(f"\n{t},0.5" + ",0" * (count - 2) for t in range(3)))

    assert rd.read_trajectory(wide(10_000), ARM).position[0, 0] == 0.5
    with pytest.raises(rd.RobotDynamicsError, match="over 10,000 columns"):
        rd.read_trajectory(wide(10_001), ARM)


def test_a_table_may_have_ten_million_rows(file):
    limits.check_table_file(file("t,q\n" + "0\n" * 10**7))
    with pytest.raises(rd.RobotDynamicsError, match="over 10,000,000 rows"):
        rd.read_trajectory(file("t,q\n" + "0\n" * (10**7 + 1)), ARM)


def test_short_rows_below_a_wide_header_and_a_huge_file_are_refused(file):
    with pytest.raises(rd.RobotDynamicsError, match="cells"):
        rd.read_trajectory(path := file("time,joint1" + ",x" * 9000 + "\n" * 9000), ARM)
    with pytest.raises(rd.RobotDynamicsError, match="cells"):
        rd.read_trajectory(file("time joint1" + " x" * 9000 + "\ty" + "\n0 0" * 9000), ARM)
    with path.open("wb") as huge:
        huge.truncate(2 * 10**9 + 1)
    with pytest.raises(rd.RobotDynamicsError, match="over 2,000,000,000 bytes"):
        rd.read_trajectory(path, ARM)


def test_a_motion_may_last_a_week(file):
    assert rd.read_trajectory(file("t,joint1\n0,0\n9,0\n604800,0\n"), ARM).duration == 604800
    with pytest.raises(rd.RobotDynamicsError, match="7 days.*--time-unit"):
        rd.read_trajectory(file("t,joint1\n0,0\n9,0\n604801,0\n"), ARM)


def test_yaml_may_nest_fifty_levels(file):
    assert load_yaml(file("[" * 50 + "]" * 50))
    chain = "a0: &a0 []\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}]\n" for k in range(49))
    for text in ("[" * 51 + "]" * 51, "[\n" * 10**6, chain):
        with pytest.raises(rd.RobotDynamicsError, match="line .*nests over 50 levels"):
            load_yaml(file(text))


def test_aliases_may_stand_for_five_million_characters(file):
    def repeated(count):
        return file(f"a: &a {'x' * 9999}\nb: [{'*a, ' * count}]")

    assert len(load_yaml(repeated(500))[0]["b"]) == 500
    doubling = "a0: &a0 [1]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(40))
    for path in (repeated(501), file(doubling, "b.yaml")):
        with pytest.raises(rd.RobotDynamicsError, match="aliases stand for over 5,000,000"):
            load_yaml(path)
    with pytest.raises(rd.RobotDynamicsError, match="no finished anchor"):
        load_yaml(file("&a [*a]"))
