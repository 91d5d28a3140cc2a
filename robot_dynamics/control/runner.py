"""Running the compiled tick: its memory, its orders and the tasks between ticks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Layout
from robot_dynamics.control.core.findings import Finding
from robot_dynamics.control.core.robot import Snapshot
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.log import Log
from robot_dynamics.control.reference.motion import Motion, Segment
from robot_dynamics.control.safety.supervisor import Memory
from robot_dynamics.control.setup import Setup
from robot_dynamics.control.tick import Measured, Orders
from robot_dynamics.trajectory.spline import Sample

Task = Iterator[float]
"""Work between ticks. It yields the stamp after which it wants to go on, and must be quick."""

# The tick's own clock may round to the other side of a segment's end.
_EARLY = 1e-6
_NO_MEMORY = np.empty(0)


class Runner:
    """The tick's inputs as flat vectors. A tick replaces `flat`, and never changes it."""

    def __init__(self, setup: Setup) -> None:
        robot, q = setup.robot, setup.robot.model.neutral()
        blank, orders = Memory.blank(robot), Orders.none(robot.joints.count)
        self.layout, self._seen = Layout(blank), Layout(blank.seen)
        self.flat, self._places = self.layout.write(blank), dict(self.layout.places())
        self._order_layout = Layout(orders)
        self._orders = self._order_layout.write(orders)
        self._order_places = dict(self._order_layout.places())
        self.measured = Layout(Measured(0.0, q, q)).write(Measured(0.0, q, 0 * q))
        self.q, self.v = self.measured[1:].reshape(2, -1)
        """Where the next state goes."""
        self._nothing = Segment.nothing(robot.joints.count)
        self._motions: dict[str, list[Any]] = {}
        self._tasks: list[list[Any]] = []
        self._due = -math.inf
        self.delay = 0.0
        """How long after the last state's stamp an order can first reach the tick."""
        self.setup = setup
        self.restart_law()

    @property
    def memory(self) -> Memory:
        """The tick's memory. `read` is quicker."""
        return self.layout.read(self.flat)

    def read(self, name: str) -> Any:
        """Return one field of the memory, by its dotted name. An array is not to be changed."""
        return self.flat[self._places[name]]

    def place(self, name: str) -> Any:
        """Return where such a field lies in `flat`."""
        return self._places[name]

    def finding(self, name: str) -> Finding:
        """Return the memory's fault, doubt or verdict."""
        first = self._places[f"{name}.code"]
        return Finding(*self.flat[first : first + 4].tolist())

    def snapshot(self) -> Snapshot | None:
        """Return the last good state, if there is one. Any thread may ask."""
        seen, robot = self._seen.read(self.flat), self.setup.robot
        own = (robot.joints.pick(seen.q), robot.joints.pick(seen.v), seen.gravity)
        state = (float(seen.time), seen.q, seen.v, *own, robot.mass_matrix(seen.q), seen.reference)
        return Snapshot(*state) if seen.exists else None

    def reference(self) -> Sample:
        """Return the reference at the last good state."""
        first, n = self._places["seen.reference.q"].start, len(self._nothing.coefficients[0])
        return Sample(*self.flat[first : first + 3 * n].reshape(3, n))

    def log(self) -> Log:
        """Return an empty log, for a task to fill."""
        return Log(self._seen, lambda: self.flat)

    def law(self) -> tuple[Law[Any], Any]:
        """Return the law and what it remembers. Any thread may ask."""
        while len(flat := self._law_flat) != (setup := self.setup).law_layout.end:
            pass  # another thread is half-way through `adopt`
        return setup.law, setup.law_layout.read(flat)

    def remember(self, memory: Any) -> None:
        """Replace what the law remembers."""
        self._law_flat = self.setup.law_layout.write(memory)

    def restart_law(self) -> None:
        """Have the law begin anew."""
        self.remember(self.setup.law.begin())

    def adopt(self, setup: Setup, new_law: bool) -> None:
        """Go on with other parameters, and with a law that begins anew or that goes on."""
        self.setup = setup
        if new_law:
            self.restart_law()

    def apply(self, event: Callable[..., Memory], *arguments: Any) -> None:
        """Change the memory by one of its methods."""
        self.flat = self.layout.write(event(self.memory, *arguments))

    def order(self, name: str, value: Any) -> None:
        """Set one of the orders that is a number or a record of them."""
        if isinstance(value, tuple):
            for field, part in zip(value._fields, value, strict=True):  # type: ignore[attr-defined]
                self.order(f"{name}.{field}", part)
        else:
            self._orders[self._order_places[name]] = value

    def feed(self, name: str, motion: Motion | None) -> None:
        """Keep the orders' path, fade or effort on the present segment of a motion, or at 0."""
        place = self._order_places[f"{name}.zero"]
        coefficients = self._orders[self._order_places[f"{name}.coefficients"]].reshape(6, -1)
        self._motions[name], self._due = [-math.inf, motion, place, coefficients], -math.inf

    def feeds(self, name: str) -> bool:
        """Return whether that order follows a motion."""
        return name in self._motions and self._motions[name][1] is not None

    def schedule(self, task: Task) -> None:
        """Run a task after the next tick, and from then on as it asks."""
        self._tasks.append([-math.inf, task])
        self._due = -math.inf

    def wake(self) -> None:
        """Run every task after the next tick, whatever it has asked for."""
        for entry in self._tasks:
            entry[0] = self._due = -math.inf

    def control(self, time: float) -> tuple[Array, float]:
        """Run the law's tick on `q` and `v`. Return its command, and its news.

        That is above 0 where the tick has some, and else below 0 where tasks may be due.
        """
        setup, self.measured[0] = self.setup, time
        if due := time >= self._due:
            self._feed(time)
        self.flat, self._law_flat, command, news = setup.control(
            setup.flat, setup.law_flat, self.flat, self._law_flat, self._orders, self.measured
        )
        return command, news or -float(due)

    def hold(self, time: float) -> Array:
        """Run the tick of a fault, or of an idle controller, and return its command."""
        setup, self.measured[0] = self.setup, time
        self.flat, _, command, _ = setup.hold(
            setup.flat, setup.hold_flat, self.flat, _NO_MEMORY, self._orders, self.measured
        )
        return np.asarray(command)

    def run_tasks(self, time: float) -> None:
        """Give each task that is due its turn."""
        tasks, self._tasks, self._due = self._tasks, [], math.inf
        for entry in tasks:
            if time >= entry[0]:
                entry[0] = next(entry[1], None)
        self._tasks += [entry for entry in tasks if entry[0] is not None]
        dues = [entry[0] for entry in (*self._tasks, *self._motions.values())]
        self._due = min(dues, default=math.inf)

    def _feed(self, time: float) -> None:
        # A stream would take every step of a jump in time, on which the tick is about to trip.
        if time - self.flat[0] > max(self._orders[-1], 2 * self.setup.robot.period):
            return
        for entry in self._motions.values():
            due, motion, place, coefficients = entry
            if time >= due:
                segment, until = motion.segment(time) if motion else (self._nothing, math.inf)
                self._orders[place], self._orders[place + 1], coefficients[:] = segment
                entry[0] = until - _EARLY
