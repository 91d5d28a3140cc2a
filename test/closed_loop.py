"""The controller and the simulated plant in one loop, with no ROS."""

from dataclasses import replace
from functools import cache

import numpy as np
import robots

from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.reference.goal import Tolerances
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.simulation.hardware.motors import Hardware
from robot_dynamics.simulation.plant import Plant

UR_POSE = np.array([0.3, -1.2, 1.0, -1.0, 0.7, 0.2])
load = cache(robots.load)


def quintic(names, q0, q1, duration):
    rest = np.zeros((2, len(names)))
    return Waypoints(names, [0.0, duration], [q0, q1], rest, rest)


def inner_pose(model):
    """A pose away from the limits and from aligned axes."""
    low, high = np.maximum(model.lower_limits, -2.5), np.minimum(model.upper_limits, 2.5)
    return low + (high - low) * np.resize([0.35, 0.3, 0.62, 0.4, 0.66], model.nq)


def swap_in(controller, **model_or_settings):
    controller.adopt(controller.setup.changed(**model_or_settings))


class Loop:
    """An arm under control, one tick after its start. `log` has a row for each tick."""

    def __init__(self, robot="ur5e", q0=None, plant=None, **settings):
        self.model = model = load(robot) if isinstance(robot, str) else robot
        if q0 is None:
            q0 = UR_POSE if model.name.startswith("ur") else inner_pose(model)
        self.controller = ControlLoop(model, Settings(**{"autostart": True, **settings}))
        own = self.controller.settings
        hardware = Hardware(own.hardware, own.effort_scale, None, own.firmware_knows_payload)
        options = {"joints": self.controller.joints, "hardware": hardware, "dt": 1 / own.rate}
        self.plant = Plant(model, q0, **{**options, **(plant or {})})
        self.names = list(self.controller.joints)
        self.index = [model.v_index(name) for name in self.names]
        self.commands, self.positions, self.errors = [], [], []
        self.tick()

    @property
    def q(self):
        return self.plant.q[self.index]

    @property
    def robot(self):
        return self.controller.setup.robot

    def tick(self, spoil=None, deliver=True):
        """Run one tick. `spoil` edits the message, a dict, or returns a list of others."""
        reading = self.plant.read()
        message = {
            "names": self.model.joint_names,
            "position": reading.position.tolist(),
            "velocity": reading.velocity.tolist(),
            "stamp": 100 + reading.time,
        }
        messages = spoil(message) if spoil else None
        answers = [
            self.controller.receive(**each, now=reading.time)
            for each in ([message] if messages is None else messages)
        ]
        for command in filter(None, [*answers, self.controller.check_silence(reading.time)]):
            self.commands.append(command.effort)
            if deliver:
                self.plant.command(*command)
        self.positions.append(self.q)
        if self.controller.time is not None:
            self.errors.append(self.controller.reference.q - self.positions[-1])
        self.plant.step()

    def run(self, seconds, spoil=None):
        """Run, and return the largest tracking error meanwhile."""
        first = len(self.errors)
        for _ in range(round(seconds / self.plant.dt)):
            self.tick(spoil)
        return np.abs(self.errors[first:]).max(initial=0.0)

    def send(self, waypoints, tolerances=None, **options):
        plan = self.controller.plan(waypoints, **options)
        return self.controller.follow(plan, tolerances or Tolerances())

    def move(self, by, duration, tolerances=None):
        start = self.controller.reference.q
        return self.send(quintic(self.names, start, start + by, duration), tolerances)

    def finish(self, goal, timeout=10.0):
        """Run until a goal ends, and return its outcome."""
        deadline = self.plant.time + timeout
        while not goal.outcome:
            assert self.plant.time < deadline, "the goal never ended"
            self.tick()
        return goal.outcome

    def configure(self, **changes):
        swap_in(self.controller, settings=replace(self.controller.settings, **changes))
