"""Motions, cut into the segments that the plugin needs before it needs them."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import UNBOUNDED
from robot_dynamics.control.reference.motion import Motion, Segment, Splines
from robot_dynamics.realtime.protocol import MOST_SEGMENTS, QUEUE_LENGTH

_STEP = 0.004
# Stamps round, so a motion is asked for its next segment this far inside that.
_INSIDE = 1e-6


def on_grid(time: float) -> float:
    """Return the first stamp after `time` at which a stream takes a step."""
    return (math.floor(time / _STEP + 0.01) + 1) * _STEP


class Feed:
    """The front end's side of one of the plugin's queues."""

    def __init__(self, count: int, rest_until: float) -> None:
        self.motion: Motion | None = None
        self._nothing, self._rest_until = Segment.nothing(count), rest_until
        self._from = self._ask = math.inf
        self._queued: deque[float] = deque()
        self.unsent: list[Array] = []

    def replace(self, motion: Motion | None, begins: float, now: float) -> None:
        """Follow another motion from a stamp on, or at once if that is -UNBOUNDED."""
        self.motion, self._from, self._ask = motion, begins, max(begins, now)
        self.unsent = [entry for entry in self.unsent if entry[0] < begins]
        while self._queued and self._queued[-1] >= begins:
            self._queued.pop()
        self._step()

    def extend(self, now: float, cut: float, far: float) -> None:
        """Add to `unsent`. A stream cannot be taken back, so it goes only as far as `cut`."""
        while self._queued and self._queued[0] < now:
            self._queued.popleft()
        until = far if isinstance(self.motion, Splines) else cut
        room = min(MOST_SEGMENTS, QUEUE_LENGTH - len(self._queued))
        while self._from <= until and len(self.unsent) < room:
            self._step()

    def at(self, time: float) -> Segment:
        """Return the segment of a stamp, which for a stream is the last `cut`."""
        return self.motion.segment(time)[0] if self.motion else self._nothing

    def _step(self) -> None:
        begins = self._from
        if not self.motion:
            segment, until, self._from = self._nothing, self._rest_until, math.inf
        else:
            segment, until = self.motion.segment(self._ask)
            each_tick = until <= self._ask and not isinstance(self.motion, Splines)
            self._from = until = on_grid(self._ask) if each_tick else until
            self._ask = until if each_tick else max(until, self._ask) + _INSIDE
        head = (begins, min(until, UNBOUNDED), *segment[:2])
        self.unsent.append(np.concatenate([head, segment.coefficients.ravel()]))
        self._queued.append(begins)
