import re
import time
from http.client import HTTPConnection
from signal import SIGINT

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robot_dynamics as rd
from robot_dynamics.analysis.tracking import Tracking
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.nodes.bringup.process import Process
from robot_dynamics.simulation.experiments.experiment import Experiment
from robot_dynamics.simulation.hardware.faults import Fault
from robot_dynamics.simulation.scene import Plane, Scene, Sphere

psutil = pytest.importorskip("psutil")
pytest.importorskip("viser")

from robot_dynamics.viewer.replay import Replay  # noqa: E402
from robot_dynamics.viewer.server import local_server  # noqa: E402


def swing(model, **more):
    """The first joint turns at 1 rad/s and the second at half that; the first lags by 0.2 rad."""
    times = np.linspace(0, 1, 1001)
    q = np.outer(times, [1, 0.5])
    return Tracking(model, model.joint_names, times, q + [0.2, 0], q, **more)


def test_the_drawn_arm_plays_slows_pauses_seeks_and_starts_over():
    with local_server() as server:
        replay = Replay(server, swing(rd.load_model("two_link")))

        def shows(t):
            forearm = replay.drawing.frames[1]
            assert_allclose(forearm.position, [0.75 * np.cos(t), 0, 0.75 * np.sin(t)], atol=2e-3)
            assert_allclose(forearm.wxyz, [np.cos(0.75 * t), 0, -np.sin(0.75 * t), 0], atol=2e-3)

        replay.advance(0.4)
        shows(0.4)
        replay.speed.value = 0.5
        replay.advance(0.4)
        shows(0.6)
        replay.playing.value, replay.time.value = False, 0.9
        replay.advance(0.4)
        shows(0.9)
        replay.playing.value = True
        replay.advance(0.4)
        shows(0.0)


def test_the_ghost_the_trail_and_the_payload_are_where_geometry_puts_them():
    def elbow(angle):
        return 0.75 * np.array([np.cos(angle), 0, np.sin(angle)])

    model = rd.load_model("two_link").with_payload(rd.Inertia(2.0, (0.1, 0, 0)), "link2")
    with local_server() as server:
        replay = Replay(server, swing(model))
        replay.advance(0.6)
        drawing = replay.drawing
        assert_allclose(drawing.ghost_frames[1].position, elbow(0.8), atol=2e-3)
        [ball] = drawing.balls
        assert_allclose(ball.position, elbow(0.6) + elbow(0.9) * 0.1 / 0.75, atol=2e-3)
        assert 2700 * 4 / 3 * np.pi * ball.scale**3 == pytest.approx(2.0)
        forearm = np.linalg.norm(model.joints[-1].origin.translation) / 0.75
        assert_allclose(drawing.trail.points[0, 0], (1 + forearm) * elbow(0), atol=2e-3)
        assert_allclose(drawing.trail.points[-1, 1], elbow(0.6) + forearm * elbow(0.9), atol=2e-3)


def test_the_panel_gives_each_joints_share_and_raises_the_alarm_from_the_fault_on():
    efforts, limits = np.tile([-30.0, 1.0], (1001, 1)), {"joint1": 40.0, "joint2": np.inf}
    run = swing(rd.load_model("two_link"), effort=efforts, effort_limits=limits, fault=(0.5, "<"))
    with local_server() as server:
        replay = Replay(server, run)
        replay.advance(0.4)
        assert re.findall("<td[^>]*>([^<]*)", replay.drawing.panel.content) == [
            *("joint1", "200.0 mrad", "-30.00 N m", "75%"),
            *("joint2", "0.0 mrad", "1.00 N m", "no limit"),
        ]
        assert '"alert"' not in replay.drawing.panel.content
        replay.advance(0.2)
        assert '"alert">Fault at 0.50 s: &lt;</p>' in replay.drawing.panel.content


def test_simulate_serves_on_loopback_until_ctrl_c_and_keeps_its_status(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = Process("robot_dynamics", ["simulate", "pendulum", "--view", "--tolerance", "1e-12"])
    try:
        deadline = time.monotonic() + 180
        while not (url := re.search(r"http://127\.0\.0\.1:(\d+) to watch", command.output)):
            assert command.alive and time.monotonic() < deadline, command.output
            time.sleep(0.1)
        sockets = psutil.Process(command.pid).net_connections()
        assert {tuple(s.laddr) for s in sockets} == {("127.0.0.1", int(url[1]))}
        browser = HTTPConnection("127.0.0.1", int(url[1]), timeout=60)
        browser.connect()  # a spare connection, which must leave no traceback
        browser.close()
        browser.request("GET", "/")
        assert b"<html" in browser.getresponse().read()
        browser.close()
        command.signal(SIGINT)
        assert command.wait() == 1
        assert "did not track" in command.output and "Traceback" not in command.output
    finally:
        command.close()


def test_a_simulated_run_shows_its_contact_force_until_the_true_load_is_dropped():
    """The tip rests on a table, which bears the 2 kg that the controller does not know of."""
    model, still = rd.load_model("two_link"), np.zeros((2, 2))
    scene = Scene((Plane(friction=0),), (Sphere("link2", (0.75, 0, 0)),))
    experiment = Experiment(
        model,
        Waypoints(model.joint_names, np.array([0.0, 0.3]), still, still, still),
        imperfections=rd.Imperfections(payload=2.0),
        scene=scene,
        faults=(Fault("dropped_payload", after=0.6),),
    )
    run = experiment.run()
    tracking = Tracking(model, model.joint_names, run.time, run.reference, run.q)
    with local_server() as server:
        replay = Replay(server, tracking, run, scene)
        replay.advance(0.5)
        [(start, end)] = replay.drawing.arrows.points
        assert_allclose([start, end * [1, 1, 0]], [[1.5, 0, 0]] * 2, atol=1e-3)
        assert end[2] > 0 and len(replay.drawing.balls) == 1
        assert f"{2 * 9.81:.1f} N on link2" in replay.drawing.panel.content
        replay.advance(0.4)
        assert not replay.drawing.balls and "0.0 N on link2" in replay.drawing.panel.content
