"""`Arm.simulate` on a geared Panda: its speed, and how well it replays what a hand has shown.

The peer for speed is the robot's own clock, against this process's CPU time.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from side_by_side import Report, robots

import robot_dynamics as rd

JOINTS = [f"panda_joint{k}" for k in range(1, 8)]
START = np.array([0.0, -0.4, 0.0, -2.2, 0.0, 1.9, 0.8])
TOOL, SHOWN = "panda_link8", 3.0


def speed(arm):
    """Return the best of several moves, in times real time."""
    ratios = []
    for k in range(10):
        began = arm.read().time, time.process_time()
        arm.move_to(START + 0.4 * (k % 2 == 0), seconds=2)
        ratios.append((arm.read().time - began[0]) / (time.process_time() - began[1]))
    return max(ratios)


def lead_by_hand(arm):
    """Pull the floating tool along a loop by a spring, with a tremor, and let go on the way."""
    origin = before = arm.read().pose[:3, 3]
    for t in np.arange(0, SHOWN, 0.005):
        hand = origin + 0.15 * np.array([np.cos(1.6 * t) - 1, np.sin(1.6 * t), np.sin(t) ** 2])
        place = arm.read().pose[:3, 3]
        force = 600 * (hand - place) - 40 * (place - before) / 0.005 + 2 * np.sin(60 * t)
        arm.plant.push(TOOL, [*force, 0, 0, 0])
        arm.wait(0.005)
        before = place
    arm.plant.push(TOOL, None)


def teach_and_replay(report, arm, folder):
    arm.set(mode="gravity_compensation", friction_compensation=0.5, float_damping=2)
    with arm.record(folder / "shown.csv") as shown:
        lead_by_hand(arm)
    arm.set(mode="computed_torque")
    arm.wait(1)
    path = rd.retime(arm.model, shown.path, taught=True).trajectory.select(JOINTS)
    arm.move_to(path.position[0])
    with arm.record(folder / "replay.csv") as replay:
        arm.follow(shown.path, taught=True)
    table = np.genfromtxt(replay.path, delimiter=",", names=True, deletechars="")
    q, reference = (np.array([table[j + x] for j in JOINTS]).T for x in ("", ".reference"))
    moving = table["time"][np.abs(np.gradient(reference, axis=0)).max(axis=1) > 1e-7]
    nearest = max(np.abs(path.position - row).max(axis=1).min() for row in q)
    sweep = f"the joints sweep up to {np.ptp(path.position, axis=0).max():.2f} rad"
    report.line("a replay leaves the smoothed path by, in mrad", 1e3 * nearest, sweep, at_most=10)
    report.line("and its reference by", 1e3 * np.abs(q - reference).max(), at_most=10)
    longer = abs(np.ptp(moving) / shown.duration - 1)
    report.line("its duration differs by a share of", longer, at_most=0.05)


def main():
    report, model = Report(), robots.load("example:panda")
    with (
        rd.Arm.simulate(model, "geared", q0=START, joints=JOINTS, tool_frame=TOOL) as arm,
        tempfile.TemporaryDirectory() as folder,
    ):
        arm.start()
        arm.tune()
        report.line("tuned, at 1 kHz, times real time", speed(arm), at_least=20)
        teach_and_replay(report, arm, Path(folder))
    report.finish()


if __name__ == "__main__":
    main()
