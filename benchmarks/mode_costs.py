"""A whole controller step in each mode, beside one in `computed_torque`."""

import time
from dataclasses import replace

from controller_step import Stepper
from side_by_side import Report, best_times, robot_file, robots

from robot_dynamics.control.core.task_space import position_of, quaternion_of, rotation_of
from robot_dynamics.control.core.tool import Tool
from robot_dynamics.control.laws import MODES
from robot_dynamics.control.reference.pose_target import PoseTarget

# Adaptive control learns on every twentieth step, so steps are timed twenty at a time.
BATCH = 20
CASES = {
    **{mode: {"mode": mode} for mode in MODES},
    "adaptive, adapt_links": {"mode": "adaptive", "adapt_links": True},
    "computed_torque, model_rate 100": {"model_rate": 100.0},
    "computed_torque, learning": {},
    "computed_torque, pose stream": {},
    "operational_space, pose stream": {"mode": "operational_space"},
    "cartesian_impedance, pose stream": {"mode": "cartesian_impedance"},
}


def stepping(model, name):
    """Return a stepper that is kept busy, as the arm never answers its commands."""
    stepper = Stepper(model, "computed_torque")
    controller = stepper.controller
    options = {"adaptation_dead_zone": 0.0, "adaptation_rate": 1e-6, "stream_timeout": 1e6}
    settings = replace(controller.settings, **options, **CASES[name])
    controller.adopt(controller.setup.changed(settings=settings))
    robot = controller.setup.robot
    if "learning" in name:
        controller.learning.arm(robot)
        stepper.send_goal(duration=100.0)
    if "stream" in name:
        tool = Tool(robot)
        pose = tool.pose(controller.tick.q, tool.name).ravel()
        controller.aim(PoseTarget(robot, position_of(pose), quaternion_of(rotation_of(pose))))
    # The blend after a change of settings is over by then.
    for _ in range(300):
        stepper.step()
    return stepper


def main():
    report = Report()
    model = robots.load(robot_file("panda"))
    steppers = [stepping(model, name) for name in CASES]
    statements = [f"for _ in range({BATCH}): steppers[{k}].step()" for k in range(len(CASES))]
    # A batch outlasts a time slice, so other processes' time must not count.
    best = best_times(statements, {"steppers": steppers}, 6.0, time.thread_time)
    times = dict(zip(CASES, best, strict=True))
    for (name, seconds), stepper in zip(times.items(), steppers, strict=True):
        assert stepper.controller.state == "active", stepper.controller.cause
        ratio, detail = seconds / times["computed_torque"], f"{seconds / BATCH * 1e6:.0f} us"
        report.line(f"panda: {name} over computed_torque", ratio, detail, at_most=3)
    report.finish()


if __name__ == "__main__":
    main()
