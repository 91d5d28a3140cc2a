"""A recorded motion played over and over, with controls to pause, seek and slow it."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np
import viser

from robot_dynamics.arrays import Array
from robot_dynamics.model.model import Model
from robot_dynamics.viewer.drawing import Drawing

_FRAME_TIME = 1 / 30


class Replay:
    """`q` has a row for each of `times`, which are in seconds."""

    def __init__(self, server: viser.ViserServer, model: Model, times: Array, q: Array) -> None:
        self._server, self._times, self._q = server, times, q
        self.drawing = Drawing(server, model, q)
        start, end = float(times[0]), float(times[-1])
        server.gui.set_panel_label(model.name)
        self.playing = server.gui.add_checkbox("Play", True)
        self.time = server.gui.add_slider("Time (s)", start, max(end, start + 1e-3), 1e-3, start)
        self.speed = server.gui.add_slider("Speed", 0.05, 2.0, 0.05, 1.0)

    def advance(self, seconds: float) -> None:
        """Let this much of the viewer's time pass, and show the state recorded for then."""
        if self.playing.value:
            later = self.time.value + seconds * self.speed.value
            self.time.value = later if later <= self._times[-1] else float(self._times[0])
        row = np.searchsorted(self._times, self.time.value, side="right") - 1
        self.drawing.show(self._q[max(row, 0)])

    def play(self, until: Callable[[], bool]) -> None:
        """Play by the wall clock, while any browser watches."""
        now = time.monotonic()
        while not until():
            time.sleep(_FRAME_TIME)
            before, now = now, time.monotonic()
            if self._server.get_clients():
                self.advance(now - before)
