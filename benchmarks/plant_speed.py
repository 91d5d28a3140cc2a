"""How fast the plant runs: a quadruped that stands on a floor, and an arm under both presets.

The peer is the wall clock: above 1, the plant is faster than real time at its 1 ms step.
"""

import time

import numpy as np
from side_by_side import Report, best_times, robots

import rigs  # isort: skip

from robot_dynamics.simulation.hardware.imperfections import PRESETS
from robot_dynamics.simulation.plant import Plant

SECONDS = 5


def standing(report):
    plant, step = rigs.quadruped()
    began = time.perf_counter()
    while plant.time < SECONDS:
        step()
    speed = plant.time / (time.perf_counter() - began)
    report.line("anymal_c stands under joint PD, times real time", speed, at_least=1)
    weight = rigs.G * sum(link.inertia.mass for link in plant.model.links)
    missing = abs(plant.contact_forces[:, 2].sum() / weight - 1)
    report.line("its contact forces differ from its weight by a share of", missing, at_most=1e-3)


def swinging(report, preset):
    model = robots.load("ur5e")
    plant = Plant(model, {"shoulder_lift_joint": 1.0}, imperfections=PRESETS[preset](model))
    names = {"plant": plant, "effort": np.zeros(6)}
    (cost,) = best_times(["plant.read(); plant.command(effort); plant.step()"], names, 0.2)
    detail = f"{1e6 * cost:.0f} µs to read, command and step"
    report.line(f"ur5e, {preset}, times real time", plant.dt / cost, detail)


def main():
    report = Report()
    for preset in PRESETS:
        swinging(report, preset)
    if robots.SHARED_FOLDER.is_dir():
        standing(report)
    else:
        print("the quadruped needs ../shared/robots")
    report.finish()


if __name__ == "__main__":
    main()
