import re
import time
from http.client import HTTPConnection
from signal import SIGINT

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robot_dynamics as rd
from robot_dynamics.nodes.bringup.process import Process

psutil = pytest.importorskip("psutil")
pytest.importorskip("viser")

from robot_dynamics.viewer.replay import Replay  # noqa: E402
from robot_dynamics.viewer.server import local_server  # noqa: E402


def test_the_drawn_arm_plays_slows_pauses_seeks_and_starts_over():
    times = np.linspace(0, 1, 1001)
    with local_server() as server:
        replay = Replay(server, rd.load_model("two_link"), times, np.outer(times, [1, 0.5]))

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
