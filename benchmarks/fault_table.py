"""Faulty sensors, motors and loads on the geared arms of ../shared/arms/plants.py, in MuJoCo.

Each fault is put on each joint, at rest and in the middle of a move of 0.8 rad in 1.5 s. The figure
is how far any joint is from its reference, in rad, up to the fault, or in all if none comes.
Arguments choose arms or cases by name, as in `fault_table.py tuned ur5e reversed`.
"""

import itertools
import sys
from functools import partial
from typing import NamedTuple

import numpy as np
from side_by_side import Report
from tuning_table import Control, plants, tuned

STROKE, SECONDS, HAND_OVER = 0.8, 1.5, 0.3
TOP_SPEED = 1.875 * STROKE / SECONDS
FACTORS = {"negated": -1.0, "degrees": 57.3, "turns": 0.159}
OF_A_JOINT, OF_THE_ARM = ("frozen", "reversed", "swapped", *FACTORS), ("all_frozen", "dropped")


class Outcome(NamedTuple):
    off: float
    speed: float
    """The highest until a fallback would have the arm."""
    cause: str
    where: str
    positions: list


def run(arm, parameters, case, joint, moving, patience):
    plant = plants.Plant(arm, plants.GEARS)
    # With no tolerance to end the goal, every joint stays driven.
    control = Control(arm, **parameters, path_tolerance=100.0, goal_time_tolerance=100.0)
    begin, pair = (0.2 + SECONDS / 2 if moving else 0.2), [joint, (joint + 1) % len(arm.start)]
    which = slice(None) if case in OF_THE_ARM else joint
    off, speed, end, held, positions = 0.0, 0.0, begin + patience, None, []
    while (reading := plant.read())[0] < end:
        time, q, v = reading[0], reading[1].copy(), reading[2].copy()
        now = case if time >= begin else "none"
        if now.endswith("frozen"):
            held = q.copy() if held is None else held
            q[which], v[which] = held[which], 0.0
        v[joint] *= FACTORS.get(now, 1.0)
        if now == "dropped":
            plant.model.body_mass[-1], plant.model.body_inertia[-1] = 1e-9, 1e-12
        effort = control(time, q, v).copy()
        if moving and plant.ticks == 200:
            control.move(np.add(arm.start, STROKE), SECONDS)
        if now == "reversed":
            effort[joint] *= -1
        if now == "swapped":
            effort[pair] = effort[pair[::-1]]
        if control.controller.cause:
            end = min(end, time + HAND_OVER)
        else:
            wanted = np.add(arm.start, moving * STROKE * plants.quintic(time - 0.2, SECONDS))
            off = max(off, np.abs(wanted - plant.q).max())
            positions.append(plant.q)
        speed = max(speed, (time >= begin) * np.abs(plant.v).max())
        plant.step(effort)
    where = f"joint {joint + 1}, " * (case in OF_A_JOINT) + ("moving" if moving else "at rest")
    return Outcome(off, speed, control.controller.cause, where, positions)


def table(report, title, arm, parameters, cases, judged):
    # An untuned joint runs away slowly.
    trial = partial(run, arm, parameters, patience=1.3 if judged else 4.0)
    sound = [trial("none", 0, moving) for moving in (False, True)]
    report.line(f"{title}, no fault injected", max(sound).off, sound[0].cause + sound[1].cause)
    for case in cases:
        joints = range(len(arm.start) if case in OF_A_JOINT else 1)
        runs = [trial(case, j, moving) for j in joints for moving in (False, True)]
        worst = max(runs)
        detail = f"{worst.where}: {worst.cause[:60] or 'no fault'}"
        report.line(f"{title}, {case}", worst.off, detail, 0.1 if judged else None)
        silent = [
            f"{each.where} {apart:.2f}"
            for each, twin in zip(runs, itertools.cycle(sound))
            if not each.cause + twin.cause
            and (apart := np.abs(np.subtract(each.positions, twin.positions)).max()) > 0.1
        ]
        if silent and case != "dropped":  # That is an unknown load, and is to be ridden out.
            report.line("  0.1 from the sound run with no fault", len(silent), "; ".join(silent))
        if case.endswith("frozen"):
            worst = max(runs, key=lambda each: each.speed)
            over = worst.speed - TOP_SPEED
            report.line("  over the top speed, rad/s", over, worst.where, 0.5 if judged else None)


def main(chosen):
    def pick(names):
        return [name for name in names if name in chosen] or names

    report, cases = Report(), pick([*OF_A_JOINT, *OF_THE_ARM])
    for name in pick(list(plants.ARMS)):
        arm = plants.ARMS[name]
        for state in pick(["tuned", "untuned"]):
            judged, given = state == "tuned", {"effort_limits": arm.limit}
            if parameters := tuned(report, name, arm, plants.GEARS) if judged else given:
                table(report, f"{name}, {state}", arm, parameters, cases, judged)
    report.finish()


if __name__ == "__main__":
    main(sys.argv[1:])
