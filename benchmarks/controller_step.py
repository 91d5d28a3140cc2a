"""`Controller.step` in each mode beside one `pin.rnea` call, and memory over a million steps.

Each case replays the same closed-loop run of a 7-joint arm, with a goal under way. A step's time is
the least that it took in any replay, which leaves out the machine's own stalls.
"""

import argparse
import itertools
import time

import numpy as np
import pinocchio as pin
from resident_memory import resident_megabytes
from side_by_side import Report, robot_file, robots

from closed_loop import inner_pose  # isort: skip

import robot_dynamics as rd
from robot_dynamics.control.controller import loop_of
from robot_dynamics.control.laws import MODES

STEPS, REPLAYS = 2000, 15


def own_law(dyn, now):
    a = now.a_ref + 400 * (now.q_ref - now.q) + 40 * (now.v_ref - now.v)
    return dyn.inverse_dynamics(now.q, now.v, a)


CASES = {
    **{mode: {"mode": mode} for mode in MODES},
    "tuned": {"tracking_bandwidth": 45.0, "command_lag": 0.001},
    "adaptive, adapt_links": {"mode": "adaptive", "adapt_links": True},
    "model_rate 100": {"model_rate": 100.0},
    "learning": {},
    "a traced law of one's own": {"mode": own_law},
}


def started(model, name, seconds=0.9 * STEPS / 1000):
    controller = rd.Controller(model, joints=model.joint_names[:7], **CASES[name])
    if name == "learning":
        loop_of(controller).learning.arm(loop_of(controller).setup.robot)
    q = inner_pose(model)[:7]
    controller.start()
    controller.step(0.0, q, 0 * q)
    controller.move_to(q + 0.2, seconds)
    return controller


def recorded(model, name):
    controller, states = started(model, name), []
    plant = rd.Plant(model, inner_pose(model), joints=controller.joints)
    for k in range(1, STEPS + 1):
        states.append((k / 1000, plant.q[:7].copy(), plant.v[:7].copy()))
        plant.command(*controller.step(*states[-1]))
        plant.step()
    assert controller.state == "active", controller.cause
    return states


def times_of(function, calls):
    clock, stamps = time.perf_counter, []
    for arguments in calls:
        stamps.append(clock())
        function(*arguments)
    return np.diff([*stamps, clock()])


def speed(report, robot, path):
    model, arm = robots.load(path), pin.buildModelFromUrdf(path)
    calls = [(arm, arm.createData(), *[np.full(arm.nv, 0.3)] * 3)] * STEPS
    for name in CASES:
        states = recorded(model, name)
        turns = [
            (times_of(started(model, name).step, states), times_of(pin.rnea, calls))
            for _ in range(REPLAYS)
        ]
        ours, theirs = np.min(turns, axis=0)
        step, rnea = np.median(ours), np.median(theirs)
        detail = f"{step * 1e6:.1f} us against {rnea * 1e6:.2f} us"
        target = 6 if name in ("computed_torque", "tuned") else 12
        report.line(f"{robot}: {name}, step over pin.rnea", step / rnea, detail, target)
        tail = np.percentile(ours, 99.9)
        report.line("  99.9th percentile over median", tail / step, f"{tail * 1e6:.0f} us", 10)


def memory(report, path, steps):
    model, sizes, ticks = robots.load(path), [], itertools.count(1)
    controller, q = started(model, "computed_torque", 1e4), inner_pose(model)[:7]
    for _ in range(100):
        controller.move_to(q + 1e-3, 1e4)
        for _ in range(steps // 100):
            controller.step(next(ticks) / 1000, q, 0 * q)
        sizes.append(resident_megabytes())
    assert controller.state == "active", controller.cause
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
