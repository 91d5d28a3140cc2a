"""Tune a simulated, geared UR5e, and plot the errors of its test move before and after."""

import sys

import numpy as np
from matplotlib.figure import Figure

import robot_dynamics as rd

with rd.Arm.simulate("ur5e", "geared", q0=[0, -1.2, 1.4, -1.8, -1.6, 0]) as arm:
    arm.start()
    report = arm.tune()

figure = Figure(figsize=(9, 2.5), dpi=100, layout="constrained")
before, after = figure.subplots(1, 2, sharey=True)
for axes, title, move in (
    (before, "Before tune", report.before),
    (after, "After tune", report.after),
):
    time, error = np.array(move["time"]), 1e3 * np.subtract(move["q_ref"], move["q"])
    axes.plot(time - time[0], error, label=report.joints)
    axes.set(title=f"{title}: up to {abs(error).max():.1f} mrad off", xlabel="time (s)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
before.set_ylabel("joint error (mrad)")
after.legend(ncol=2, fontsize=8, frameon=False)
figure.savefig(sys.argv[1])
