"""What drivers do to a log is undone, or named, and a sound log is left as it is."""

from contextlib import nullcontext

import numpy as np
import pytest
import robots
from motions import table_text, waves
from scipy.signal import lfilter

import robot_dynamics as rd

ARM = robots.load("two_link")
TIME = np.arange(1500) / 500
Q, V, A = waves(TIME, 2)
NAMES = ["time", "joint1", "joint2"]
RATES = ["joint1.velocity", "joint2.velocity"]
TICKS = np.arange(len(TIME))
pytestmark = pytest.mark.filterwarnings("error::robot_dynamics.errors.RobotDynamicsWarning")


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.fixture
def read(tmp_path):
    def read(time=TIME, q=Q, v=None, text=None, model=ARM, **options):
        columns = [time, *q.T, *(() if v is None else v.T)]
        text = text or table_text([*NAMES, *RATES][: len(columns)], columns, form="{:.7f}")
        (tmp_path / "log.csv").write_text(text)
        return rd.read_trajectory(tmp_path / "log.csv", model, **options)

    return read


def assert_peaks_are_true(motion):
    _, v, a = waves(motion.time, 2)  # A peak may lie in rows that were left out.
    assert np.abs(motion.velocity).max(axis=0) == pytest.approx(np.abs(v).max(axis=0), rel=0.02)
    assert np.abs(motion.acceleration).max(axis=0) == pytest.approx(np.abs(a).max(axis=0), rel=0.05)


RECEIPTS = {
    "bursts": (TICKS // 4 * 4 + 3) / 500 + TICKS % 4 * 5e-5,
    "bursts with one stamp": (TICKS // 7 * 7 + 6) / 500,
    "jitter": TIME + rng().uniform(0, 0.0015, len(TIME)),
    "now and then late": np.maximum.accumulate(
        TIME + (rng().random(len(TIME)) < 0.01) * rng().uniform(0, 0.05, len(TIME))
    )
    + TICKS * 1e-6,
    "a stall": np.where((TIME > 1) & (TIME < 1.3), 1.3 + (TIME - 1.3) / 1000, TIME),
}


@pytest.mark.parametrize("lost", [0, 0.02])
@pytest.mark.parametrize("kind", RECEIPTS)
def test_stamps_taken_on_receipt_give_way_to_the_drivers_clock(read, kind, lost):
    kept = rng(1).random(len(TIME)) >= lost
    motion = read(RECEIPTS[kind][kept], Q[kept])
    assert_peaks_are_true(motion)
    assert "taken on receipt" in motion.notes[0]


@pytest.mark.parametrize("burst", [2, 4, 5, 16])
@pytest.mark.parametrize("apart", [2e-6, 1e-4])
def test_bursts_are_undone_though_the_encoders_are_coarse(read, burst, apart):
    stamps = (TICKS // burst + 1) * burst / 500 + TICKS % burst * apart
    assert_peaks_are_true(read(stamps, Q.round(4)))


def test_samples_that_really_came_in_bursts_keep_their_stamps(read):
    time = (TICKS // 4 / 125 + TICKS % 4 * 1e-4).round(7)
    assert read(time, waves(time, 2)[0]).time == pytest.approx(time, abs=1e-12)


def test_true_uneven_stamps_are_kept(read):
    time = (TIME + rng().uniform(0, 0.0015, len(TIME))).round(7)
    assert read(time, waves(time, 2)[0]).time == pytest.approx(time, abs=1e-12)


STALE = {
    "for 4 ms": (TICKS % 150 > 40) & (TICKS % 150 < 43),
    "6% of rows": rng().random(len(TIME)) < 0.06,
    "three in four": TICKS % 4 > 0,
    "for 0.2 s": (TICKS > 300) & (TICKS < 400),
    "at the end": TICKS > 1495,
}


@pytest.mark.parametrize("joints", [[0, 1], [1]])
@pytest.mark.parametrize("kind", STALE)
def test_stale_repeats_do_not_count(read, kind, joints):
    q = Q.copy()
    q[:, joints] = Q[np.maximum.accumulate(TICKS * ~STALE[kind])][:, joints]
    leaves_a_gap = kind == "for 0.2 s" and len(joints) == 2
    with pytest.warns(match="gap of 0.2 s") if leaves_a_gap else nullcontext():
        motion = read(q=q)
    assert_peaks_are_true(motion)
    assert "stale" in motion.notes[0]


@pytest.mark.parametrize("kind", ["jitter", "bursts"])
@pytest.mark.parametrize("joints", [[0, 1], [1]])
def test_stale_repeats_and_stamps_taken_on_receipt_are_undone_together(read, kind, joints):
    q = Q.copy()
    q[:, joints] = Q[np.maximum.accumulate(TICKS * ~STALE["6% of rows"])][:, joints]
    assert_peaks_are_true(read(RECEIPTS[kind], q))


def test_jitter_is_undone_though_many_messages_are_lost(read):
    kept = rng(1).random(len(TIME)) > 0.15
    assert_peaks_are_true(read((TIME + rng().uniform(0, 0.0008, len(TIME)))[kept], Q[kept]))


def test_spikes_that_no_repair_takes_out_are_named(read):
    with pytest.warns(rd.RobotDynamicsWarning, match="'joint1' has spikes at rows (69|70)"):
        read(q=Q + 0.002 * (TICKS >= 700)[:, None])


def test_a_rest_and_the_repeated_counts_of_a_slow_encoder_are_kept(read):
    s = np.clip(np.abs(TIME - 1.5) - 0.3, 0, 1)
    q = np.round(np.column_stack([10 * s**3 - 15 * s**4 + 6 * s**5, 0.02 * TIME]) * 650) / 650
    motion = read(q=q)
    assert motion.position == pytest.approx(q, abs=1e-7) and len(motion.notes) == 1


@pytest.mark.parametrize(
    ("rows", "joints", "named"),
    [
        ([0], [0, 1], "row 2:"),
        ([0], [1], "row 2:"),
        (range(40), [0, 1], "rows 2, 3, 4 and 37 more"),
        ([700, 1499], [0, 1], "rows 702, 1501"),
        (range(1, 1500, 2), [0, 1], "rows 3, 5, 7"),
    ],
)
def test_false_zeros_are_left_out_and_named(read, rows, joints, named):
    q = Q + 1.5
    q[np.ix_(rows, joints)] = 0
    with pytest.warns(rd.RobotDynamicsWarning, match=f"Left out {named}.*zero"):
        assert_peaks_are_true(read(q=q))


def test_a_start_at_zero_is_kept(read):
    assert len(read(q=Q - Q[0]).time) == len(TIME)


def test_strays_are_left_out_and_two_motions_in_turn_are_refused(read):
    with pytest.warns(rd.RobotDynamicsWarning, match="rows 27, 77, 127 and 27 more.*publisher"):
        assert_peaks_are_true(read(q=np.where(TICKS[:, None] % 50 == 25, 2.0, Q)))
    for other in (TICKS % 2 == 0, rng().random(len(TIME)) < 0.5):
        with pytest.raises(rd.RobotDynamicsError, match="two publishers"):
            read(q=Q + 0.2 * other[:, None])


def test_a_jump_is_named_and_still_counts(read):
    with pytest.warns(rd.RobotDynamicsWarning, match="'joint1' jumps at row 702"):
        assert rd.torque_budget(ARM, read(q=Q + 0.3 * (TICKS >= 700)[:, None])).violations


@pytest.mark.parametrize(("centre", "cut"), [(np.pi, np.pi), (0, 0)])
def test_a_wrapped_revolute_joint_is_unwrapped_into_its_limits(read, centre, cut):
    model = robots.load(ARM.source.replace('upper="3.141592653589793"', 'upper="5"'))
    q = Q - Q.mean(axis=0) + centre
    with pytest.warns(rd.RobotDynamicsWarning, match="unwrapped at row"):
        motion = read(q=(q + cut) % (2 * np.pi) - cut, model=model)
    assert motion.position == pytest.approx(q, abs=1e-6)


@pytest.mark.parametrize(
    "taps", [([0.02], [1, -0.98]), (np.ones(100) / 100, 1), (np.eye(40)[-1], 1)]
)
def test_filtered_velocities_give_way_to_the_positions(read, taps):
    with pytest.warns(rd.RobotDynamicsWarning, match="velocity' lags or is filtered, by about 0"):
        motion = read(v=lfilter(*taps, V - V[0], axis=0) + V[0])
    assert motion.velocity == pytest.approx(V, abs=1e-3)
    assert not motion.contradictions


@pytest.mark.parametrize("taps", [([0.2], [1, -0.8]), (np.ones(5) / 5, 1), ([0, 1], 1)])
def test_a_velocity_that_starts_from_zero_on_a_moving_arm_is_no_acceleration(read, taps):
    with pytest.warns(rd.RobotDynamicsWarning, match="velocity' starts too slow at row 2"):
        assert_peaks_are_true(read(v=lfilter(*taps, V, axis=0)))


@pytest.mark.parametrize(
    "v",
    [0 * V, 0 * V + 0.5, V[:, ::-1], np.abs(V), V + 0.3, V * (np.abs(TIME - 1.5) > 0.5)[:, None]],
    ids=["zero", "constant", "swapped", "unsigned", "biased", "lost for a second"],
)
def test_velocities_that_contradict_the_positions_are_no_pass(read, v):
    with pytest.warns(rd.RobotDynamicsWarning, match="velocity'.*--estimate"):
        motion = read(v=v)
    assert_peaks_are_true(motion)
    assert "velocity" in rd.torque_budget(ARM, motion).violations[-1]
    assert not rd.torque_budget(ARM, read(v=v, estimate=True)).violations


@pytest.mark.parametrize("titles", [RATES, ["x", "y"]])
def test_accelerations_that_contradict_the_motion_are_no_pass(read, titles):
    header = [*NAMES, *titles, "joint1.acceleration"]
    with pytest.warns(rd.RobotDynamicsWarning, match="acceleration' is all zero"):
        motion = read(text=table_text(header, [TIME, *Q.T, *V.T, 0 * TIME]))
    assert motion.contradictions and motion.acceleration == pytest.approx(A, abs=1e-3)


def test_noisy_coarse_and_slightly_late_velocities_are_kept(read):
    v = (waves(TIME - 0.004, 2)[1] + rng().normal(0, 0.03, V.shape)) * [1, 0] + [0, 0.004]
    q = np.round(Q * 650) / 650 * [1, 0]
    assert read(q=q, v=v).velocity == pytest.approx(v, abs=1e-6)


NUMBERED = ["clock", "qd_1", "qd_0", "q_1", "q_0", "i_0 [A]", "i_1 [A]"]
CELLS = [TIME, *V.T[::-1], *Q.T[::-1], *A.T]
BY_TITLE = {"time": "clock", "position": "q_*", "velocity": "qd_0,qd_1", "effort": "i_*"}
BY_NUMBER = {"time": 1, "position": [5, 4], "joint1.velocity": "3", "effort": "6-7"}


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (table_text(NUMBERED, CELLS), BY_TITLE),
        ("Run 5, 2024\n" + table_text(NUMBERED, CELLS, separator=";").replace(".", ","), BY_TITLE),
        (table_text(NUMBERED, CELLS), BY_NUMBER),
        (table_text(NUMBERED, CELLS).partition("\n")[2], BY_NUMBER),
        (table_text(NUMBERED, CELLS, separator=" ").partition("\n")[2], BY_NUMBER),
        (table_text(list("0123456"), CELLS), {**BY_NUMBER, "time": "500 Hz"}),
        (table_text([*NAMES, "a", "b"], [TIME, *Q.T, *A.T]), {"effort": "a,b"}),
    ],
    ids=range(7),
)
def test_a_column_map_and_an_effort_scale_read_any_table(read, text, columns):
    motion = read(text=text, columns=columns, effort_scale=[11, -2])
    assert motion.time == pytest.approx(TIME) and motion.position == pytest.approx(Q)
    assert motion.velocity == pytest.approx(V, abs=1e-6)
    assert motion.effort == pytest.approx(A * [11, -2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no header.*--column"),
        ({"columns": {"time": 1}}, "no positions.*--column"),
        ({"columns": {**BY_TITLE, "position": "p_*"}}, "no column 'p_\\*'"),
        ({"columns": {**BY_TITLE, "position": "4"}}, "gives 1 columns, but must give 2"),
        ({"columns": {**BY_TITLE, "position": "7-8"}}, "columns 1 to 7"),
        ({"columns": {**BY_TITLE, "position": "1-2"}}, "column 1 two meanings"),
        ({"columns": {"positon": "4-5"}}, "Did you mean 'position'"),
        ({"columns": BY_TITLE, "effort_scale": [1, 2, 3]}, "one for each of joint1, joint2"),
        ({"columns": BY_TITLE, "effort_scale": 0}, "none 0"),
    ],
)
def test_a_wrong_map_is_named(read, options, message):
    with pytest.raises(rd.RobotDynamicsError, match=message):
        read(text=table_text(NUMBERED, CELLS), **options)


@pytest.mark.parametrize("fields", [1, 2, 3])
def test_what_ros2_topic_echo_prints_as_csv_is_read(read, fields):
    lines = [
        f"{1_700_000_000 + k // 500},{k % 500 * 2_000_000},,joint2,joint1,"
        + ",".join(map(str, np.ravel([x[k, ::-1] for x in (Q, V, A)[:fields]])))
        + "," * (3 - fields)
        for k in TICKS
    ]
    motion = read(text="\n".join(["WARNING: topic does not appear to be published yet", *lines]))
    assert motion.time == pytest.approx(TIME) and motion.position == pytest.approx(Q)
    assert (motion.effort is None) if fields < 3 else motion.effort == pytest.approx(A)
    saved = "Run 5;;;;;\n" + "\n".join(lines).replace(",", ";").replace(".", ",")
    assert read(text=saved).position == pytest.approx(Q)
    with pytest.raises(rd.RobotDynamicsError, match="row 4: this is no whole JointState"):
        read(text="\n".join([*lines[:3], lines[3][:25]]))


def test_one_option_holds_every_joint_that_the_log_lacks(read):
    model = robots.load(robots.chain(5))
    motion = read(model=model, hold={"joint4": 0.3}, hold_missing=True)
    assert motion.position[:, 2:] == pytest.approx(np.tile([0, 0.3, 0], (len(TIME), 1)))
    assert "joint3 at 0, joint5 at 0" in motion.notes[0]
