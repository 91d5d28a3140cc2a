"""A thread for work that is too slow for a callback, or that must wait for other callbacks."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rclpy.task import Future

from robot_dynamics.errors import RobotDynamicsError


class Worker:
    """Does jobs one at a time, in the order given, until its `Node` has ended."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._thread = ThreadPoolExecutor(max_workers=1)

    def submit(self, job: Callable[[], Any]) -> Any:
        """Return a future for an async callback to await.

        Its result is the job's, or the RobotDynamicsError that the job raised. Any other
        exception is a bug, and ends the node.
        """
        future = Future()

        def run() -> None:
            if self._node.hot_loop.closed:
                return
            try:
                result = job()
            except RobotDynamicsError as error:
                # The traceback would keep a large goal alive until the next full collection.
                result = error.with_traceback(None)
            except Exception as error:
                self._node.quit(error)
                result = RobotDynamicsError(f"the node failed: {error!r}")
            future.set_result(result)
            if executor := self._node.executor:
                executor.wake()

        self._thread.submit(run)
        return future
