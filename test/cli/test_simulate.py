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
        (["four_bar"], "has a closed loop"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(cli, tmp_path, words, message):
    result = cli("simulate", *words)
    assert result.code == 2
    assert message in result.err
    assert not list(tmp_path.iterdir())
