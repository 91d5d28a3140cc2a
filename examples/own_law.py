"""Your own control law, in the simulator. Edit `spring`; own_law_node.py then runs it over ROS.

This one is a spring and a damper on each joint, on top of gravity compensation. It runs behind the
controller's limits and monitors, on a perfect arm and on one with 2 kg of which it knows nothing.
"""

import matplotlib.pyplot as plt
import numpy as np

import robot_dynamics as rd

TARGET = np.array([0.8, -0.5])
KP, KD = np.array([700.0, 200.0]), np.array([280.0, 60.0])


def spring(dyn, now):
    """Return the joints' efforts. `dyn` has the methods of `Dynamics`."""
    return KP * (now.q_ref - now.q) + KD * (now.v_ref - now.v) + dyn.gravity_torque(now.q)


def reach(arm):
    """Stream the target for 4 s, and return the times and the positions."""
    arm.start()
    states = []
    for _ in range(80):
        arm.set_target(TARGET)
        arm.wait(0.05)
        states.append(arm.read())
    return np.array([state.time for state in states]), np.array([state.q for state in states])


if __name__ == "__main__":
    time, perfect = reach(arm := rd.Arm.simulate("two_link", mode=spring))
    _, loaded = reach(rd.Arm.simulate("two_link", rd.Imperfections(payload=2.0), mode=spring))
    print(f"The perfect arm ends {abs(TARGET - perfect[-1]).max():.1e} rad from the target.")
    print(f"The loaded arm sags by {abs(TARGET - loaded[-1]).max():.1e} rad.")
    figure, axes = plt.subplots(layout="constrained")
    for i, joint in enumerate(arm.joints):
        axes.plot(time, perfect[:, i], f"C{i}", label=joint)
        axes.plot(time, loaded[:, i], f"C{i}--", label=f"{joint}, with 2 kg")
        axes.axhline(TARGET[i], color="grey", linewidth=0.5)
    axes.set(title="PD with gravity compensation", xlabel="time (s)", ylabel="position (rad)")
    axes.legend()
    figure.savefig("own_law.png")
