"""`Arm.simulate`: a geared Panda's speed and its replay of what a hand has shown; a UR5e's force.

The peer for speed is the robot's own clock, against this process's CPU time.
"""

import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
from side_by_side import Report, robots

import robot_dynamics as rd

JOINTS = [f"panda_joint{k}" for k in range(1, 8)]
START = np.array([0.0, -0.4, 0.0, -2.2, 0.0, 1.9, 0.8])
TOOL, SHOWN = "panda_link8", 3.0
TABLE = Path(__file__).resolve().parent.parent / "examples/robots/table.scene.yaml"
ABOVE_TABLE = [0, -1.2, 1.4, -1.77, -1.57, 0]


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


def slide(arm, mode, force, each_tick):
    """Touch down with 40 N, press, slide 10 cm in 4 s, and return `each_tick` of the slide."""
    arm.set(mode="computed_torque")
    arm.move_to(ABOVE_TABLE)
    arm.set(mode=mode)
    pose, seen = arm.read().pose, []
    for tick in range(7000):
        if tick % 40 == 0:
            pose[1, 3] += 0.001 * (tick >= 3000)
            arm.set_target(pose=pose, wrench=[0, 0, -(force if tick >= 2000 else 40), 0, 0, 0])
        arm.wait(0.001)
        seen.append(each_tick())
    return np.array(seen[3000:])


def table_with_an_edge(arm):
    """Return a tick of a stiff table that ends after 5 cm. It gives the tool's speed and height."""
    dyn = rd.Dynamics(arm.model, "pinocchio")
    _, edge, top = dyn.frame_pose(ABOVE_TABLE, "tool0")[:3, 3] + [0, 0.05, -0.002]

    def tick():
        _, y, z = dyn.frame_pose(arm.plant.q, "tool0")[:3, 3]
        velocity = dyn.frame_jacobian(arm.plant.q, "tool0")[:3] @ arm.plant.v
        support = max(2e4 * (top - z) - 200 * velocity[2], 0) * (y < edge and z < top)
        arm.plant.push("tool0", [0, 0, support, 0, 0, 0])
        return np.linalg.norm(velocity), z - top

    return tick


def press(report, preset):
    def simulated(scene=None):
        up = [0, -1.6, 1, -1, -1.6, 0]
        arm = rd.Arm.simulate("ur5e", preset, q0=up, scene=scene)
        arm.start()
        if preset == "geared":
            arm.tune()
        return arm

    on_table, free = simulated(TABLE), simulated()
    for mode, force in itertools.product(("cartesian_impedance", "operational_space"), (10, 40)):
        name = f"{preset}, {mode}, {force} N:"
        felt = slide(on_table, mode, force, lambda: on_table.plant.contact_forces[0, 2])
        error, most = np.abs(felt / force - 1).max(), 0.05 if preset == "ideal" else None
        span = f"{felt.min():.2f} to {felt.max():.2f} N, mean {felt.mean():.2f}"
        report.line(f"{name} force off by", error, span, at_most=most)
        speeds, heights = slide(free, mode, force, table_with_an_edge(free)).T
        sunk = f"it sinks {-100 * heights.min():.1f} cm"
        report.line(f"{name} m/s past the edge", speeds.max(), sunk, 0.25 if force == 10 else None)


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
    for preset in ("ideal", "geared"):
        press(report, preset)
    report.finish()


if __name__ == "__main__":
    main()
