"""Your own control law, in the simulator. Edit `law`; own_law_node.py then runs it over ROS.

This one is a spring and a damper on each joint, on top of gravity compensation. It is tried on a
perfect arm, and on one that carries 2 kg of which the law knows nothing.
"""

import matplotlib.pyplot as plt
import numpy as np

import robot_dynamics as rd

ROBOT, DT, DURATION = "two_link", 0.004, 3.0
TARGET = np.array([0.8, -0.5])
KP, KD = np.array([700.0, 200.0]), np.array([280.0, 60.0])
model = rd.load_model(ROBOT)
dyn = rd.Dynamics(model)


def law(q, v):
    """Return the joints' efforts. Every vector is in the order of `model.joint_names`."""
    return KP * (TARGET - q) - KD * v + dyn.gravity_torque(q)


def simulate(imperfections=None):
    """Return the times and the positions of a run."""
    plant = rd.Plant(model, dt=DT, imperfections=imperfections)
    times, positions = [], []
    for _ in range(round(DURATION / DT)):
        time, q, v, _ = plant.read()
        plant.command(law(q, v))
        plant.step()
        times.append(time)
        positions.append(q)
    return np.array(times), np.array(positions)


if __name__ == "__main__":
    time, perfect = simulate()
    _, loaded = simulate(rd.Imperfections(payload=2.0, payload_frame="tip", delay=DT))
    print(f"The perfect arm ends {abs(TARGET - perfect[-1]).max():.4e} rad from the target.")
    print(f"The loaded arm sags by {abs(TARGET - loaded[-1]).max():.1e} rad.")
    figure, axes = plt.subplots(layout="constrained")
    for i, joint in enumerate(model.joint_names):
        axes.plot(time, perfect[:, i], f"C{i}", label=joint)
        axes.plot(time, loaded[:, i], f"C{i}--", label=f"{joint}, with 2 kg")
        axes.axhline(TARGET[i], color="grey", linewidth=0.5)
    axes.set(title="PD with gravity compensation", xlabel="time (s)", ylabel="position (rad)")
    axes.legend()
    figure.savefig("own_law.png")
