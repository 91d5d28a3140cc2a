"""A recorded run played over and over, with controls to pause, seek and slow it."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache

import numpy as np
import viser

from robot_dynamics.analysis.tracking import Tracking
from robot_dynamics.simulation.experiments.experiment import Run
from robot_dynamics.simulation.scene import Scene
from robot_dynamics.viewer.drawing import FRAME_TIME, TRAIL_FRAMES, Drawing
from robot_dynamics.viewer.snapshot import Force, Snapshot


class Replay:
    """Plays `tracking`. Its `run`, if it was simulated here, adds contacts and the true load."""

    def __init__(
        self,
        server: viser.ViserServer,
        tracking: Tracking,
        run: Run | None = None,
        scene: Scene | None = None,
    ) -> None:
        self._server, self._tracking, self._run = server, tracking, run
        self._spheres, model = scene.spheres if scene else (), tracking.model
        self._q = run.q.copy() if run else np.tile(model.neutral(), (len(tracking.time), 1))
        self._q[:, [model.q_index(name) for name in tracking.joints]] = tracking.position
        self.drawing = Drawing(server, model, self._q, scene)
        self._tool_position = cache(lambda row: self.drawing.tool_position(self._q[row]))
        start, end = float(tracking.time[0]), float(tracking.time[-1])
        self._rows_per_frame = max(1, round(FRAME_TIME * len(self._q) / max(end - start, 1e-3)))
        self.playing = server.gui.add_checkbox("Play", True)
        self.time = server.gui.add_slider("Time (s)", start, max(end, start + 1e-3), 1e-3, start)
        self.speed = server.gui.add_slider("Speed", 0.05, 2.0, 0.05, 1.0)

    def advance(self, seconds: float) -> None:
        """Let this much of the viewer's time pass, and show the state recorded for then."""
        times = self._tracking.time
        if self.playing.value:
            later = self.time.value + seconds * self.speed.value
            self.time.value = later if later <= times[-1] else float(times[0])
        row = max(int(np.searchsorted(times, self.time.value, side="right")) - 1, 0)
        earlier = range(0, row, self._rows_per_frame)[-TRAIL_FRAMES:]
        self.drawing.show(self._snapshot(row), [self._tool_position(k) for k in earlier])

    def play(self, until: Callable[[], bool]) -> None:
        """Play by the wall clock, while any browser watches."""
        now = time.monotonic()
        while not until():
            time.sleep(FRAME_TIME)
            before, now = now, time.monotonic()
            if self._server.get_clients():
                self.advance(now - before)

    def _snapshot(self, row: int) -> Snapshot:
        tracking, run, joints = self._tracking, self._run, self._tracking.joints
        payloads, forces = [tracking.model.payload] if tracking.model.payload else [], []
        if run:
            payloads = list(run.payloads[max(step for step in run.payloads if step <= row)])
            touches = zip(self._spheres, run.contact_forces[row], strict=True)
            forces = [Force(sphere.link, sphere.center, force) for sphere, force in touches]
        status, is_alarm = "", False
        if tracking.fault:
            when, cause = tracking.fault
            status, is_alarm = f"Fault at {when:.2f} s: {cause}", tracking.time[row] >= when
        efforts = [] if tracking.effort is None else tracking.effort[row]
        return Snapshot(
            self._q[row],
            reference=dict(zip(joints, tracking.reference[row], strict=True)),
            efforts=dict(zip(joints, efforts, strict=False)),
            effort_limits={name: tracking.effort_limit(name) for name in joints},
            payloads=payloads,
            forces=forces,
            status=status,
            is_alarm=is_alarm,
        )
