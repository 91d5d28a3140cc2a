"""How the robot's clock relates to ours, and how fast the loop answers."""

from __future__ import annotations

import time
from collections import deque

from rclpy.node import Node

_WINDOW = 1000
_RUN_ON = 0.2
# Smaller offsets are latency, or a /clock message that is still on its way.
_LEAST_SKEW, _LEAST_SIMULATED_SKEW = 0.05, 5.0


class Timing:
    """The stamps and times of the last thousand states. Use it on the hot loop."""

    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self.wants_simulated_time: bool = node.get_parameter("use_sim_time").value
        self._stamps: deque[float] = deque(maxlen=_WINDOW)
        self._latencies: deque[float] = deque(maxlen=_WINDOW)
        self._step_times: deque[float] = deque(maxlen=_WINDOW)

    def record(self, stamp: float, step_time: float) -> None:
        """Note a state that has just been answered."""
        self._stamps.append(stamp)
        self._latencies.append(time.time() - stamp)
        self._step_times.append(step_time)

    @property
    def simulated(self) -> bool:
        """Whether this node runs on a /clock that somebody does publish."""
        return self.wants_simulated_time and self._clock.now().nanoseconds > 0

    def waits_at(self, stamp: float) -> bool:
        """Return whether time is a simulator's, and has not run on since a state's stamp."""
        return self.simulated and self.now() - stamp < _RUN_ON

    def now(self) -> float:
        """Return the time by which senders stamp their messages."""
        return self._clock.now().nanoseconds / 1e9 if self.simulated else time.time()

    @property
    def skew(self) -> float:
        """How far the robot's stamps are behind our clock; 0 where the two agree."""
        if not self._stamps:
            return 0.0
        if self.simulated:
            offset = self.now() - self._stamps[-1]
            return offset if abs(offset) > _LEAST_SIMULATED_SKEW else 0.0
        offset = min(self._latencies)
        return offset if abs(offset) > _LEAST_SKEW else 0.0

    def robot_time(self, stamp: float) -> float:
        """Return a sender's stamp on the robot's clock, which it may be on already."""
        skew = self.skew
        return stamp if not skew or abs(stamp - self._stamps[-1]) < abs(skew) / 10 else stamp - skew

    @property
    def state_rate(self) -> float | None:
        """States per second of the robot's time, once there are enough to tell."""
        stamps = self._stamps
        if len(stamps) < 20 or stamps[-1] <= stamps[0]:
            return None
        return (len(stamps) - 1) / (stamps[-1] - stamps[0])

    def figures(self) -> dict[str, str]:
        """Return the figures for /diagnostics."""
        skew = self.skew
        figures = {"state_rate": f"{self.state_rate or 0:.1f}", "clock_offset": f"{skew:.3f}"}
        series = {"step_time": self._step_times}
        if not skew and not self.simulated:
            series["latency"] = self._latencies
        for name, values in series.items():
            if ordered := sorted(values):
                figures[f"{name}_median_us"] = f"{ordered[len(ordered) // 2] * 1e6:.0f}"
                figures[f"{name}_p99_us"] = f"{ordered[len(ordered) * 99 // 100] * 1e6:.0f}"
        return figures
