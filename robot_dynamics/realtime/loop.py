"""The front end: a control loop that leads the plugin, and checks each of its ticks."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.checked_dynamics import CheckedDynamics
from robot_dynamics.control.core.findings import DISAGREEMENT, Finding
from robot_dynamics.control.core.hardware import Command
from robot_dynamics.control.core.robot import Snapshot
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.control.reference.motion import Motion
from robot_dynamics.control.safety.stability import Pace, check_stability
from robot_dynamics.control.safety.supervisor import IDLE, Memory
from robot_dynamics.control.setup import Setup
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.model.model import Model
from robot_dynamics.realtime.protocol import Leader, Rejection, Status
from robot_dynamics.realtime.runner import Record, RemoteRunner
from robot_dynamics.realtime.setup import Plugin, PluginSetup

# In N m. Rounding gives about 1e-12, and no motor can tell this.
_LARGEST_DIFFERENCE = 1e-4
_LEAST_PATIENCE, _STALL = 1.0, 0.05
# Reading every tick of a longer backlog would turn an overload into a lasting delay.
_LONGEST_BACKLOG = 50
_UNANSWERED_REPORTS = 200
_EARLIER = "an earlier run of this node had latched a fault in the plugin: see its log"
_NO_MEMORY = np.empty(0)


class PluginLoop(ControlLoop):
    """Give it each report through `hear`, and send each `message`.

    Joint states serve it while the plugin is inactive, and for the joints that are not commanded.
    """

    runner_type = RemoteRunner
    runner: RemoteRunner

    def __init__(self, model: Model, settings: Settings, name: str, look_ahead: float) -> None:
        setup = PluginSetup(model, settings, CheckedDynamics(model, settings.backend))
        self.plugin = setup.plugin = Plugin(name)
        super().__init__(model, settings, setup)
        self.runner.look_ahead = look_ahead
        self.notices: deque[str] = deque(maxlen=8)
        """Warnings, for the caller to take."""
        self._flags = [self.runner.place(x) for x in ("fault.code", "verdict.code", "doubt.code")]
        self._others: Array | None = None
        self._silence = self._checked = self._leader = self._rejected = 0.0
        self._unanswered_reports = 0
        self._taken_at, self._may_resume = 0.0, True

    @property
    def unready(self) -> str:
        return self.plugin.why_not(self.runner.setup) or super().unready

    def start(self) -> None:
        runner = self.runner
        if self.state == IDLE and not (self.cause or self.unready):
            if runner.mirrors and self._leader == Leader.PRESENT and self._may_resume:
                raise RobotDynamicsError(f"another node leads the plugin '{self.plugin.name}'")
            self._check(self.setup)
            self._take_over(with_law=True)
        super().start()

    def stop(self) -> list[Command]:
        """Go idle. A plugin that is still active goes on holding the arm."""
        self.runner.release()
        self._may_resume = False
        super().stop()
        return []

    def steer(
        self, motion: Motion, why: str, fade: Motion | None = None, judged: bool = False
    ) -> None:
        self.runner.continues = True
        try:
            super().steer(motion, why, fade, judged)
        finally:
            self.runner.continues = False

    def receive(
        self,
        names: Sequence[str],
        position: Sequence[float],
        velocity: Sequence[float],
        stamp: float,
        now: float,
        behind: bool = False,
    ) -> None:
        if not (self.runner.mirrors or self._active):
            super().receive(names, position, velocity, stamp, now, behind)
            return
        state = self.state_monitor.update(names, position, velocity, stamp, now)
        if state and len(state.q) > len(self.joints):
            self._others = np.append(state.q, state.v)
        # The hand-over waits for a command, and may go on once the plugin has its setup.
        if self._active and self.plugin.status and self.plugin.status.accepted >= self._taken_at:
            self.command = self.command or self._coast(0.0)

    def catch_up(self) -> None:
        if not (self.runner.mirrors or self._active):
            super().catch_up()

    def check_silence(self, now: float) -> None:
        patience = max(_LEAST_PATIENCE, self.state_monitor.timeout)
        # A stall of this process is no silence of the plugin's.
        self._silence += min(max(now - self._checked, 0.0), _STALL)
        self._checked = now
        if self.plugin.status and self._silence > patience:
            self.trip(f"no report from the plugin '{self.plugin.name}' for {patience:g} s")
            self.plugin.status, self.runner.mirrors = None, False
        if not self.runner.mirrors:
            super().check_silence(now)

    def message(self) -> Array | None:
        """Return what to send to the plugin now, if anything."""
        if len(self.runner.q) > len(self.joints) and not (self.runner.mirrors or self.command):
            self._others = self.runner.measured[1:] if self.time is not None else None
        return self.runner.message(self._others)

    def hear(self, reports: Sequence[Array]) -> Iterator[None]:
        """Take the reports that have come, and yield after each of their ticks."""
        runner, records = self.runner, []
        for report in reports:
            if (
                len(report) > len(Status._fields)
                and np.isfinite(report[: len(Status._fields)]).all()
            ):
                self._silence = 0.0
                records += runner.records(self._read_status(report))
        stride = 1 if self.tuning else 1 + len(records) // _LONGEST_BACKLOG
        for record in records[::-stride][::-1]:
            if self._read_record(record, record is records[-1]):
                yield
        if runner.mirrors and not (self.plugin.status and self.plugin.status.active):
            self._give_up(f"the plugin '{self.plugin.name}' was deactivated")
            runner.mirrors = False

    def _read_status(self, report: Array) -> Array:
        """Note a report's status, and return its records if they are for this robot."""
        plugin, runner, size = self.plugin, self.runner, len(Status._fields)
        before, status = plugin.status, Status(*report[:size].tolist())
        end = size + int(status.laws)
        plugin.laws, plugin.status = report[size:end].tolist(), status
        if before and status.rejected > before.rejected and status.rejection in list(Rejection):
            why = Rejection(int(status.rejection)).name.lower().replace("_", " ")
            self.notices.append(f"the plugin '{plugin.name}' rejected a message as {why}")
        stuck = before and before.accepted == status.accepted != runner.sequence
        if not stuck:
            self._unanswered_reports, self._rejected = 0, status.rejected
        self._unanswered_reports += 1
        if self._unanswered_reports > _UNANSWERED_REPORTS:
            self._unanswered_reports = 0
            # One that was lost makes the plugin reject the rest. Late ones will still come.
            if status.rejected > self._rejected:
                self._rejected = status.rejected
                runner.start_anew(status.accepted)
                if runner.leads and not plugin.why_not(runner.setup):
                    self._take_over(with_law=True)
            self.trip(f"the plugin '{plugin.name}' has not taken this node's messages")
        elif not runner.leads:
            goes_on = before and before.accepted <= status.accepted
            runner.sequence = max(runner.sequence if goes_on else 0.0, status.accepted)
        return report[end:] if status.fingerprint == runner.setup.fingerprint else report[:0]

    def _read_record(self, record: Record, last: bool) -> bool:
        runner, cycle, before = self.runner, record.cycle, self.runner.flat[self._flags]
        lapsed = runner.mirrors and runner.leads and cycle.lapses != runner.lapses
        runner.lapses, was_led, self._leader = cycle.lapses, self._leader, cycle.leader
        if not record.memory[runner.place("seen.exists")]:
            return False
        if lapsed:
            runner.forget_orders()
        first = not runner.mirrors
        runner.mirror(record, last or lapsed)
        if self._may_resume and cycle.leader == Leader.SILENT:
            self._resume(cycle.checksum, first or was_led != Leader.SILENT)
        if lapsed:
            why = "was silent" if cycle.leader == Leader.SILENT else "was late"
            self._give_up(f"the plugin braked, as this node {why}: is the machine overloaded?")
        if first or (runner.flat[self._flags] != before).any():
            self._read_news(_EARLIER)
        if self._active and cycle.leader == Leader.PRESENT:
            self._cross_check(record)
        self.advance(float(runner.flat[0]))
        return True

    def _resume(self, checksum: float, is_news: bool) -> None:
        """Pick up from a front end that has died, if that had these very parameters."""
        runner = self.runner
        if checksum == runner.setup.checksum and not self.unready:
            self._take_over(with_law=False)
            runner.flat[runner.place("running")] = 1.0
            self._read_news(_EARLIER)
            if self.setup.law.update_period:
                self._restart_law()
        elif is_news:
            self.notices.append(
                "the plugin holds the arm with other parameters than this node's. Check these, and "
                "the payload, and then call ~/start"
            )

    def _take_over(self, with_law: bool) -> None:
        self.runner.take_over(with_law)
        self._taken_at = self.runner.sequence + 1
        self._may_resume, self.command = False, None

    def _give_up(self, why: str) -> None:
        if (
            self.has_goal
            or self.tuning
            or (self._motion and self._motion.end > self.runner.flat[0])
        ):
            self.notices.append(why)
        self._end_goal(why)
        if self.tuning:
            self.tuning(f"tuning stopped: {why}")
        self._follow(None)
        self._exert(np.zeros(6))

    def _cross_check(self, record: Record) -> None:
        """Run the same tick with Pinocchio, and trip unless it gives what the plugin has sent."""
        setup, memory = self.runner.setups.get(record.cycle.checksum), record.memory
        if not setup or memory[fault := self.runner.place("fault.code")]:
            return
        inputs = (memory, record.law_memory, record.orders, record.measured)
        after, _, effort, _ = setup.control(setup.flat, setup.law_flat, *inputs)
        self.runner.note_difference(after)
        if after[fault] >= DISAGREEMENT:
            self._event(Memory.tripped, Finding(*after[fault : fault + 4].tolist()))
            return
        if after[fault]:
            inputs = (after, _NO_MEMORY, record.orders, record.measured)
            effort = setup.hold(setup.flat, setup.hold_flat, *inputs)[2]
        scale = setup.parameters.output.scale
        if not (gaps := abs((effort - record.effort) * scale)).max() <= _LARGEST_DIFFERENCE:
            i, joints = int(gaps.argmax()), setup.robot.joints
            self.trip(
                f"the plugin sent {record.effort[i] * scale[i]:.9g} {joints.units(i)[1]} to joint "
                f"'{joints.names[i]}', and the same tick with Pinocchio gives "
                f"{effort[i] * scale[i]:.9g}. Generate it again, and build it with no fast math"
            )

    def _check(self, setup: Setup, before: Setup | None = None) -> None:
        if self.runner.mirrors:
            super()._check(setup, before)
        else:
            # How often joint states reach this process says nothing of the plugin's pace.
            q = self.runner.read("seen.q")
            check_stability(setup.robot, q, Pace(), before.robot if before else None)

    def _coast(self, dt: float) -> Command:
        return Command(np.zeros(len(self.joints)))

    def _steerable(self) -> Snapshot:
        """Return the last state, with the time and the reference at which a motion can begin."""
        now, (time, reference) = super()._steerable(), self.runner.ahead
        if not self.runner.mirrors:
            raise Refusal(f"the plugin '{self.plugin.name}' is not active")
        return now._replace(time=time, reference=reference)
