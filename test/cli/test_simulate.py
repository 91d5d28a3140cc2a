"""`robot-dynamics simulate`."""

import json

import numpy as np
import pytest
from rigs import G

import robot_dynamics as rd
from robot_dynamics.trajectory.files.read import read_trajectory

SLOW_LOOP = ("--set", "rate=200")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_follows_a_file_and_writes_a_plot_and_a_log_that_reads_back(cli, tmp_path):
    time = np.linspace(0, 1, 101)
    angle = 0.5 * time**3 * (10 - 15 * time + 6 * time**2)
    np.savetxt("move.csv", np.c_[time, angle], delimiter=",", header="time,joint1", comments="")
    result = cli("simulate", "pendulum", "move.csv", "--json")
    assert (result.code, result.json["tracked"]) == (0, True)
    assert result.json["largest_error"] < 1e-4
    assert (tmp_path / "simulate.png").read_bytes().startswith(b"\x89PNG")
    log = read_trajectory("simulate.csv", rd.load_model("pendulum"))
    assert (log.position[-1, 0], log.effort[-1, 0]) == pytest.approx((0.5, G * np.cos(0.5)), 1e-4)


def test_a_load_that_the_motor_cannot_hold_fails_with_its_cause(cli):
    result = cli("simulate", "pendulum", *SLOW_LOOP, "--imperfection", "payload=100")
    assert result.code == 1
    assert "The arm did not track: " in result.out
    assert "joint1" in result.out.splitlines()[-1]


def test_a_move_that_tracks_but_ends_short_fails_as_a_goal_and_under_strict(cli):
    # The load sags by 0.8 G / 20² = 20 mrad, times a cosine.
    sagging = ("simulate", "pendulum", *SLOW_LOOP, "--imperfection", "payload=0.8")
    sagging += ("--set", "bandwidth=20")
    lenient, strict = cli(*sagging, "--json"), cli(*sagging, "--strict")
    assert (lenient.code, lenient.json["tracked"], lenient.json["goal_succeeded"]) == (
        0,
        True,
        False,
    )
    assert strict.code == 1
    assert "aborted, not at the goal 0.4 s after its end: joint 'joint1' is off by" in strict.out
    assert cli(*sagging, "--strict", "--set", "goal_tolerance=0.05").code == 0
    astray = cli(*sagging, "--json", "--set", "path_tolerance=0.005").json
    assert astray["goal_abort"].startswith("off the path: joint 'joint1'")


def test_a_controllers_drives_do_not_alter_the_geared_plant(cli, tmp_path):
    tuned = "{rotor_inertia: 0.3, coulomb_friction: 2.0, viscous_friction: 1.0}"
    (tmp_path / "tuned.yaml").write_text(f"/**: {{ros__parameters: {tuned}}}")
    geared = ("simulate", "pendulum", *SLOW_LOOP, "--preset", "geared", "--pid", "--json")
    plain, told = cli(*geared).json, cli(*geared, "--params-file", "tuned.yaml").json
    assert (plain["imperfections"], plain["pid"]) == (told["imperfections"], told["pid"])
    assert plain["largest_error"] != told["largest_error"]


def test_an_injected_fault_comes_at_its_time(cli):
    assert cli("simulate", "pendulum", *SLOW_LOOP, "--inject", "frozen_position@1").code == 1
    time, position = np.loadtxt("simulate.csv", delimiter=",", skiprows=1, usecols=(0, 1)).T
    assert time[np.flatnonzero(np.diff(position))[-1] + 1] == 1.0


def test_the_plot_marks_the_fault_and_takes_the_controllers_effort_limit(cli, tmp_path):
    words = ("--inject", "stall=0.5@0.3", "--set", "effort_limits=30", "--plot", "run.svg")
    report = cli("simulate", "pendulum", *SLOW_LOOP, *words, "--json").json
    assert report["fault"] and report["joints"][0]["effort_limit"] == 30
    assert "Fault at 0.80 s: " in (tmp_path / "run.svg").read_text(encoding="utf-8")


def test_trials_give_the_spread_and_a_worst_seed_that_repeats(cli, tmp_path):
    first = cli("simulate", "pendulum", *SLOW_LOOP, "--trials", 4, "--jobs", 1, "--json").json
    (journal,) = tmp_path.glob("trials-*.jsonl")
    rows = [json.loads(line) for line in journal.read_text().splitlines()[1:]]
    errors = {row["seed"]: row["largest_error"] for row in rows}
    spread, worst = first["trials"]["largest_error"], max(errors, key=errors.get)
    assert spread["best"] == min(errors.values()) < spread["median"] < spread["worst"]
    assert (first["trials"]["worst_seed"], first["largest_error"]) == (worst, errors[worst])

    tight = ("--tolerance", spread["median"])
    again = cli("simulate", "pendulum", *SLOW_LOOP, "--trials", 4, *tight)
    assert "0 trials to run, and 4 already in" in again.err
    assert "2 of 4 trials tracked" in again.out
    assert f"As goals, {sum(not row['abort'] for row in rows)} of them" in again.out
    assert f"--trials 1 --seed {worst}" in again.out
    assert again.code == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["pendulum", "--set", "bandwith=3"], "Did you mean 'bandwidth'"),
        (["pendulum", "--set", "rate=1,2"], "'rate' takes a number"),
        (["pendulum", "--set", "bandwidth=1,2"], "'bandwidth' has 2 values for 1 joints"),
        (["pendulum", "--imperfection", "delay"], "write delay=VALUE"),
        (["pendulum", "--imperfection", "delay=-1"], "delay' must be at least 0 and at most 1 s"),
        (["pendulum", "--mode", "computed"], "Did you mean 'computed_torque'"),
        (["pendulum", "--trials", "0"], "must be 1 or more"),
        (["pendulum", "--jobs", "2"], "need --trials N"),
        (["pendulum", "--csv", "simulate.png"], "'simulate.png' is named for two outputs"),
        (["pendulum", "--inject", "stal"], "Did you mean 'stall'"),
        (["four_bar"], "has a closed loop"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(cli, tmp_path, words, message):
    result = cli("simulate", *words)
    assert result.code == 2
    assert message in result.err
    assert not list(tmp_path.iterdir())
