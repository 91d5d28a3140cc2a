"""The plugin's C under the sanitizers, beside a controller or between a front end and a plant."""

import atexit
import shutil
import subprocess
import tempfile
from collections import deque
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from closed_loop import Loop, inner_pose, load

from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.safety.supervisor import Memory
from robot_dynamics.realtime.loop import PluginLoop
from robot_dynamics.realtime.package import ros2_control_package
from robot_dynamics.realtime.programs import EVENTS
from robot_dynamics.realtime.protocol import Cycle, Item, Status, interface_bits, item
from robot_dynamics.realtime.setup import Plugin as Host
from robot_dynamics.realtime.setup import PluginSetup
from robot_dynamics.simulation.hardware.motors import Hardware
from robot_dynamics.simulation.plant import Plant

ROBOT, LAWS = "two_link", ("c_plugin:spring",)
_FLAGS = "-std=c99 -pedantic -Wall -Wextra -Werror"
_SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all"
_CALLS = ("init", "receive", "report", "activate", "update", "step", "deactivate")


def spring(dyn, now):
    return dyn.gravity_torque(now.q) + dyn.mass_matrix(now.q) @ (
        400 * (now.q_ref - now.q) + 40 * (now.v_ref - now.v)
    )


@cache
def program(robot=ROBOT):
    """Return the executable, which is built once."""
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    for path, text in ros2_control_package(load(robot), Settings(laws=LAWS)).files.items():
        (folder / Path(path).name).write_text(text)
    sources = [*folder.glob("*.c"), Path(__file__).parent / "realtime" / "driver.c"]
    # The sanitizers take a minute to compile a larger robot's C.
    flags = [*_FLAGS.split(), *(_SANITIZERS.split() if robot == ROBOT else ()), "-I."]
    subprocess.run(["cc", *flags, *sources, "-lm", "-o", "plugin"], cwd=folder, check=True)
    return folder / "plugin"


class Plugin:
    """Each function of controller.h, with arrays for its arguments and its result."""

    def __init__(self, robot=ROBOT, hardware="effort"):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen([program(robot)], **pipes)
        self.init(interface_bits(PROFILES[hardware].interfaces))

    def __getattr__(self, name):
        def call(*arguments):
            numbers, process = np.hstack([[], *arguments]), self._process
            process.stdin.write(np.append([_CALLS.index(name), len(numbers)], numbers).tobytes())
            process.stdin.flush()
            size = np.frombuffer(process.stdout.read(8))
            assert size.size, "the C has ended: see what the sanitizer printed"
            return np.frombuffer(process.stdout.read(8 * int(size[0])))

        return call

    def __del__(self):
        if process := vars(self).get("_process"):
            process.communicate()


class Twin:
    """Gives the C all that a loop's own runner is given, and compares each tick's outcome."""

    def __init__(self, loop, robot=ROBOT):
        self.runner = runner = loop.runner
        self.plugin, self._host = Plugin(robot, loop.settings.hardware), Host("plugin")
        self._host.laws = self.plugin.report()[len(Status._fields) :].tolist()
        self._items, self._sequence, self._setup, self._tripped = [], 0, None, False
        self.ticks, self.largest_difference = 0, 0.0
        self._send()
        self.plugin.activate(*map(runner.setup.robot.joints.pick, (runner.q, runner.v)))
        self._apply(Memory.stopped)
        for name in ("apply", "control", "hold"):
            own, twin = getattr(runner, name), getattr(self, f"_{name}")
            setattr(runner, name, lambda *x, own=own, twin=twin: twin(*x, own=own))

    def _apply(self, event, *arguments, own=lambda *_: None):
        own(event, *arguments)
        if event in EVENTS:
            self._items.append(item(Item.EVENT, np.hstack([list(EVENTS).index(event), *arguments])))

    def _control(self, time, own):
        self._law_memory = self.runner.setup.law_layout.write(self.runner.law()[1])
        command, news = own(time)
        self._step(time)
        self._tripped = bool(self.runner.read("fault.code"))
        if not self._tripped:
            self._compare(command)
        return command, news

    def _hold(self, time, own):
        command = own(time)
        if not self._tripped:
            self._law_memory = None
            self._step(time)
        self._tripped = False
        if self.runner.read("running"):
            self._compare(command)
        return command

    def _send(self):
        runner, first = self.runner, []
        if self._setup is not runner.setup:
            self._setup, robot = runner.setup, runner.setup.robot
            self._own = PluginSetup(robot.model, robot.settings, robot.dynamics)
            self._own.plugin = self._host
            first = [item(Item.SETUP, self._own.item())]
        self._sequence += 1
        items, self._items = first + self._items, []
        assert not self.plugin.receive(self._own.fingerprint, self._sequence, 0, 1, *items)

    def _step(self, time):
        runner, orders = self.runner, self.runner._orders
        self._items += [item(Item.ORDERS, [0], orders), item(Item.LEAP)]
        self._items.append(item(Item.OTHERS, np.nan_to_num(runner.measured[1:])))
        for k, segment in enumerate(np.split(orders[: 3 * (2 + 6 * len(self._own_q))], 3)):
            self._items.append(item(Item.SEGMENT, [k, -1e12, 1e12], segment))
        # Only what Python has done to the law's memory: the C carries its own from tick to tick.
        if self._law_memory is not None:
            if not np.array_equal(self._law_memory, getattr(self, "_left", None)):
                self._items.append(item(Item.LAW_MEMORY, [0], self._law_memory))
            self._left = runner.setup.law_layout.write(runner.law()[1])
        self._send()
        self._command = self.plugin.step(
            time, self._own_q, runner.setup.robot.joints.pick(runner.v)
        )
        self._report = self.plugin.report()

    @property
    def _own_q(self):
        return self.runner.setup.robot.joints.pick(self.runner.q)

    def _compare(self, effort):
        runner, (sent, *aim) = self.runner, self._command.reshape(3, -1)
        gaps = [sent - effort, aim[0] - runner.read("aim.q"), aim[1] - runner.read("aim.v")]
        self.largest_difference = np.maximum(self.largest_difference, np.abs(gaps).max())
        self.ticks += 1

    def fault(self):
        """Return the fault with which the C began its last tick."""
        runner, start = self.runner, len(Status._fields) + len(self._host.laws) + len(Cycle._fields)
        start += 3 * len(self._own_q) + len(runner.measured) + len(runner._orders)
        return runner.layout.read(self._report[start:]).fault


class Cell(Loop):
    """A plant under the plugin, and a front end whose messages take `delay` ticks to arrive."""

    def __init__(self, robot=ROBOT, plant=None, delay=3, start=True, **settings):
        self.model, self.delay = load(robot), delay
        self._settings = own = Settings(**{"laws": LAWS, "rate": 500, **settings})
        self.plugin, self._mail = Plugin(robot, own.hardware), deque()
        hardware = Hardware(own.hardware, own.effort_scale, None, own.firmware_knows_payload)
        options = {"joints": self.model.joint_names, "hardware": hardware, "dt": 1 / own.rate}
        self.plant = Plant(self.model, inner_pose(self.model), **options | (plant or {}))
        self.names, self.index = self.model.joint_names, list(range(self.model.nv))
        self.commands, self.positions, self.errors = [], [], []
        self.active, self.ticks, self.spoil_report = False, 0, lambda report: report
        self.restart()
        if start:
            self.run(0.02)
            self.controller.start()
            self.run(0.02)
            self.activate()
            self.run(0.02)

    def restart(self, **changes):
        """Put a new front end in the place of the old."""
        settings = Settings(**vars(self._settings) | changes)
        self.controller, self.alive = PluginLoop(self.model, settings, "plugin", 0.04), True

    def shove(self, newtons, seconds):
        self.plant.push(tool := self.model.joints[-1].child, [newtons, 0, newtons, 0, 0, 0])
        self.run(seconds)
        self.plant.push(tool, None)

    def activate(self):
        reading = self.plant.read()
        self._command(self.plugin.activate(reading.position, reading.velocity))
        self.active = True

    def tick(self, spoil=None):
        """Run one cycle. `spoil` edits the plugin's stamp, positions and velocities, a list."""
        reading, loop = self.plant.read(), self.controller
        self.ticks, stamp = self.ticks + 1, 1.8e9 + self.ticks * self.plant.dt
        while self._mail and self._mail[0][0] <= self.ticks:
            self.plugin.receive(self._mail.popleft()[1])
        if self.active:
            state = [stamp, reading.position.copy(), reading.velocity.copy()]
            self._command(self.plugin.update(*(spoil(state) or state) if spoil else state))
            self.plant.step()
        self.positions.append(self.q)
        report = self.plugin.report().copy() if self.ticks % 2 else None
        if self.alive and report is not None:
            loop.receive(self.names, reading.position, reading.velocity, stamp, stamp)
            for _ in loop.hear([self.spoil_report(report)]):
                self.errors.append(loop.reference.q - loop.runner.read("seen.q"))
            if (message := loop.message()) is not None:
                self._mail.append((self.ticks + self.delay, message))

    def _command(self, command):
        effort, position, velocity = command.reshape(3, -1)
        self.commands.append(effort)
        pd = PROFILES[self._settings.hardware].motor_pd
        self.plant.command(effort, *([position, velocity] if pd else []))
