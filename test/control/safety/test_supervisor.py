import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from closed_loop import load, quintic, swap_in

from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.laws import MODES
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.reference.goal import Tolerances
from robot_dynamics.errors import RobotDynamicsError

LIMITS, RATE_LIMIT, SCALE = np.array([30.0, 8.0]), 500.0, np.array([2.0, -0.5])
GARBAGE = [math.nan, math.inf, -math.inf, 1e300, -1e9, 400.0, 3.0]


def test_only_an_active_arm_trips_and_only_a_reset_clears_the_cause():
    controller = ControlLoop(load("two_link"))
    controller.step(0.0, [0, 0], [0, 0])
    for event in (lambda: controller.trip("x"), controller.reset, controller.stop):
        event()
        assert controller.status == ("idle", "")
    for stops in (False, True):
        controller.start()
        controller.trip("first")
        controller.trip("second")
        assert controller.status == ("fault", "first")
        if stops:
            controller.stop()
        with pytest.raises(RobotDynamicsError, match="first"):
            controller.start()
        controller.reset()
        assert controller.status == ("idle" if stops else "active", "")


class Events:
    """Random things that can happen to a controller. Each returns the commands that it caused."""

    def __init__(self, controller, rng):
        self.controller, self.rng, self.model = controller, rng, controller.setup.robot.model
        self.q, self.now, self.offset = rng.uniform(-1, 1, 2), 0.0, 50.0

    def state(self, q=None, v=None):
        self.q = np.clip(self.q + self.rng.normal(0, 0.01, 2), -2, 2)
        q, v = self.q if q is None else q, self.rng.normal(0, 2, 2) if v is None else v
        names = self.controller.joints
        return [self.controller.receive(names, q, v, self.now + self.offset, self.now)]

    def garbage(self):
        values = self.rng.choice(GARBAGE, self.rng.integers(4)).tolist()
        return self.state(**{self.rng.choice(["q", "v"]): values})

    def jump(self):
        self.q = self.rng.uniform(-2, 2, 2)

    def clock_step(self):
        self.offset += self.rng.choice([-5.0, -0.05, 0.1, 5.0])

    def silence(self):
        self.now += self.rng.choice([0.01, 0.3])
        return [self.controller.check_silence(self.now)]

    def goal(self):
        start, controller = self.controller.reference.q, self.controller
        move = quintic(controller.joints, start, start + self.rng.normal(0, 0.02, 2), 0.2)
        controller.follow(controller.plan(move), Tolerances())

    def mode(self):
        mode = str(self.rng.choice(list(MODES)))
        swap_in(self.controller, settings=replace(self.controller.settings, mode=mode))

    def payload(self):
        swap_in(self.controller, model=self.model.with_payload(self.rng.uniform(0, 3), "tip"))

    def trip(self):
        self.controller.trip("a test")

    def next(self):
        controller = self.controller
        rare = [self.garbage, self.jump, self.clock_step, self.silence, self.goal, self.mode]
        rare += [self.payload, self.trip, controller.cancel, controller.stop]
        rare += [controller.start, controller.reset] * 3
        self.now += 0.001
        event = self.state if self.rng.random() < 0.85 else rare[self.rng.integers(len(rare))]
        with suppress(RobotDynamicsError):
            return [command for command in event() or [] if command]
        return []


@pytest.mark.parametrize("seed", range(8))
def test_over_any_events_every_output_is_finite_and_within_the_effort_and_rate_limits(seed):
    settings = Settings(
        hardware=list(PROFILES)[seed % len(PROFILES)],
        effort_limits=LIMITS.tolist(),
        torque_rate_limit=RATE_LIMIT,
        effort_scale=SCALE.tolist(),
        integral_rate=seed // 4,
        collision_threshold=20.0 * (seed == 5),
    )
    # The first gravity leaves these limits little to spare. Under the other it can take payloads.
    gravity = (0, 0, -1.0 if seed < len(PROFILES) else -0.3)
    controller = ControlLoop(load("two_link").with_gravity(gravity), settings)
    events, last, last_time, seen = Events(controller, np.random.default_rng(seed)), None, 0, set()
    gaps = [0.0]
    for _ in range(1500):
        was_idle = controller.state == "idle"
        stamp, commands = controller.time, events.next()
        if stamp and stamp != controller.time:
            gaps.append(controller.time - stamp)
        seen.add(controller.state)
        assert not (was_idle and commands)
        for command in commands:
            assert all(np.isfinite(part).all() for part in command if part is not None)
            sent = command.effort * SCALE
            assert (np.abs(sent) <= LIMITS).all()
            if last is not None:
                # By our clock, or by the robot's where that has stepped ahead twice in a row.
                allowed = RATE_LIMIT * max(events.now - last_time, min(gaps[-2:]), 0.001)
                assert np.abs(sent - last).max() <= allowed + 1e-6
            last, last_time = sent, events.now
        last = None if controller.state == "idle" else last
    assert seen == {"idle", "active", "fault"}
