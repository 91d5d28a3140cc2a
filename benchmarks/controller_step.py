"""A whole controller step beside one `pin.rnea` call, and memory over a million steps."""

import argparse
import itertools
import timeit
from array import array

import numpy as np
import pinocchio as pin
from resident_memory import resident_megabytes
from side_by_side import Report, robot_file, robots

from closed_loop import inner_pose, quintic  # isort: skip

from robot_dynamics.control.controller import Controller
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.laws import MODES
from robot_dynamics.control.reference.goal import Tolerances


class Stepper:
    """Feeds a controller messages, as its node does, while a judged goal is under way."""

    def __init__(self, model, mode):
        joints = model.joint_names[:7]
        self.controller = Controller(model, Settings(joints, mode=mode, autostart=True))
        self.names, self.ticks = model.joint_names, itertools.count(1)
        self.position = array("d", inner_pose(model))
        self.velocity = array("d", np.zeros(model.nv))
        self.step()
        self.send_goal()

    def send_goal(self, duration=1e4):
        controller = self.controller
        if controller.setup.law.follows_reference:
            q = np.array(self.position[:7])
            plan = controller.plan(quintic(controller.joints, q, q + 1e-3, duration))
            controller.follow(plan, Tolerances())

    def step(self):
        t = next(self.ticks) / 1000
        return self.controller.receive(self.names, self.position, self.velocity, t, t)


def times_in_turns(step, arm):
    """Return the seconds of a step and of an rnea call: the least median over 30 turns each."""
    names = {"pin": pin, "arm": arm, "data": arm.createData(), "x": np.full(arm.nv, 0.3)}
    ours, theirs = timeit.Timer(step), timeit.Timer("pin.rnea(arm, data, x, x, x)", globals=names)
    turns = [(ours.repeat(200, 1), np.divide(theirs.repeat(200, 30), 30)) for _ in range(30)]
    return np.median(turns, axis=2).min(axis=0)


def speed(report, robot, path):
    for mode in MODES:
        stepper = Stepper(robots.load(path), mode)
        ours, rnea = times_in_turns(stepper.step, pin.buildModelFromUrdf(path))
        assert stepper.controller.state == "active", stepper.controller.cause
        detail = f"{ours * 1e6:.0f} us against {rnea * 1e6:.2f} us"
        target = 30 if mode == "computed_torque" else None
        report.line(f"{robot}: {mode} step over pin.rnea", ours / rnea, detail, target)


def memory(report, path, steps):
    stepper, sizes = Stepper(robots.load(path), "computed_torque"), []
    for _ in range(100):
        stepper.send_goal()
        for _ in range(steps // 100):
            stepper.step()
        sizes.append(resident_megabytes())
    assert stepper.controller.state == "active", stepper.controller.cause
    detail = f"{sizes[9]:.1f} MB after a tenth, {sizes[-1]:.1f} MB at the end"
    report.line(f"memory over {steps:,} steps, last over first", sizes[-1] / sizes[9], detail, 1.01)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000, help="how many, for the memory")
    steps, report = parser.parse_args().steps, Report()
    for robot in ("iiwa14", "panda"):
        if path := robot_file(robot):
            speed(report, robot, path)
    memory(report, robot_file("panda"), steps)
    report.finish()


if __name__ == "__main__":
    main()
