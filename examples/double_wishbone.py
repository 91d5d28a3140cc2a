"""A double-wishbone suspension, as a closed loop: its camber curve, and a drop from 5 cm.

URDF describes only trees, so robots/wishbone.scene.yaml closes the loop. A torsion bar and a
damper act on the lower arm, the only joint that the scene does not call passive.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import robot_dynamics as rd

model = rd.load_model(Path(__file__).parent / "robots/wishbone.urdf")
dyn, loops = rd.Dynamics(model), rd.ClosedLoops(model)
HEAVE, ARM = model.q_index("heave"), model.q_index("lower_pivot")
STIFFNESS, DAMPING, RELAXED = 4500.0, 250.0, -0.265  # N m/rad, N m s/rad, rad

# Kinematics: turn the lower arm, and let the loop place the rest.
arm_angles = np.linspace(-0.2, 0.2, 41)
assembled = [loops.assemble(angle * np.eye(model.nq)[ARM]) for angle in arm_angles]
wheel = dyn.frame_pose(assembled, "wheel")
travel = wheel[:, 2, 3] - dyn.frame_pose(model.neutral(), "wheel")[2, 3]
camber = -np.arcsin(wheel[:, 2, 1])  # negative when the top of the wheel leans inboard

# Dynamics: let go with the spring relaxed and the tyre 5 cm above the ground.
start = loops.assemble(RELAXED * np.eye(model.nq)[ARM])
start[HEAVE] += 0.05 + 0.3 - dyn.frame_pose(start, "wheel")[2, 3]
plant = rd.Plant(model, start, dt=0.002)
log = []
while plant.time < 3:
    plant.command([STIFFNESS * (RELAXED - plant.q[ARM]) - DAMPING * plant.v[ARM]])
    plant.step()
    log.append((plant.time, plant.q[HEAVE], loops.gap(plant.q)))

time, heave, gap = np.transpose(log)
print(f"Camber is {np.degrees(camber[-1]):.2f}° at {1e3 * travel[-1]:.0f} mm of bump.")
print(f"The tyre ends up carrying {plant.contact_forces[0, 2]:.0f} N.")
print(f"The loop never opened by more than {gap.max():.0e} m.")
figure, (left, right) = plt.subplots(ncols=2, figsize=(9, 4), layout="constrained")
left.plot(np.degrees(camber), 1e3 * travel)
left.set(title="Camber curve", xlabel="camber (°)", ylabel="wheel travel (mm)")
right.plot(time, 1e3 * heave)
right.set(title="Drop test", xlabel="time (s)", ylabel="chassis above ride height (mm)")
figure.savefig("double_wishbone.png")
