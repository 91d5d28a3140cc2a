"""Timing on a noisy machine: the contenders take turns, and each keeps its best round."""

import os
import statistics
import sys
import time
import timeit
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "test"))

import robots  # noqa: E402


def robot_file(name):
    """Return a robot's file from ../shared/robots, else from example-robot-data, else None."""
    if robots.SHARED_FOLDER.is_dir():
        return robots.shared(name)
    return robots.example(name) if name in robots.EXAMPLES else None


def best_times(statements, names, seconds=2.0, clock=time.perf_counter):
    """Return the least seconds per run of each statement, from rounds of about 2 ms."""
    timers = [timeit.Timer(statement, timer=clock, globals=names) for statement in statements]
    for timer in timers:
        timer.timeit(1)
    counts = [max(1, round(0.002 / min(timer.repeat(2, 1)))) for timer in timers]
    best = [float("inf")] * len(timers)
    end, rounds = time.perf_counter() + seconds, 0
    while rounds < 3 or time.perf_counter() < end:
        rounds += 1
        for k, (timer, count) in enumerate(zip(timers, counts, strict=True)):
            best[k] = min(best[k], timer.timeit(count) / count)
    return best


def ratios_in_turns(slow, fast, turns):
    """Return the median of slow's time over fast's, turn by turn, and the ratio of their best.

    This is for work on several cores. On a shared host each core's speed comes and goes by itself,
    so a best round flatters the contender that needs fewer of them to be lucky at once.
    """
    slow(), fast()
    times = [(timeit.timeit(slow, number=1), timeit.timeit(fast, number=1)) for _ in range(turns)]
    best_slow, best_fast = map(min, zip(*times, strict=True))
    return statistics.median(a / b for a, b in times), best_slow / best_fast


@contextmanager
def on_cores(count):
    """Confine this process to that many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


class Report:
    """Prints each figure beside its target, and remembers whether all were met."""

    def __init__(self):
        self.missed = 0

    def line(self, what, value, detail="", at_most=None, at_least=None):
        met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
        self.missed += not met
        target = f"<= {at_most}" if at_most else f">= {at_least}" if at_least else ""
        verdict = "" if not target else "met" if met else "MISSED"
        print(f"{what:58} {value:7.3g} {target:8} {verdict:7} {detail}", flush=True)

    def finish(self):
        sys.exit(1 if self.missed else 0)
