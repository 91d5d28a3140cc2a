"""The tracking error of each mode that follows trajectories, beside a well-tuned joint PID.

The error is the largest of any joint, in one run to and fro: the second for `adaptive`, and the
fourth with learning. Every controller has the same stiffness: joint i of a PID has ω² Mᵢᵢ, averaged
over the move, which is the diagonal of the stiffness ω² M of computed torque. Each cell of a PID is
the best of a search over its damping and integral gains, on that very plant and move. The modes run
on their defaults.
"""

import argparse
import itertools
from dataclasses import replace

import numpy as np
from side_by_side import Report, robots

from closed_loop import UR_POSE, quintic  # isort: skip

from robot_dynamics.control.core.gains import default_bandwidth
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.simulation.hardware.imperfections import Imperfections, realistic
from robot_dynamics.simulation.plant import Plant
from robot_dynamics.trajectory.spline import Spline

STROKE, DURATION, SETTLE, DT = 0.8, 1.5, 0.5, 1e-3
STEPS = round(DURATION / DT)
ARMS = {"ur5": (UR_POSE, 3.0), "panda": (np.array([0.0, -0.5, -0.3, -2.3, -0.3, 1.5, 0.4]), 1.0)}
MODES = {
    "computed_torque": {},
    "computed_torque, integral_rate 5": {"integral_rate": 5.0},
    "computed_torque, model_rate 100": {"model_rate": 100.0},
    "computed_torque, learning": {},
    "pd_feedforward": {"mode": "pd_feedforward"},
    "operational_space": {"mode": "operational_space"},
    "adaptive": {"mode": "adaptive"},
    "adaptive, adapt_links": {"mode": "adaptive", "adapt_links": True},
    "joint_impedance": {"mode": "joint_impedance"},
    "cartesian_impedance": {"mode": "cartesian_impedance"},
}
# Damping ratios of a joint by itself, and integral gains over the stiffness, in 1/s.
RATIOS, INTEGRAL_RATES = (2.0, 1.0, 0.5), (20.0, 10.0, 40.0, 5.0, 0.0)
FASTEST_DAMPING = 150.0


class Case:
    """One arm on one plant."""

    def __init__(self, robot, plant):
        self.model = model = robots.load(f"example:{robot}")
        (self.q0, payload), self.dynamics = ARMS[robot], Dynamics(model)
        self.n, self.ends = len(self.q0), [self.q0, self.q0 + STROKE]
        self.joints = model.joint_names[: self.n]
        self.flaws = Imperfections() if plant == "ideal" else realistic(model)
        if plant == "payload":
            self.flaws = replace(self.flaws, payload=payload)

    def plant(self):
        start = dict(zip(self.joints, self.q0, strict=True))
        return Plant(self.model, start, joints=self.joints, imperfections=self.flaws)

    def mode(self, name):
        plant = self.plant()
        controller = ControlLoop(self.model, Settings(self.joints, autostart=True, **MODES[name]))
        if "learning" in name:
            controller.learning.arm(controller.setup.robot)

        def run(steps):
            worst = 0.0
            for _ in range(steps):
                reading = plant.read()
                plant.command(*controller.step(reading.time, reading.position, reading.velocity))
                worst = max(worst, np.abs(controller.reference.q - plant.q[: self.n]).max())
                plant.step()
            return worst

        errors = [run(round(SETTLE / DT))]
        rounds = 4 if "learning" in name else 2 if "adaptive" in name else 1
        for ends in (self.ends, self.ends[::-1]) * rounds:
            if controller.cause:
                return np.inf
            controller.follow(controller.plan(quintic(self.joints, *ends, DURATION)))
            errors.append(run(STEPS + 1))
        return np.inf if controller.cause else max(errors[-2:])

    def pid(self, gravity, ratio, integral_rate, to_beat):
        """As joint_trajectory_controller: the derivative acts on the error in velocity."""
        plant, n, times = self.plant(), self.n, np.arange(STEPS) * DT
        there, back = (
            Spline.rest_to_rest(*ends, DURATION).sample(times)
            for ends in (self.ends, self.ends[::-1])
        )
        poses = np.tile(plant.q, (STEPS // 100, 1))
        poses[:, :n] = there.q[::100]
        M = self.dynamics.mass_matrix(poses)[:, :n, :n]
        omega, inertia = default_bandwidth(1 / DT), np.einsum("kii->i", M) / len(M)
        # Each joint gets all the damping that it asks for, up to what the loop's delay allows.
        apparent = 1 / np.einsum("kii->ki", np.linalg.inv(M)).max(axis=0)
        kp, kd = (
            omega**2 * inertia,
            np.minimum(2 * omega * inertia, FASTEST_DAMPING * apparent) * ratio,
        )
        # The integral starts out holding the arm, so that no start-up transient counts.
        unheld = plant.read().effort - gravity * self.dynamics.gravity_torque(plant.q)
        integral = (integral_rate > 0) * unheld[:n]
        worst = 0.0
        for q_ref, v_ref, _ in (there, back):
            for q, v in zip(q_ref, v_ref, strict=True):
                reading = plant.read()
                error = q - reading.position[:n]
                integral = integral + integral_rate * kp * error * DT
                effort = kp * error + kd * (v - reading.velocity[:n]) + integral
                if gravity:
                    effort += self.dynamics.gravity_torque(reading.position)[:n]
                worst = max(worst, np.abs(q - plant.q[:n]).max())
                if worst > to_beat or np.abs(reading.velocity).max() > 5:
                    return np.inf
                plant.command(effort)
                plant.step()
        return worst

    def tuned_pid(self, gravity):
        best = np.inf
        for ratio, rate in itertools.product(RATIOS, INTEGRAL_RATES):
            best = min(best, self.pid(gravity, ratio, rate, best))
        return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", nargs="+", choices=list(ARMS), default=list(ARMS))
    plants = ("ideal", "realistic", "payload")
    parser.add_argument("--plants", nargs="+", choices=plants, default=plants)
    args, report = parser.parse_args(), Report()
    cases = {f"{r} {p}": Case(r, p) for r in args.robots for p in args.plants}
    print(f"{'largest error in mrad':34}", *(f"{name:>16}" for name in cases))
    rows = {}
    for name in ("PID", "PID with gravity compensation", *MODES):
        rows[name] = [
            case.mode(name) if name in MODES else case.tuned_pid("gravity" in name)
            for case in cases.values()
        ]
        print(f"{name:34}", *(f"{error * 1e3:16.3g}" for error in rows[name]), flush=True)
    for k, case in enumerate(cases):
        for name in ("computed_torque", min(MODES, key=lambda mode: rows[mode][k])):
            report.line(f"{case}: PID over {name}", rows["PID"][k] / rows[name][k], at_least=10)
    report.finish()


if __name__ == "__main__":
    main()
