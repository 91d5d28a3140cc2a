import json
import re
from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
import robots

MOVE = ("--from", "30,-60", "--to", "80,-30", "--angle-unit", "deg")
# The published table of "Inverse Dynamics of 2R Manipulator", University of Alberta.
TABLE = """\
time,joint2,joint1,joint1.velocity,joint2.velocity,joint1.acceleration,joint2.acceleration
10,-0.4453,-0.9651,-0.5067,-0.3030,0.8546,-0.2633
12,0.4546,-0.7694,0.1272,-0.5330,0.0445,0.5245
14,0.2815,0.4502,0.6670,0.0270,-0.7953,-0.8184
"""
TORQUES = [[10, 203.6962, 17.1286], [12, 286.4453, 71.8239], [14, 288.6881, 46.6037]]


def test_the_csv_has_the_published_torques_row_for_row(cli, tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    result = cli(
        "torques", "two_link", tmp_path / "in.csv", "--csv", tmp_path / "out.csv", "--json"
    )
    assert result.code == 0 and result.json["fits"]
    assert result.json["joints"][0]["effort"]["needed"] == pytest.approx(288.6881, abs=0.02)
    header, *rows = (tmp_path / "out.csv").read_text().splitlines()
    assert header == "time,joint1,joint2"
    assert np.loadtxt(rows, delimiter=",") == pytest.approx(np.array(TORQUES), abs=0.02)


def test_a_payload_that_exceeds_a_limit_gives_status_1(cli):
    assert cli("torques", "two_link", *MOVE, "--duration", 1).code == 0
    result = cli("torques", "two_link", *MOVE, "--duration", 1, "--payload", 25)
    assert result.code == 1
    assert "exceeded: joint 'joint2': effort is" in result.out


def test_the_report_says_what_was_estimated(cli, tmp_path):
    (tmp_path / "in.csv").write_text("t,joint1\n0,0\n0.01,0.001\n0.02,0.002\n")
    assert "estimated from position" in cli("torques", "pendulum", tmp_path / "in.csv").out


def test_in_a_browser_the_page_leads_with_the_verdict_and_keeps_names_as_text(
    cli, browser, tmp_path
):
    robot, joint, file = "<b>&amp;", "<script>alert(1)</script>$\\x{$", "<img src=x onerror=f()>"
    text = robots.load("pendulum").source.replace('"joint1"', quoteattr(joint))
    (urdf := tmp_path / "arm.urdf").write_text(text.replace('"pendulum"', quoteattr(robot)))
    cycle = "version: 1\ncycle: [from: [0], pick: 1, {to: [1], duration: 1}, place]"
    (tmp_path / f"{file}.yaml").write_text(cycle)
    # A quintic's top speed is 15/8 of its mean: 1791 rpm here, which leaves 5.8%.
    motor = {"inertia": 0, "peak_torque": {0: 2, 1900: 1}, "continuous_torque": 1}
    drive = {"motor": motor, "gearbox": {"ratio": 100, "efficiency": 1}}
    (tmp_path / "m.json").write_text(json.dumps({"version": 1, "joints": {joint: drive}}))
    outputs = ("--motors", tmp_path / "m.json", "--html", tmp_path / "r.html")
    assert cli("torques", urdf, tmp_path / f"{file}.yaml", *outputs).code == 0

    page = browser.open(tmp_path / "r.html")
    verdict = page.locator(".verdict.tight")
    assert verdict.inner_text().startswith("It fits, with 5% to spare.")
    assert f"joint '{joint}': motor speed is 1790.5 rpm" in verdict.inner_text()
    assert verdict.bounding_box()["y"] < 150
    assert page.title() == page.inner_text("h1") == f"Torque budget of {robot}"
    assert f"{file}.yaml" in page.inner_text("body") and not page.locator("script").count()
    pictures = page.eval_on_selector_all("img", "all => all.map(x => [x.alt, x.naturalWidth])")
    assert pictures[0][0] == "Torque against speed" and len(pictures) == 8
    assert all(width > 200 for _, width in pictures)
    assert page.evaluate("document.documentElement.scrollWidth") <= 1366


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "either FILE, or a move"),
        (("in.csv", *MOVE), "either FILE, or a move"),
        (MOVE, "--duration"),
        ((*MOVE[:4], "--duration", 1), "30 for joint 'joint1' is far outside.*--angle-unit deg"),
        (("--from", "0", "--to", "0,1", "--duration", 1), "--from needs 2 finite numbers"),
        (("gone.csv",), "gone.csv does not exist"),
        (("in.csv", "--dwell", 2), "needs motors"),
        (("in.csv", "--motors", "gone.yaml"), "gone.yaml cannot be read"),
        (("in.csv", "--csv", "./in.csv"), "is an input"),
        (("in.csv", "--csv", "out", "--html", "out"), "two outputs"),
    ],
)
def test_bad_input_gives_status_2_and_writes_nothing(cli, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(TABLE)
    result = cli("torques", "two_link", *words)
    assert result.code == 2 and re.search(message, result.err)
    assert [path.read_text() for path in tmp_path.iterdir()] == [TABLE]


def test_options_may_stand_anywhere(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(TABLE)
    expected = cli("torques", "two_link", "in.csv", "--json", "--payload", 1).json
    assert cli("torques", "two_link", "--json", "--payload", 1, "in.csv").json == expected
    assert cli("torques", "--json", "two_link", "--payload", 1, "in.csv").json == expected
    assert "no efforts" in cli("identify", "two_link", "--joints", "joint1", "joint2", "in.csv").err
    for command in ("retime", "simulate"):
        assert "gone.csv does not exist" in cli(command, "two_link", "--json", "gone.csv").err
