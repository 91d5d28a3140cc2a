"""Spread work over the cores."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

from robot_dynamics.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

# In arithmetic operations: about a millisecond, against the tenth of one that starts a thread.
_WORTH_A_THREAD = 8_000_000
_LONGEST_BLOCK = 32 * _WORTH_A_THREAD
_this_thread = threading.local()


def cores() -> int:
    """Return how many threads heavy work may use: one, if it is part of such work already."""
    if getattr(_this_thread, "shares_the_cores", False):
        return 1
    chosen = os.environ.get("ROBOT_DYNAMICS_THREADS")
    if not chosen:
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
    if not chosen.isdecimal() or int(chosen) < 1:
        raise InputError(f"ROBOT_DYNAMICS_THREADS must be a whole number from 1 up, not '{chosen}'")
    return int(chosen)


def map_on_cores(work: Callable[[T], R], items: Sequence[T], threads: int | None = None) -> list[R]:
    """Return `work(item)` for each item, or raise what the earliest one to fail raised.

    Each thread takes the next item when it is free, so a slow core takes fewer. The threads end
    with the call, which leaves nothing behind to break a later fork.
    """
    pending, lock = enumerate(items), threading.Lock()
    results: dict[int, R] = {}
    failures: dict[int, BaseException] = {}

    def run() -> None:
        index, before = -1, getattr(_this_thread, "shares_the_cores", False)
        _this_thread.shares_the_cores = before or bool(others)
        try:
            while not failures:
                with lock:
                    taken = next(pending, None)
                if taken is None:
                    return
                index, item = taken
                results[index] = work(item)
        except BaseException as failure:
            failures[index if isinstance(failure, Exception) else -1] = failure
        finally:
            _this_thread.shares_the_cores = before

    others = [threading.Thread(target=run) for _ in range(min(threads or cores(), len(items)) - 1)]
    for thread in others:
        thread.start()
    run()
    for thread in others:
        thread.join()
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(items))]


def for_blocks(rows: int, row_cost: int, most_rows: int, work: Callable[[int, int], None]) -> None:
    """Call `work(first, end)` on blocks that cover the rows, from as many threads as pay.

    The first blocks are long, so that threads seldom share a page of memory, but not so long that
    Ctrl-C goes unheard. The last are short, so that the cores finish together.
    """
    if 0 < rows <= most_rows and rows * row_cost < 2 * _WORTH_A_THREAD:
        work(0, rows)
        return
    threads = min(rows * row_cost // _WORTH_A_THREAD, -(-rows // 8))
    threads = min(threads, cores()) if threads > 1 else 1
    shortest = _WORTH_A_THREAD // 2 // max(row_cost, 1)
    longest, edges = min(most_rows, _LONGEST_BLOCK // max(row_cost, 1)), [0]
    while edges[-1] < rows:
        share = max(shortest, (rows - edges[-1]) // (2 * threads))
        edges.append(min(rows, edges[-1] + max(8, min(longest, share) // 8 * 8)))
    map_on_cores(lambda block: work(*block), list(pairwise(edges)), threads)
