"""What is broken or ambiguous in a table is named, and what is given is used."""

import numpy as np
import pytest
import robots
from motions import table_text, wave_trajectory, waves

import robot_dynamics as rd
from robot_dynamics.trajectory.files.read import read_trajectory
from robot_dynamics.trajectory.files.write import write_csv, write_trajectory

ARM = robots.load(robots.chain(2))
HEAD = "time,joint1,joint2\n0,0.1,0.2\n"
TIME = np.arange(200) / 100
Q, V, A = waves(TIME, 2)


@pytest.fixture
def read(tmp_path):
    def read(text, model=ARM, **options):
        (tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return read_trajectory(tmp_path / "log.csv", model, **options)

    return read


def with_rates(position_unit, q, rate_title, rate):
    header = ["time", "joint1" + position_unit, "joint2", rate_title]
    return table_text(header, [TIME, q, Q[:, 1], rate])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header. It is empty"),
        ("0,1,2\n1,2,3\n", "no header.*time,joint1,joint2"),
        ("time,joint1,joint2\n", "no rows of data"),
        ("joint1,joint2\n1,2\n", "no column is named 'time'"),
        ("time,joint1,jiont2\n0,1,2\n", "joint2. Is 'jiont2' meant to be 'joint2'.*--hold"),
        ("time,joint1,Joint1\n0,1,2\n", r"columns 2 \('joint1'\) and 3 .* both the position"),
        ("time,joint1,joint2 [mm]\n0,1,2\n", r"'joint2 \[mm\]' is in 'mm'.*rad, deg"),
        ("time [kg],joint1,joint2\n0,1,2\n", "'kg' is not one of s, ms"),
        (HEAD + "\n0.1,oops,0.2\n", "row 4, column 'joint1': 'oops' is not a finite number"),
        (HEAD + "0.1,0.1,\n", "row 3, column 'joint2': the value is missing"),
        (HEAD + "0.1,nan,0.2\n", "row 3, column 'joint1': the value is missing"),
        (HEAD + "0.1,inf,0.2\n", "row 3, column 'joint1': the value is infinite"),
        (HEAD + "0.1,,\n", "row 3, column 'joint1': the value is missing"),
        (HEAD + ",0.1,0.2\n", "row 3, column 'time': the time is missing"),
        (HEAD + "#VALUE!,0.1,0.2\n", "row 3, column 'time': '#VALUE!'"),
        (HEAD + "0.1,0.1", "row 3: it has 2 cells, but the header in row 1 has 3"),
        (HEAD + "0,1,0,1,0,2\n", "row 3: it has 6 cells.*decimal commas"),
        (HEAD + "0.1,0,1,0.2\n", "row 3: it has 4 cells"),
        ("time,joint1,joint2\n0,0,0,1,0,2\n", "row 2: it has 6 cells"),
        ("time,joint1,joint2,heat\n0,0.1,0.2,40\n0.1,0.2,40\n", "row 3: it has 3 cells"),
        (HEAD + '0.1,"0.1,0.2\n', "quote opens a cell"),
        (HEAD + "0.1,0.1,0.\0\0\0", "row 3: this is not text"),
        (HEAD + "0.2,0.1,0.2\n0.1,0.1,0.2\n", "row 4, the time: it goes back by 0.1 s from row 3"),
        (HEAD + "0,0.3,0.2\n", "row 3, the time: it is that of row 2"),
        (HEAD + "0.1,0.1,0.2\n", "fewer than 3 samples"),
        (HEAD + "0.1,45,0.2\n", "row 3, column 'joint1': 45 .* like degrees.*--angle-unit"),
        ("time;joint1;joint2\n0;0,5;0,5\n0,1;1.250;0,5\n", "row 3, .*'1.250' may have a decimal"),
        ("time,joint1,joint2\n12:00:00.0,1,1\nnoon,1,1\n", "row 3, column 'time': 'noon' is not"),
        ("time,joint1,joint2\n1700000000.1,1,1\nx,1,1\n", "row 3, column 'time': 'x' is not"),
        (table_text(["time", *ARM.joint_names], [TIME * 1000, *Q.T]), "by 10 a row.*--time-unit"),
        (with_rates("", Q[:, 0], "joint1.velocity", np.degrees(V[:, 0])), "is 57.3 times the"),
        (with_rates("", Q[:, 0], "joint1.velocity", -V[:, 0]), "is -1 times the rate"),
        ('time [ms],joint1,joint2\n"1,000",0.5,0.5\n', "row 2, .*'1,000' may have a decimal"),
        ("time,joint1,joint2\n45356.551562,0,0\n45356.551563,0,0\n", "spreadsheet's dates"),
        ("PK\x03\x04", "workbook"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(rd.RobotDynamicsError, match=f"log.csv.*{message}"):
        read(text)


@pytest.mark.parametrize("lost", [4, 6, 7])
def test_a_last_number_that_was_cut_short_is_pointed_out(read, lost, recwarn):
    text = table_text(
        ["time", *ARM.joint_names], [TIME / 10, *waves(TIME / 10, 2)[0].T], form="{:.6f}"
    )
    read(text[:-1])
    assert not recwarn
    with pytest.warns(rd.RobotDynamicsWarning, match="row 201, where column 'joint2' .* cut short"):
        read(text[:-lost])


def test_options_give_the_units_that_a_header_leaves_out(read):
    text = table_text(
        ["time", "joint1", "joint2 [rad]"], [TIME * 1e3, np.degrees(Q[:, 0]), Q[:, 1]]
    )
    trajectory = read(text, angle_unit="deg", time_unit="ms")
    assert trajectory.position == pytest.approx(Q)
    assert trajectory.duration == pytest.approx(1.99)


def test_millimetres_with_no_unit_are_noticed_and_with_one_converted(read):
    rows = "\n0,0,500\n0.1,0,600\n0.2,0,700\n"
    with pytest.raises(rd.RobotDynamicsError, match="millimetres"):
        read("time,joint1,joint2" + rows, robots.load("polar"))
    trajectory = read("time,joint1,joint2 (mm)" + rows, robots.load("polar"))
    assert trajectory.velocity[:, 1] == pytest.approx(1.0)


@pytest.mark.parametrize(
    ("title", "size"),
    [
        ("joint1.velocity", 180 / np.pi),
        ("joint1.velocity", 1),
        ("joint1 speed [rpm]", 30 / np.pi),
        ("joint1 (°/s)", 180 / np.pi),
    ],
)
def test_a_velocity_beside_degrees_is_read_in_its_true_unit(read, title, size):
    trajectory = read(with_rates(" (deg)", np.degrees(Q[:, 0]), title, V[:, 0] * size))
    assert trajectory.velocity[:, 0] == pytest.approx(V[:, 0], abs=1e-12)
    assert trajectory.acceleration == pytest.approx(A, abs=1e-3)


def test_velocities_left_at_zero_are_pointed_out_and_can_be_estimated(read):
    text = with_rates("", Q[:, 0], "joint1.velocity", 0 * TIME)
    with pytest.warns(rd.RobotDynamicsWarning, match="all zero.*--estimate"):
        read(text)
    assert read(text, estimate=True).velocity == pytest.approx(V, abs=1e-5)


def test_efforts_in_amperes_are_not_taken_for_torques(read):
    with pytest.warns(rd.RobotDynamicsWarning, match="Left out"):
        assert read(with_rates("", Q[:, 0], "joint1.effort [A]", TIME)).effort is None


def test_a_wrapping_continuous_joint_turns_steadily(read):
    text = table_text(["t", "joint1"], [TIME, (5 * TIME + np.pi) % (2 * np.pi) - np.pi])
    assert read(text, robots.load("pendulum")).velocity == pytest.approx(5.0)


def test_a_repeated_row_is_left_out_with_a_warning(read):
    with pytest.warns(rd.RobotDynamicsWarning, match="first in row 4"):
        trajectory = read(HEAD + "0.1,0.2,0.2\n0.1,0.2,0.2\n0.2,0.3,0.2\n")
    assert trajectory.velocity == pytest.approx(np.tile([1, 0], (3, 1)))


def test_a_missing_joint_can_be_held_or_left_out(read):
    text = table_text(["time", "joint2"], [TIME + 5, Q[:, 1]])
    held = read(text, hold={"joint1": 0.7})
    assert (held.position[:, 0] == 0.7).all() and not held.velocity[:, 0].any()
    assert held.time[0] == 5
    assert read(text, partial=True).joint_names == ("joint2",)


def test_a_gripper_that_was_not_logged_is_held_with_a_warning(read):
    panda = robots.load("example:panda")
    text = table_text(["time", *panda.joint_names[:7]], [TIME, *waves(TIME, 7)[0].T])
    with pytest.warns(rd.RobotDynamicsWarning, match="panda_finger_joint.' is not in the file"):
        assert read(text, panda).position.shape == (200, panda.nv)


@pytest.mark.parametrize("name", ["out.csv", "out.yaml"])
def test_what_is_written_reads_back_whatever_the_joints_are_called(tmp_path, name):
    model = robots.load(robots.chain(2).replace("joint1", "=1+1, é").replace("joint2", "no"))
    write_trajectory(tmp_path / name, wave_trajectory(model, TIME))
    back = read_trajectory(tmp_path / name, model)
    assert back.notes == ()
    assert back.acceleration == pytest.approx(A, abs=1e-14)


def test_a_title_is_never_a_formula_and_an_input_is_never_overwritten(tmp_path):
    path = tmp_path / "out.csv"
    write_csv(path, ["time", "=cmd()"], [[0.1, -2.0]])
    with pytest.raises(rd.RobotDynamicsError, match="is an input"):
        write_csv(path, ["time"], [[0.0]], inputs=[path])
    assert path.read_text() == "time,'=cmd()\n0.1,-2.0\n"
