"""A runner whose ticks happen in the plugin: it sends what changes, and mirrors the memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import UNBOUNDED
from robot_dynamics.control.reference.braking import Braking
from robot_dynamics.control.reference.motion import Motion, Splines
from robot_dynamics.control.runner import Runner
from robot_dynamics.control.safety.supervisor import Memory
from robot_dynamics.control.setup import Setup
from robot_dynamics.realtime.feeds import Feed, on_grid
from robot_dynamics.realtime.programs import EVENTS
from robot_dynamics.realtime.protocol import FEEDS, Cycle, Heading, Item, item
from robot_dynamics.realtime.setup import PluginSetup
from robot_dynamics.trajectory.spline import Sample

_KEPT_SETUPS = 8


class Record(NamedTuple):
    """One tick of the plugin's: what it sent, and the inputs from which it did."""

    cycle: Cycle
    effort: Array
    measured: Array
    orders: Array
    memory: Array
    law_memory: Array


class RemoteRunner(Runner):
    """While it `mirrors`, the memory is the plugin's, with the events that are on their way.

    Otherwise it runs the tick of an idle controller itself, whose commands go nowhere.
    """

    setup: PluginSetup

    def __init__(self, setup: PluginSetup) -> None:
        self.look_ahead = 0.0
        self.leads = self.mirrors = False
        self.sequence = self.lapses = 0.0
        """Of the last message that was sent, and as last reported."""
        self.setups = {setup.checksum: setup}
        self.continues = False
        """Set while a motion is fed that takes over from `ahead`."""
        self._items: list[Array] = []
        self._events: list[tuple[float, Any, tuple[Any, ...]]] = []
        self._law_changes: list[tuple[float, Array | None]] = []
        super().__init__(setup)
        # A path of None has always run out, so the plugin brakes rather than follow it to zero.
        count = setup.robot.joints.count
        self._feeds = {x: Feed(count, -UNBOUNDED if x == "path" else UNBOUNDED) for x in FEEDS}
        self._fixed = self._order_places[f"{FEEDS[-1]}.coefficients"].stop
        self._sent_orders = b""
        self._effort, self._newest, self._answered = np.zeros(count), 0.0, True
        self.ahead = (0.0, self.reference())
        """The first stamp at which a new motion can begin, and the reference there."""
        self._held: Braking | None = None

    def records(self, numbers: Array) -> list[Record]:
        """Return the records that follow a report's status."""
        n, head, found = len(self._effort), len(Cycle._fields), []
        a = head + 3 * n
        b = a + len(self.measured)
        c = b + len(self._orders)
        d = c + len(self.flat)
        while len(numbers) >= d and d <= numbers[0] <= len(numbers):
            x, numbers = numbers[: int(numbers[0])], numbers[int(numbers[0]) :]
            cycle = Cycle(*x[:head].tolist())
            found.append(Record(cycle, x[head : head + n], x[a:b], x[b:c], x[c:d], x[d:]))
        if found and math.isfinite(newest := found[-1].measured[0]):
            self._newest, self._answered = float(newest), False
        return found

    def mirror(self, record: Record, last: bool) -> None:
        """Take up a record's memory. Unless it is the `last`, it may be taken up only in part."""
        cycle, flat, self._effort = record.cycle, record.memory.copy(), record.effort
        own = self._places["largest_difference"]
        flat[own], self.mirrors = self.flat[own], True
        self._events = [entry for entry in self._events if entry[0] > cycle.applied]
        if self._events and not last:
            flat[self._seen.end :] = self.flat[self._seen.end :]
        elif self._events:
            memory = self.layout.read(flat)
            for _, event, arguments in self._events:
                memory = event(memory, *arguments)
            flat = self.layout.write(memory)
        flat[self._places["running"]] *= self.leads
        self.flat, self.delay = flat, self._newest - flat[0] + self.look_ahead

        self._law_changes = [entry for entry in self._law_changes if entry[0] > cycle.applied]
        added = [change for _, change in self._law_changes if change is not None]
        if cycle.checksum == self.setup.checksum and len(added) == len(self._law_changes):
            self._law_flat = sum(added, record.law_memory)

    def note_difference(self, memory: Array) -> None:
        """Keep the largest difference between the back ends from a tick that has checked them."""
        own = self._places["largest_difference"]
        self.flat[own] = max(self.flat[own], memory[own])

    def take_over(self, with_law: bool) -> None:
        """Begin to lead: send the setup, and orders that ask for nothing."""
        self.leads = True
        self.adopt(self.setup, with_law)
        self.forget_orders()
        self.apply(Memory.retuned, 0.0)

    def release(self) -> None:
        """Leave the plugin to hold the arm by itself."""
        self._send(Item.LEAP)
        self.leads = False

    def forget_orders(self) -> None:
        """Follow the plugin in dropping all motions."""
        self._events = [entry for entry in self._events if entry[1] is not Memory.steered]
        self._sent_orders = b""
        for name in FEEDS:
            self.feed(name, None)

    def start_anew(self, accepted: float) -> None:
        """Give up the messages that the plugin has not accepted."""
        self.sequence, self._events, self._law_changes, self._items = accepted, [], [], []

    def message(self, others: Array | None) -> Array | None:
        """Return what to send now, if anything. `others` is the whole model's q and v."""
        if self.leads:
            self._feed_ahead()
            if (orders := self._orders[self._fixed :]).tobytes() != self._sent_orders:
                self._sent_orders = orders.tobytes()
                self._send(Item.ORDERS, [self._fixed], orders)
        due, self._answered = self._items or (self.leads and not self._answered), True
        if not due:
            return None
        if others is not None:
            self._send(Item.OTHERS, others)
        self.sequence += 1
        heading = Heading(self.setup.fingerprint, self.sequence, self.lapses, float(self.leads))
        items, self._items = self._items, []
        return np.concatenate([heading, *items])

    def apply(self, event: Callable[..., Memory], *arguments: Any) -> None:
        super().apply(event, *arguments)
        if self.leads or (self.mirrors and event is Memory.reset):
            self._events.append((self.sequence + 1, event, arguments))
            numbers = np.hstack([list(EVENTS).index(event), *arguments])
            self._items.append(item(Item.EVENT, numbers))

    def remember(self, memory: Any) -> None:
        # As a difference, since the plugin goes on adding to its sums while this is on its way.
        before = self._law_flat
        super().remember(memory)
        self._change_law(self._law_flat - before)

    def restart_law(self) -> None:
        super().remember(self.setup.law.begin())
        self._change_law(None)

    def adopt(self, setup: Setup, new_law: bool) -> None:
        assert isinstance(setup, PluginSetup)
        self.setups.pop(setup.checksum, None)
        self.setups = dict([*self.setups.items(), (setup.checksum, setup)][-_KEPT_SETUPS:])
        self._send(Item.SETUP, setup.item())
        super().adopt(setup, new_law)

    def feed(self, name: str, motion: Motion | None) -> None:
        feed, now = self._feeds[name], self._newest
        if name == "effort" or not self.continues:
            feed.replace(motion, -UNBOUNDED, now)
            if motion and name == "path":
                self._send(Item.LEAP)
            return
        if held := self._held:
            # The plugin stops braking at once, so until the motion begins its path is that braking.
            self._feeds["fade"].replace(None, -UNBOUNDED, now)
            self._feeds["path"].replace(
                Splines((float(held.start), held.spline())), -UNBOUNDED, now
            )
            self._feeds["path"].extend(now, -UNBOUNDED, self.ahead[0])
            self._held = None
        feed.replace(motion, self.ahead[0], self.ahead[0])

    def feeds(self, name: str) -> bool:
        return self._feeds[name].motion is not None

    def control(self, time: float) -> tuple[Array, float]:
        return self._effort, -1.0

    def hold(self, time: float) -> Array:
        return self._effort if self.mirrors else super().hold(time)

    def _feed_ahead(self) -> None:
        now, read = self._newest, self.read
        cut = on_grid(now + self.look_ahead)
        far = cut + self._orders[self._order_places["state_timeout"]]
        for k, feed in enumerate(self._feeds.values()):
            feed.extend(now, cut, far)
            while feed.unsent:
                entry = feed.unsent.pop(0)
                self._send(Item.SEGMENT, [k], entry)
        self._held = None
        if read("brake_next"):
            self._held = Braking(*Sample.at_rest(still := read("seen.reference.q"))[:2], still, now)
        elif read("brakes") or not self.feeds("path"):
            self._held = Braking(*(read(f"braking.{name}") for name in Braking._fields))
        if self._held:
            self.ahead = (cut, self._held.sample(cut))
        else:
            path, fade = (self._feeds[name].at(cut).sample(cut) for name in FEEDS[:2])
            self.ahead = (cut, Sample(*np.add(path, fade)))

    def _change_law(self, change: Array | None) -> None:
        if self.leads:
            self._law_changes.append((self.sequence + 1, change))
            numbers = self._law_flat if change is None else change
            self._send(Item.LAW_MEMORY, [change is not None], numbers)

    def _send(self, kind: Item, *parts: Iterable[float]) -> None:
        if self.leads:
            self._items.append(item(kind, *parts))
