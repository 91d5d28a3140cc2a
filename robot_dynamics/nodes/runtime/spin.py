"""Running a node from its start to its last output."""

from __future__ import annotations

import math
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.nodes.runtime.node import Node
from robot_dynamics.nodes.runtime.signals import noting_signals

# Python's own 5 ms would let a busy executor thread hold up five ticks.
_SWITCH_INTERVAL = 2e-4
_LAST_OUTPUT_TIMEOUT = 4.0
# DDS drops what it has not sent when its publisher goes away.
_FLUSH_TIME = 0.1


def run(make_node: Callable[[], Node]) -> int:
    """Run a node until it is told to end. Return 0, or 2 for bad input, or 1 for a crash."""
    # A second Ctrl-C may come while Python is already on its way out.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with noting_signals() as signals:
        return _run(make_node, signals)


def _run(make_node: Callable[[], Node], signals: list[int]) -> int:
    sys.setswitchinterval(_SWITCH_INTERVAL)
    logger = rclpy.logging.get_logger(Path(sys.argv[0].removesuffix("__main__.py")).stem)
    try:
        # rclpy's handlers would shut ROS down before the last output could be sent.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        logger.error(f"cannot start: {error}")
        return 2
    warnings.showwarning = lambda message, *_, **__: logger.warning(str(message))
    try:
        node = make_node()
        logger = node.get_logger()
        node.prepare()
        _spin(node, lambda: bool(signals) or node.quitting)
        node.destroy_node()
        if node.error:
            raise node.error
    except RobotDynamicsError as error:
        logger.error(str(error))
        return 2
    except Exception:
        logger.fatal(f"this is a bug, please report it:\n{traceback.format_exc()}")
        return 1
    finally:
        rclpy.try_shutdown()
    return 0


def _spin(node: Node, told_to_end: Callable[[], bool]) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    stopped = threading.Event()
    # `executor.wake` does not make `spin_once` return; a callback does.
    nudge = node.create_guard_condition(lambda: None)

    def guarded(work: Callable[[], None]) -> bool:
        try:
            work()
        except Exception as error:
            node.quit(error)
            return False
        return True

    def serve() -> None:
        while not stopped.is_set():
            guarded(executor.spin_once)

    def turn_until(done: Callable[[], bool], timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while not done() and time.monotonic() < deadline:
            # After a crash, the last output still needs its jobs done.
            if not guarded(node.hot_loop.turn):
                node.hot_loop.fall_silent()

    serving = threading.Thread(target=serve, name="executor", daemon=True)
    serving.start()
    turn_until(told_to_end, math.inf)

    leaving = threading.Thread(target=guarded, args=(node.last_output,), daemon=True)
    leaving.start()
    turn_until(lambda: not leaving.is_alive(), _LAST_OUTPUT_TIMEOUT)

    stopped.set()
    nudge.trigger()
    turn_until(lambda: not serving.is_alive(), _LAST_OUTPUT_TIMEOUT)
    node.hot_loop.close()
    guarded(node.final_output)
    time.sleep(_FLUSH_TIME)
    executor.shutdown()
