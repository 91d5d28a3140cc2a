import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from signal import SIGCONT, SIGINT, SIGKILL, SIGSTOP

import pytest

pytest.importorskip("rclpy")


def test_the_ur5e_holds_and_then_tracks_to_1e_4_rad_in_lock_step(cli, tmp_path):
    outcome = cli("demo", "--lockstep", "--plot", tmp_path / "demo.png", "--json")
    report = outcome.json
    assert outcome.code == 0 and report["tracked"]
    assert report["hold_drift"] < 1e-9 and report["largest_error"] <= 1e-4
    assert report["longest_held_command"] < 0.01
    assert report["max_backend_difference"] < 1e-9
    # Stretched out, the shoulder carries about 52 N m.
    assert 50 < report["joints"][1]["peak_effort"] < 80
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_that_cannot_be_saved_is_refused_before_anything_starts(cli):
    outcome = cli("demo", "--plot", "demo.csv")
    assert (outcome.code, outcome.err.count("\n")) == (2, 1) and "cannot draw" in outcome.err


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def children_of(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(") ")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
        except OSError:
            continue
    return found


reads_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@reads_proc
def test_a_starved_controller_fails_the_demo_with_the_cause_and_the_remedy(ros, tmp_path):
    plot = tmp_path / "demo.svg"
    demo = ros.run("demo", "pendulum", "--payload", 1, "--tolerance", 1e-9, "--plot", plot)
    demo.wait_for("Holding still")
    commands = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in children_of(demo.pid)}
    [controller] = [pid for pid, command in commands.items() if "nodes.controller" in command]
    with suppress(ProcessLookupError):
        while is_running(controller):
            os.kill(controller, SIGSTOP)
            time.sleep(0.3)
            os.kill(controller, SIGCONT)
            time.sleep(0.03)
    assert demo.wait() == 1
    assert "The arm did not track" in demo.output and "with --lockstep" in demo.output
    assert ("Fault at " in plot.read_text("utf-8")) != ("the error is above" in demo.output)


@reads_proc
@pytest.mark.parametrize(("number", "status"), [(SIGINT, 130), (SIGKILL, -SIGKILL)])
def test_an_interrupted_demo_leaves_no_process_behind(ros, tmp_path, monkeypatch, number, status):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    demo = ros.run("demo", "pendulum", "--lockstep", "--plot", tmp_path / "demo.png")
    demo.wait_for("Holding still")
    nodes = children_of(demo.pid)
    assert len(nodes) == 2
    assert demo.stop(number) == status and "Traceback" not in demo.output
    ros.until(lambda: not any(map(is_running, nodes)), "the nodes to end")
