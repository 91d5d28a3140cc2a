"""Whole-body control of a quadruped as a QP: it sways and twists, and its feet stay put.

The unknowns are the accelerations a and the feet's forces f. Needs `pip install qpsolvers[daqp]`.

    minimise    |trunk's acceleration - wanted|² + a little |f|²
    subject to  M a + h = Sᵀ tau + Jᵀ f     the trunk has no motor
                J a + J' v = 0              the feet stand still
                each f in its friction pyramid, and each tau within its limit
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from qpsolvers import solve_qp

import robot_dynamics as rd

model = rd.load_model(Path(__file__).parent / "robots/quadruped.urdf.xacro", floating_base=True)
dyn = rd.Dynamics(model, tunable=True)
LEGS = ["front_left", "front_right", "hind_left", "hind_right"]
FEET = [f"{leg}_foot" for leg in LEGS]
MU = 0.4  # the pyramid fits inside the floor's cone of 0.6
PYRAMID = [[1, 0, -MU], [-1, 0, -MU], [0, 1, -MU], [0, -1, -MU]]
FRICTION = np.hstack([np.zeros((16, model.nv)), np.kron(np.eye(4), PYRAMID)])
WEIGHTS = np.diag([1.0] * 6 + [1e-6] * 12 + [1e-5] * 12)  # trunk, joints, forces


def whole_body(q, v, trunk_acceleration):
    """Return the joints' torques, and the forces that the feet will feel."""
    J = np.vstack([dyn.frame_jacobian(q, foot)[:3] for foot in FEET])
    bias = np.concatenate([dyn.frame_bias_acceleration(q, v, foot)[:3] for foot in FEET])
    h = dyn.inverse_dynamics(q, v, np.zeros(model.nv))
    E = np.hstack([dyn.mass_matrix(q), -J.T])  # E x + h is the effort, with x = (a, f)
    x = solve_qp(
        WEIGHTS,
        -WEIGHTS[:, :6] @ trunk_acceleration,
        G=np.vstack([FRICTION, E[6:], -E[6:]]),
        h=np.concatenate([np.zeros(16), model.effort_limits - h[6:], model.effort_limits + h[6:]]),
        A=np.vstack([E[:6], np.hstack([J, np.zeros((12, 12))])]),
        b=np.concatenate([-h[:6], -bias]),
        solver="daqp",
    )
    return E[6:] @ x + h[6:], x[model.nv :].reshape(4, 3)


crouch = {f"{leg}_thigh": 0.7 for leg in LEGS} | {f"{leg}_shank": -1.4 for leg in LEGS}
plant = rd.Plant(model, crouch, dt=0.002)  # it finds the scene, and sets the feet on the floor
start = plant.q
SWAY = np.zeros(model.nv)
SWAY[:6] = [0.0, 0.05, -0.06, 0.0, 0.1, 0.25]  # m, then rad
OMEGA = 2 * np.pi * 0.8

log = []
while plant.time < 3:
    # A real robot would estimate its trunk's state. Here it is the simulator's truth.
    q, v, phase = plant.q, plant.v, OMEGA * plant.time
    s, ds, dds = np.array([1 - np.cos(phase), OMEGA * np.sin(phase), OMEGA**2 * np.cos(phase)]) / 2
    error = dyn.difference(q, dyn.integrate(start, s * SWAY))
    wanted = dds * SWAY + 40 * (ds * SWAY - v) + 400 * error
    torques, forces = whole_body(q, v, wanted[:6])
    plant.command(torques)
    plant.step()
    log.append((plant.time, q, error[:3], forces, plant.contact_forces))

time, poses, errors, planned, felt = map(np.array, zip(*log, strict=True))
print(f"The trunk stays within {1e3 * np.linalg.norm(errors, axis=1).max():.2f} mm of its path.")
figure, (top, bottom) = plt.subplots(2, sharex=True, layout="constrained")
top.plot(time, 1e3 * (poses - start)[:, :3], label=["x", "y", "z"])
top.set(title="A quadruped sways on four feet", ylabel="trunk's shift (mm)")
bottom.plot(time, felt[:, :, 2], label=LEGS)
bottom.plot(time, planned[:, :, 2], "k:", linewidth=1, label=["as planned", "_", "_", "_"])
bottom.set(xlabel="time (s)", ylabel="foot's vertical force (N)")
for axes in (top, bottom):
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
figure.savefig("whole_body_qp.png")
