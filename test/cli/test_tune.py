import json

import pytest

import robot_dynamics as rd
from robot_dynamics.control.core.parameter_file import parameter_file


def test_a_rehearsal_writes_a_file_with_which_simulate_reaches_the_goal(cli, tmp_path):
    own, tuned = tmp_path / "own.yaml", tmp_path / "tuned.yaml"
    own.write_text(parameter_file("/**", {"robot": "two_link", "rate": 250.0}))
    outcome = cli("tune", "--params-file", str(own), "-o", str(tuned), "--json")
    report, truth = json.loads(outcome.out), rd.geared(rd.load_model("two_link"))
    assert outcome.code == 0 and "joint2  -0.200 to +0.200 rad" in outcome.err
    assert report["found"]["rotor_inertia"] == pytest.approx(truth.rotor_inertia, rel=0.1)
    assert tuned.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    simulate = ("simulate", "--preset", "geared", "--strict", "--params-file", str(own))
    assert cli(*simulate).code == 1
    assert cli(*simulate, "--params-file", str(tuned)).code == 0


def test_an_earlier_result_is_not_replaced(cli, tmp_path):
    (tuned := tmp_path / "tuned.yaml").write_text("mine")
    outcome = cli("tune", "two_link", "-o", str(tuned))
    assert outcome.code == 2 and "--force" in outcome.err and tuned.read_text() == "mine"


def test_a_preset_alone_never_reaches_a_running_controller(cli, tmp_path):
    outcome = cli("tune", "--preset", "geared", "-o", str(tmp_path / "tuned.yaml"))
    assert outcome.code == 2 and "name the ROBOT" in outcome.err
