"""The way from a controller to the motors, on which commands are delayed or lost."""

from __future__ import annotations

from collections import deque

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.simulation.hardware.imperfections import Imperfections

Command = tuple[Array, Array | None, Array | None]
"""The efforts, and for motors with a PD loop perhaps its positions and velocities."""

_DRAWS_AT_ONCE = 256


class CommandLink:
    """Delays are rounded to whole steps, and no command overtakes another."""

    def __init__(self, imperfections: Imperfections, dt: float, rng: np.random.Generator) -> None:
        self._imperfections, self._dt, self._rng = imperfections, dt, rng
        self._delay = round(imperfections.delay / dt)
        self._under_way: deque[tuple[int, Command]] = deque()
        self._draws: list[float] = []

    def send(self, command: Command, step: int) -> None:
        """Put a command on its way, just before this step."""
        imperfections, arrival = self._imperfections, step + self._delay
        if imperfections.drop_rate and self._draw() < imperfections.drop_rate:
            return
        if imperfections.jitter:
            arrival = step + round(
                (imperfections.delay + imperfections.jitter * self._draw()) / self._dt
            )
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

    def _draw(self) -> float:
        if not self._draws:
            self._draws = self._rng.random(_DRAWS_AT_ONCE)[::-1].tolist()
        return self._draws.pop()
