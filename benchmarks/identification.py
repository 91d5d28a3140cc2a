"""How well `identify` does on a simulated UR5 that carries an unknown 2 kg.

    python benchmarks/identification.py [--seeds 3] [--seconds 20]

The arm runs the designed motion under the controller, and its sensors' log is read back from CSV.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from side_by_side import robots

import experiments  # isort: skip

import robot_dynamics as rd
from robot_dynamics.analysis.identification.excitation import exciting_trajectory
from robot_dynamics.analysis.identification.identify import identify
from robot_dynamics.simulation.hardware.imperfections import realistic
from robot_dynamics.trajectory.files.read import read_trajectory
from robot_dynamics.trajectory.moves import joint_move

PAYLOAD = rd.Inertia.box(2.0, (0.1, 0.08, 0.06)).translated((0.02, -0.03, 0.08))
HOME = np.array([0, -1.2, 1.2, -1.5, -1.5, 0])


def main() -> int:
    """Print the figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=20.0)
    args = parser.parse_args()
    model = robots.load("example:ur5")
    real = model.with_payload(PAYLOAD, "tool0")
    motion = exciting_trajectory(model, args.seconds, around=HOME)
    move = joint_move(model, HOME - 0.3, HOME + 0.5, 1.5)
    plants = {
        "noise and friction": experiments.preset_parts(model),
        "and mass errors": experiments.preset_parts(model, "mass_error"),
        "the whole preset": realistic(model),
    }
    missed = False
    print("plant               seed   payload: mass   centre   tracking: before    after   ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        for name, faults in plants.items():
            for seed in range(args.seeds):
                experiments.run(real, faults, seed, model, motion, path)
                log = read_trajectory(path, model)
                payload = identify(model, log, "payload").model.payload
                assert payload
                mass = payload.inertia.mass / PAYLOAD.mass - 1
                centre = np.linalg.norm(np.subtract(payload.inertia.com, PAYLOAD.com))
                before, after = (
                    experiments.run(real, faults, seed, believed, move)
                    for believed in (model, identify(model, log, "all").model)
                )
                missed |= name == "noise and friction" and (abs(mass) > 0.02 or centre > 0.005)
                missed |= name == "and mass errors" and before < 5 * after
                print(
                    f"{name:20}{seed:4}{mass:+16.2%}{1e3 * centre:6.2f} mm"
                    f"{before:15.2e} rad{after:9.2e}{before / after:8.1f}",
                    flush=True,
                )
    print(f"targets (2% and 5 mm; five times closer): {'missed' if missed else 'met'}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
