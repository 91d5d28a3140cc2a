"""The way from a controller to the motors, on which commands are delayed or lost."""

from __future__ import annotations

from collections import deque

import numpy as np

from robot_dynamics.control.core.hardware import Command
from robot_dynamics.simulation.hardware.imperfections import Imperfections


class CommandLink:
    """Delays are rounded to whole steps, and no command overtakes another."""

    def __init__(self, flaws: Imperfections, dt: float, rng: np.random.Generator) -> None:
        self._flaws, self._dt, self._rng = flaws, dt, rng
        self._under_way: deque[tuple[int, Command]] = deque()

    def send(self, command: Command, step: int) -> None:
        """Put a command on its way, just before this step."""
        flaws, delay = self._flaws, self._flaws.delay
        if flaws.drop_rate and self._rng.random() < flaws.drop_rate:
            return
        if flaws.jitter:
            delay += flaws.jitter * self._rng.random()
        arrival = step + round(delay / self._dt)
        # One that would be replaced as it arrives is of no use, and would pile up during a pause.
        if self._under_way and self._under_way[-1][0] >= arrival:
            arrival = self._under_way.pop()[0]
        self._under_way.append((arrival, command))

    def receive(self, step: int) -> Command | None:
        """Return the newest command that has arrived since the last call, if any."""
        newest = None
        while self._under_way and self._under_way[0][0] <= step:
            newest = self._under_way.popleft()[1]
        return newest
