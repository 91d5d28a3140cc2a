"""A free-floating space arm: as it reaches, its satellite turns the other way.

The arm reaches out, swings round, folds and swings back. Momentum stays zero throughout, and yet
the satellite ends up facing elsewhere, as a falling cat does.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.interpolate import BPoly
from scipy.spatial.transform import Rotation

import robot_dynamics as rd

satellite = rd.Inertia.box(120, (0.8, 0.8, 0.8)).translated((0, 0, -0.4))
model = rd.load_model("ur5e", gravity=(0, 0, 0), floating_base=True)
model = model.with_link_inertias({"base_link": satellite})
dyn = rd.Dynamics(model, tunable=True)

FOLDED, OUT, SWING = np.array([[0, -2, 2, 0, 0, 0], [0, -0.3, 0.3, 0, 0, 0], [1.5, 0, 0, 0, 0, 0]])
stops = [FOLDED, OUT, OUT + SWING, FOLDED + SWING, FOLDED]
path = BPoly.from_derivatives([0, 2, 4, 6, 8], [[q, 0 * q, 0 * q] for q in stops])


def torques(t, q, v):
    """Return computed torque for a base that has no motor, and so recoils."""
    joints = path(t, 2) + 20 * (path(t, 1) - v[6:]) + 100 * (path(t) - q[7:])
    held = dyn.inverse_dynamics(q, v, np.concatenate([np.zeros(6), joints]))
    M = dyn.mass_matrix(q)
    recoil = np.linalg.solve(M[:6, :6], -held[:6])
    return held[6:] + M[6:, :6] @ recoil


plant = rd.Plant(model, dict(zip(model.joint_names, FOLDED, strict=True)), dt=0.004)
log = []
while plant.time < 8:
    log.append((plant.time, plant.q, plant.v))
    plant.command(torques(*log[-1]))
    plant.step()

time, q, v = map(np.array, zip(*log, strict=True))
attitude = Rotation.from_quat(q[:, 3:7])
print(f"The arm is back, and the satellite has turned {np.degrees(attitude[-1].magnitude()):.1f}°.")
print(f"Momentum never passed {abs(dyn.centroidal_momentum(q, v)).max():.0e} in SI units.")
figure, (top, bottom) = plt.subplots(2, sharex=True, layout="constrained")
top.plot(time, np.degrees(q[:, 7:10]), label=["pan", "shoulder", "elbow"])
top.set(title="A UR5e on a satellite of 120 kg", ylabel="joints (°)")
bottom.plot(time, attitude.as_euler("xyz", degrees=True), label=["roll", "pitch", "yaw"])
bottom.set(xlabel="time (s)", ylabel="satellite (°)")
for axes in (top, bottom):
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
figure.savefig("space_arm.png")
