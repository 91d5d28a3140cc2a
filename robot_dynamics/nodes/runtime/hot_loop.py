"""The loop that answers joint states: a bare wait set, with no executor in the way.

An rclpy executor rebuilds a wait set of every entity and wraps each callback in a task, which
costs several times the dynamics. This loop waits on the hot subscriptions alone, as
`rclpy.wait_for_message` does.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.context import Context
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.subscription import Subscription

_LONGEST_WAIT = 0.05
# A flood on one topic must not starve the timers, which notice silence on another.
_LONGEST_BURST = 64


class HiddenFromExecutor(ReentrantCallbackGroup):
    """Keeps the executor off a subscription and its QoS events, which every message would wake."""

    def can_execute(self, entity: object) -> bool:
        return False


@dataclass
class _Timer:
    period: float
    callback: Callable[[], None]
    due: float


@dataclass(frozen=True)
class _Listener:
    subscription: Subscription
    callback: Callable[[Any], None]
    drained: Callable[[], None] | None

    def drain(self) -> None:
        subscription = self.subscription
        for count in range(_LONGEST_BURST):
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                if not count:
                    return
                break
            self.callback(taken[0])
        if self.drained:
            self.drained()


class HotLoop:
    """Subscriptions and steady timers that run on one thread, holding `lock`."""

    def __init__(self, context: Context, lock: threading.RLock) -> None:
        self.group = HiddenFromExecutor()
        self._context = context
        self._lock = lock
        self._listeners: tuple[_Listener, ...] = ()
        self._timers: tuple[_Timer, ...] = ()
        self._wait_set: Any = None
        self._wait_set_size = 0

    def listen(
        self,
        subscription: Subscription,
        callback: Callable[[Any], None],
        drained: Callable[[], None] | None,
    ) -> None:
        """Serve a subscription that was created in `group`."""
        self._listeners += (_Listener(subscription, callback, drained),)

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back every `period` seconds. Periods that were missed are skipped."""
        self._timers += (_Timer(period, callback, time.monotonic() + period),)

    def turn(self) -> None:
        """Wait for a message or a timer, and run what is ready, messages first."""
        listeners, now = self._listeners, time.monotonic()
        timeout = _LONGEST_WAIT
        for timer in self._timers:
            timeout = min(timeout, timer.due - now)
        if timeout > 0:
            self._wait(listeners, timeout)
        with self._lock:
            # Read before the messages: after a stall, whatever came meanwhile is then taken
            # before a timer can mistake the stall for silence.
            now = time.monotonic()
            for listener in listeners:
                listener.drain()
            for timer in self._timers:
                if now >= timer.due:
                    timer.due += timer.period * (1 + (now - timer.due) // timer.period)
                    timer.callback()

    def _wait(self, listeners: tuple[_Listener, ...], timeout: float) -> None:
        if not listeners:
            time.sleep(timeout)
            return
        if self._wait_set_size != len(listeners):
            sizes = (len(listeners), 0, 0, 0, 0, 0)
            self._wait_set = rclpy_implementation.WaitSet(*sizes, self._context.handle)
            self._wait_set_size = len(listeners)
        self._wait_set.clear_entities()
        for listener in listeners:
            self._wait_set.add_subscription(listener.subscription.handle)
        self._wait_set.wait(int(timeout * 1e9))

    def close(self) -> None:
        """Let go of the wait set, which must not outlive the context."""
        self._wait_set, self._wait_set_size = None, 0
