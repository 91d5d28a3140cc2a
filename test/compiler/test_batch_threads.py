"""Large batches: split over threads, converted in blocks, and never read past their ends."""

import ctypes
import mmap
import threading
import tracemalloc

import numpy as np
import pytest

import robot_dynamics as rd
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.parallel import cores, for_blocks, map_on_cores


def doubling(size):
    return compile_kernel(lambda x: [2 * value for value in x], {"x": size})


def test_blocks_cover_each_row_once_on_the_threads_asked_for(monkeypatch):
    monkeypatch.setenv("ROBOT_DYNAMICS_THREADS", "3")
    covered, everyone, seen = np.zeros(100_003, int), threading.Barrier(3), set()

    def work(first, end):
        if threading.get_ident() not in seen:
            seen.add(threading.get_ident())
            everyone.wait(60)
        covered[first:end] += 1

    for_blocks(len(covered), 5000, len(covered), work)
    assert (covered == 1).all()
    assert len(seen) == 3


def test_a_failure_in_any_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setenv("ROBOT_DYNAMICS_THREADS", "2")
    with pytest.raises(ZeroDivisionError):
        for_blocks(100_000, 5000, 100_000, lambda first, end: 1 / (end - 100_000))


def test_results_and_failures_come_in_the_order_of_their_items(monkeypatch):
    monkeypatch.setenv("ROBOT_DYNAMICS_THREADS", "2")
    assert map_on_cores(str, range(50)) == [str(k) for k in range(50)]
    later_has_failed = threading.Event()

    def fail(k):
        later_has_failed.set() if k else later_has_failed.wait(60)
        raise KeyError(k)

    with pytest.raises(KeyError, match="0"):
        map_on_cores(fail, range(2))


def test_work_that_shares_the_cores_starts_no_threads_of_its_own(monkeypatch):
    monkeypatch.setenv("ROBOT_DYNAMICS_THREADS", "3")
    assert map_on_cores(lambda _: cores(), range(4)) == [1] * 4
    assert map_on_cores(lambda _: cores(), range(1)) == [3]


def test_a_bad_thread_count_is_named(monkeypatch):
    monkeypatch.setenv("ROBOT_DYNAMICS_THREADS", "all")
    with pytest.raises(rd.RobotDynamicsError, match="ROBOT_DYNAMICS_THREADS.*'all'"):
        for_blocks(100_000, 5000, 100_000, lambda first, end: None)


def test_a_batch_of_another_dtype_is_never_copied_whole(monkeypatch):
    monkeypatch.setenv("ROBOT_DYNAMICS_THREADS", "2")
    kernel, x = doubling(6), np.arange(6_000_006, dtype=np.float32).reshape(-1, 6)
    kernel(x[:9])
    tracemalloc.start()
    result = kernel(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(result, 2 * x)
    assert peak < 1.1 * result.nbytes


@pytest.mark.parametrize("size", [1, 2, 3])
def test_nothing_is_read_outside_the_array(size):
    # The pages on both sides are unreadable, so one stray read would end the process.
    page = mmap.PAGESIZE
    memory = mmap.mmap(-1, 3 * page)
    values = np.frombuffer(memory, count=page // 8, offset=page)
    values[:] = np.arange(len(values))
    for start in (values.ctypes.data - page, values.ctypes.data + page):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(start), ctypes.c_size_t(page), 0) == 0
    kernel = doubling(size)
    for rows in range(1, 18):
        for x in (values[: rows * size], values[-rows * size :]):
            for view in (x.reshape(rows, size), x.reshape(rows, size)[::-1], x[-size:]):
                assert np.array_equal(kernel(view), 2 * view)
            by_column = x.reshape(size, rows).T
            for view in (by_column, by_column[::-1], by_column[:, ::-1], by_column[::2]):
                assert np.array_equal(kernel(view), 2 * view)
