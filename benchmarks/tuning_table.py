"""Tuning and tracking on the geared arms that ../shared/arms/plants.py builds in MuJoCo.

The controller is given the URDF, the effort limits and the rate. Errors are in mrad: the largest of
a move of every joint by 0.8 rad and back, and the largest 0.4 s after one. Arguments choose rows or
arms by name, as in `tuning_table.py gears rough ur5e`. All of it takes about three minutes.
"""

import statistics
import sys
from dataclasses import replace

import numpy as np
from side_by_side import Report, robots

import robot_dynamics as rd

sys.path.insert(0, str(robots.SHARED_FOLDER.parent / "arms"))

import plants  # noqa: E402

# A joint PID with gravity compensation, searched for on the very plant and move, to a 6 dB margin.
PID = {"ur5e": 4.7, "panda": 7.2, "iiwa14": 4.1, "gen3": 5.2, "so101": 2.7}
PLANTS = {
    "gears": (plants.GEARS, 3, 1),
    "rough": (plants.ROUGH, 15, 4),
    "direct": (replace(plants.GEARS, drives=0, load_friction=0), 5, 2),
    "plain": (plants.PLAIN, None, None),
    "250hz": (replace(plants.GEARS, rate=250.0), None, None),
}


class Control:
    """`rd.Controller`, as `plants.score` calls it."""

    def __init__(self, arm, **parameters):
        self.controller, self.goals = rd.Controller(plants.description(arm), **parameters), []
        self.controller.start()

    def __call__(self, time, q, v):
        return self.controller.step(time, q, v).effort

    def move(self, goal, seconds):
        self.goals.append(self.controller.move_to(goal, seconds))


def scored(report, title, arm, flaws, parameters, limits, final_limit=None):
    control = Control(arm, **parameters)
    largest, final = plants.score(plants.Plant(arm, flaws), control)
    if isinstance(limits, tuple):
        for which, error, limit in zip(("first", "second"), largest, limits, strict=True):
            report.line(f"{title}: {which} move", error, at_most=limit)
    else:
        report.line(f"{title}: largest error", max(largest), at_most=limits)
        report.line(f"{title}: after the move", final, at_most=final_limit)
    problems = [control.controller.cause, *(g.message for g in control.goals if not g.succeeded)]
    if problem := next(filter(None, problems), ""):
        report.line(f"{title}: goals that succeed, with no fault", 0, problem, at_least=1)
    return max(largest)


def tuned(report, title, arm, flaws):
    control = Control(arm, effort_limits=arm.limit, rate=flaws.rate)
    plant, run, furthest = plants.Plant(arm, flaws), control.controller.tune(), 0.0
    while not run.done:
        plant.step(control(*plant.read()))
        furthest = max(furthest, np.abs(plant.q - arm.start).max())
    report.line(f"{title}: seconds of tuning", plant.ticks * plant.dt, at_most=45)
    report.line(f"{title}: furthest from the start, rad", furthest, at_most=0.25)
    if not run.succeeded:
        report.line(f"{title}: tuned", 0, run.message, at_least=1)
    return run.parameters if run.succeeded else None


def accuracy(report, title, arm, flaws, found):
    for what, values, truth, percent in (
        ("rotors", found["rotor_inertia"], arm.rotor, 10),
        ("Coulomb friction", found["coulomb_friction"], arm.coulomb, 5),
        ("payload", found["payload_inertia"][0], arm.rating * flaws.payload, 3),
    ):
        off = 100 * np.abs(np.divide(values, truth) - 1).max()
        report.line(f"{title}: {what} off by, %", off, at_most=percent)
    off = 1e3 * abs(found["command_lag"] - (flaws.delay + 0.5) / flaws.rate)
    report.line(f"{title}: lag off by, ms", off, at_most=0.5)


def main(chosen):
    report, ratios, every_row = Report(), [], [*PLANTS, "adaptive"]
    rows = [row for row in every_row if row in chosen] or every_row
    for name in [name for name in plants.ARMS if name in chosen] or plants.ARMS:
        arm = plants.ARMS[name]
        for row in rows:
            title = f"{name}, {row}"
            if row == "adaptive":
                given = {"effort_limits": arm.limit, "mode": "adaptive"}
                scored(report, title, arm, plants.GEARS, given, (50, 8))
                continue
            flaws, *limits = PLANTS[row]
            if not (found := tuned(report, title, arm, flaws)):
                continue
            largest = scored(report, title, arm, flaws, found, *limits)
            if row == "plain":
                accuracy(report, title, arm, flaws, found)
            if row == "gears":
                ratios.append(PID[name] / largest)
                report.line(f"{title}: the PID's error over ours", ratios[-1], at_least=1)
                stalls = replace(flaws, stall=0.04)
                scored(report, f"{name}, single stalls", arm, stalls, found, 6, 3)
                stalls = replace(stalls, stalls_in_a_row=6)
                scored(report, f"{name}, six stalls in a row", arm, stalls, found, 10, 3)
    if len(ratios) == len(PID):
        report.line("the PID's error over ours, median", statistics.median(ratios), at_least=2.5)
    report.finish()


if __name__ == "__main__":
    main(sys.argv[1:])
