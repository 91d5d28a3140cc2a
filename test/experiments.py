"""Running a motion on the simulated plant under the controller, as for identification."""

import numpy as np

from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.simulation.hardware.imperfections import Imperfections, realistic
from robot_dynamics.simulation.plant import Plant
from robot_dynamics.trajectory.files.write import write_csv

NOISE_AND_FRICTION = (
    "position_noise", "position_resolution", "velocity_noise", "effort_noise",
    "friction", "damping", "rotor_inertia",
)  # fmt: skip


def preset_parts(model, *more):
    """Return the `realistic` preset's noise, friction and rotors, and whatever else is named."""
    preset = realistic(model)
    return Imperfections(**{name: getattr(preset, name) for name in NOISE_AND_FRICTION + more})


def run(real, imperfections, seed, believed, motion, log=None):
    """Return the largest tracking error, with a controller that has the model `believed`.

    What the sensors said is written to `log`.
    """
    plant = Plant(real, motion.position[0], imperfections=imperfections, seed=seed)
    controller = ControlLoop(believed, Settings(autostart=True))
    rows, worst = [], 0.0
    for tick in range(round(motion.duration * 1000) + 1):
        reading = plant.read()
        plant.command(controller.step(reading.time, reading.position, reading.velocity).effort)
        if not tick:
            states = (motion.position[1:], motion.velocity[1:], motion.acceleration[1:])
            controller.follow(
                controller.plan(Waypoints(motion.joint_names, motion.time[1:], *states))
            )
        if tick % 10 == 0:
            worst = max(worst, np.abs(controller.reference[0] - plant.q).max())
        rows.append((reading.time, *reading.position, *reading.velocity, *reading.effort))
        plant.step()
    assert controller.state == "active", controller.cause
    if log:
        names = [n + end for end in ("", ".velocity", ".effort") for n in real.joint_names]
        write_csv(log, ["time", *names], rows)
    return worst
