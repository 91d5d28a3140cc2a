"""The signals that ask a process to end, noted so that it can end at a safe moment."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def noting_signals() -> Iterator[list[int]]:
    """Yield a list that grows by each Ctrl-C, SIGTERM and hang-up, which do nothing else."""
    noted: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup, a closed terminal is meant to change nothing.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    before = {n: signal.signal(n, lambda number, _: noted.append(number)) for n in numbers}
    try:
        yield noted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
