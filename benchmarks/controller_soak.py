"""The controller and the simulator running free on default settings, under goals and cancels."""

import argparse
import time
from collections import Counter

import numpy as np
from resident_memory import resident_megabytes
from side_by_side import Report

# isort: split
from action_msgs.msg import GoalStatus
from closed_loop import UR_POSE
from controller_clients import UR_JOINTS, Client, move_to, trajectory
from ros_harness import Ros

ENDS = {
    GoalStatus.STATUS_SUCCEEDED: "succeeded",
    GoalStatus.STATUS_CANCELED: "cancelled",
    GoalStatus.STATUS_ABORTED: "aborted",
}


def long_goal():
    """Ten thousand points, whose checking must not starve the loop."""
    times = 2.0 + 0.01 * np.arange(10_000)
    angle = (times - 2.0)[:, None] * np.ones(6) * 2 * np.pi / 9.999
    return trajectory(
        UR_JOINTS, times, UR_POSE + 0.1 * (1 - np.cos(angle)), 0.06284 * np.sin(angle)
    )


def long_round(arm, message):
    feedback = []
    handle = arm.send(message, feedback.append)
    arm.ros.until(lambda: feedback or handle.status == GoalStatus.STATUS_ABORTED, "its check")
    arm.cancel(handle)
    return [ENDS[arm.outcome(handle)[0]]]


def one_round(arm, rng):
    """Send a goal, and let it finish, cancel it or pre-empt it. Return how its goals ended."""

    def send():
        return arm.send(move_to(UR_POSE + rng.uniform(-0.4, 0.4, 6), rng.uniform(1.2, 2.0)))

    handles, fate = [send()], rng.choice(["finish", "cancel", "pre-empt"])
    if fate != "finish":
        time.sleep(rng.uniform(0, 1))
    if fate == "cancel":
        arm.cancel(handles[0])
    elif fate == "pre-empt":
        handles.append(send())
    outcomes = [arm.outcome(handle) for handle in handles]
    return ["pre-empted" if "took over" in why else ENDS[status] for status, _, why in outcomes]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10.0)
    minutes, report, rng = parser.parse_args().minutes, Report(), np.random.default_rng(0)
    ends, sizes, long = Counter(), [], long_goal()
    with Ros() as ros:
        arm = Client(ros, hears_states=False)
        controller = ros.start("controller", {"robot": "ur5e", "autostart": True})
        controller.wait_for("ready")
        ros.start("simulator", {"robot": "ur5e", "initial_positions": UR_POSE.tolist()})
        arm.wait_until("active")
        deadline = time.monotonic() + 60 * minutes
        while time.monotonic() < deadline and "fault:" not in controller.output:
            ends.update(one_round(arm, rng) if len(sizes) % 30 else long_round(arm, long))
            sizes.append(resident_megabytes(controller.pid))
        values = arm.health()[1]
    fifth = max(len(sizes) // 5, 1)
    settled, last = max(sizes[: 2 * fifth]), max(sizes[-2 * fifth :])
    report.line(f"faults in {minutes:g} minutes", bool(values["cause"]), values["cause"], 0.5)
    report.line("goals aborted but for pre-emption", ends["aborted"], str(dict(ends)), 0.5)
    detail = f"peaks of {settled:.1f} MB in the first two fifths, {last:.1f} MB in the last"
    report.line("controller's memory, last over first", last / settled, detail, 1.02)
    for figure in ("state_rate", "step_time_median_us", "latency_median_us", "latency_p99_us"):
        report.line(f"at the end: {figure}", float(values.get(figure, "nan")))
    report.finish()


if __name__ == "__main__":
    main()
