import sys

import pytest


@pytest.mark.parametrize("command", ["demo", "simulate"])
def test_without_viser_the_extra_is_named_before_anything_runs(cli, tmp_path, monkeypatch, command):
    if command == "demo":
        pytest.importorskip("rclpy")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "viser", None)
    outcome = cli(command, "pendulum", "--view")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert "[view]" in outcome.err and not list(tmp_path.iterdir())
