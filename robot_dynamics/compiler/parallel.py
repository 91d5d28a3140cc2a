"""Spread work over the cores."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from robot_dynamics.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

# In arithmetic operations: about a millisecond, against the tenth of one that starts a thread.
_WORTH_A_THREAD = 8_000_000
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

    Blocks are short, so that the cores finish together and Ctrl-C is heard.
    """
    if 0 < rows <= most_rows and rows * row_cost < 2 * _WORTH_A_THREAD:
        work(0, rows)
        return
    block = max(8, min(most_rows, 2 * _WORTH_A_THREAD // max(row_cost, 1)) // 8 * 8)
    threads = min(rows * row_cost // _WORTH_A_THREAD, -(-rows // 8))
    threads = min(threads, cores()) if threads > 1 else 1
    block = min(block, max(8, -(-rows // (8 * threads)) * 8))
    map_on_cores(
        lambda first: work(first, min(first + block, rows)), range(0, rows, block), threads
    )
