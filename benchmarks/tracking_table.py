"""The tracking error of each mode that follows trajectories, on its defaults and with no tuning.

The error is the UR5's largest of any joint, in one run to and fro: the second for `adaptive`, and
the fourth with learning. `tuning_table.py` has the tuned arms, and a PID beside them.
"""

from dataclasses import replace

import numpy as np
from side_by_side import Report, robots

from closed_loop import UR_POSE, Loop, quintic  # isort: skip

from robot_dynamics.simulation.hardware.imperfections import Imperfections, realistic

ENDS, DURATION, PAYLOAD = [UR_POSE, UR_POSE + 0.8], 1.5, 3.0
MODES = {
    "computed_torque": {},
    "computed_torque, integral_rate 5": {"integral_rate": 5.0},
    "computed_torque, learning": {},
    "pd_feedforward": {"mode": "pd_feedforward"},
    "operational_space": {"mode": "operational_space"},
    "adaptive": {"mode": "adaptive"},
    "joint_impedance": {"mode": "joint_impedance"},
    "cartesian_impedance": {"mode": "cartesian_impedance"},
}


def largest_error(model, flaws, name):
    loop = Loop(model, UR_POSE, {"imperfections": flaws}, **MODES[name])
    controller = loop.controller
    if "learning" in name:
        controller.learning.arm(loop.robot)
    errors = [loop.run(0.5)]
    for ends in (ENDS, ENDS[::-1]) * (4 if "learning" in name else 2 if "adaptive" in name else 1):
        if controller.cause:
            break
        controller.follow(controller.plan(quintic(loop.names, *ends, DURATION)))
        errors.append(loop.run(DURATION + 0.001))
    return np.inf if controller.cause else max(errors[-2:])


def main():
    model, report, faults = robots.load("example:ur5"), Report(), 0
    plants = {"ideal": Imperfections(), "realistic": realistic(model)}
    plants["payload"] = replace(plants["realistic"], payload=PAYLOAD)
    print(f"{'largest error in mrad':34}", *(f"{plant:>10}" for plant in plants))
    for name in MODES:
        errors = [largest_error(model, flaws, name) for flaws in plants.values()]
        print(f"{name:34}", *(f"{1e3 * error:10.3g}" for error in errors), flush=True)
        faults += np.isinf(errors).sum()
    report.line("runs that end in a fault", faults, at_most=0)
    report.finish()


if __name__ == "__main__":
    main()
