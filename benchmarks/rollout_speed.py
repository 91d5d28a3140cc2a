"""4,096 UR5 rollouts beside mujoco.rollout: RK4, no contacts, the same cores."""

import os
from functools import partial

import mujoco
import mujoco.rollout
import numpy as np
from side_by_side import Report, on_cores, ratios_in_turns, robot_file, robots

from mujoco_peer import mujoco_model  # isort: skip

import robot_dynamics as rd

ROBOTS, STEPS = 4096, 50


def main():
    path = robot_file("ur5")
    model, engine = robots.load(path), mujoco_model(path)
    random = np.random.default_rng(0)
    q0, v0 = random.uniform(-1, 1, (2, ROBOTS, 6))
    taus = random.uniform(-1, 1, (ROBOTS, STEPS, 6))
    start = np.column_stack([np.zeros(ROBOTS), q0, v0])
    report = Report()
    ours = partial(rd.rollout, model, q0, v0, taus)
    for cores in sorted({1, len(os.sched_getaffinity(0))}):
        states = [mujoco.MjData(engine) for _ in range(cores)]
        theirs = partial(mujoco.rollout.rollout, engine, states, start, taus)
        with on_cores(cores):
            median, best = ratios_in_turns(theirs, ours, turns=5)
        detail = f"{best:.1f} between the best turns"
        report.line(f"ur5: rollouts on {cores} core(s), times faster", median, detail, at_least=30)
    apart = np.abs(ours()[0] - theirs()[0][..., 1:7]).max()
    report.line("largest difference between the two, rad", apart, at_most=1e-6)
    report.finish()


if __name__ == "__main__":
    main()
