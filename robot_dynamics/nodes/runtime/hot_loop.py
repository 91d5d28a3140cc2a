"""The loop that answers joint states: a bare wait set, with no executor in the way.

An rclpy executor rebuilds a wait set of every entity and wraps each callback in a task, which
costs several times the dynamics. This loop waits on the hot subscriptions alone, as
`rclpy.wait_for_message` does.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, TypeVar

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.context import Context
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.subscription import Subscription

from robot_dynamics.errors import RobotDynamicsError

T = TypeVar("T")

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
    """Subscriptions and steady timers that run on the thread that made it.

    What they use belongs to that thread alone. Other threads reach it through `call`.
    """

    def __init__(self, context: Context) -> None:
        self.group = HiddenFromExecutor()
        self.closed = False
        self._context, self._thread = context, threading.get_ident()
        self._listeners: tuple[_Listener, ...] = ()
        self._timers: tuple[_Timer, ...] = ()
        self._mailbox: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._bell = GuardCondition(None, None, context)
        self._wait_set: Any = None

    def call(self, job: Callable[..., T], *arguments: Any) -> T:
        """Have a short job done between two ticks, and return or raise what it does."""
        if threading.get_ident() == self._thread:
            return job(*arguments)
        answer: Future[T] = Future()
        self._mailbox.append((lambda: job(*arguments), answer))
        while not self.closed:
            self._bell.trigger()
            if wait([answer], _LONGEST_WAIT).done:
                return answer.result()
        raise RobotDynamicsError("the node is shutting down")

    def listen(
        self,
        subscription: Subscription,
        callback: Callable[[Any], None],
        drained: Callable[[], None] | None,
    ) -> None:
        """Serve a subscription that was created in `group`."""
        self._listeners += (_Listener(subscription, callback, drained),)
        self._wait_set = None

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back every `period` seconds. Periods that were missed are skipped."""
        self._timers += (_Timer(period, callback, time.monotonic() + period),)

    def turn(self) -> None:
        """Wait for a message, a timer or a job, and run what is ready in that order."""
        timeout, now = _LONGEST_WAIT, time.monotonic()
        for timer in self._timers:
            timeout = min(timeout, timer.due - now)
        if timeout > 0 and not self._mailbox:
            self._wait(timeout)
        # Read before the messages: after a stall, whatever came meanwhile is then taken before a
        # timer can mistake the stall for silence.
        now = time.monotonic()
        for listener in self._listeners:
            listener.drain()
        for timer in self._timers:
            if now >= timer.due:
                timer.due += timer.period * (1 + (now - timer.due) // timer.period)
                timer.callback()
        if self._mailbox:
            job, answer = self._mailbox.popleft()
            try:
                answer.set_result(job())
            except Exception as error:
                answer.set_exception(error)

    def fall_silent(self) -> None:
        """Drop the subscriptions and the timers, and from now on do only jobs."""
        self._listeners, self._timers, self._wait_set = (), (), None

    def close(self) -> None:
        """Refuse all further jobs, and let go of what must not outlive the context."""
        self.closed, self._wait_set = True, None

    def _wait(self, timeout: float) -> None:
        if self._wait_set is None:
            sizes = (len(self._listeners), 1, 0, 0, 0, 0)
            self._wait_set = rclpy_implementation.WaitSet(*sizes, self._context.handle)
        self._wait_set.clear_entities()
        self._wait_set.add_guard_condition(self._bell.handle)
        for listener in self._listeners:
            self._wait_set.add_subscription(listener.subscription.handle)
        self._wait_set.wait(int(timeout * 1e9))
