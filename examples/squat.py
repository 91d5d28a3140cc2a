"""Biomechanics: the torques at the ankle, the knee and the hip in a squat, by inverse dynamics.

The body is three segments in the sagittal plane, on feet that stay flat. The segments' fractions
are Dempster's, as adapted in D. A. Winter's "Biomechanics and Motor Control of Human Movement",
read from data/BSP_DempsterWinter.txt of https://github.com/BMClab/BMC. The subject and the
motion are made up: put your measurements in their place.
"""

import matplotlib.pyplot as plt
import numpy as np

import robot_dynamics as rd

BODY_MASS = 75.0
DURATION = 4.0  # down and up again
DEEPEST = np.radians([-35, 115, -125])  # how far each joint turns, anticlockwise, facing +x


def segment(length, share, centre, gyration):
    """Return a link. Its centre, from its upper end, and radius of gyration are per length."""
    mass = share * BODY_MASS
    moment = mass * (gyration * length) ** 2
    inertia = rd.Inertia(mass, (-centre * length, 0, 0), np.diag([0, moment, moment]))
    return rd.DHLink(a=length, inertia=inertia)


segments = [
    segment(0.43, 2 * 0.0465, 0.433, 0.302),  # both shanks, ankle to knee
    segment(0.43, 2 * 0.100, 0.433, 0.323),  # both thighs, knee to hip
    segment(0.50, 0.678, 0.374, 0.496),  # head, arms and trunk, hip to shoulder
]
dyn = rd.Dynamics(rd.model_from_dh(segments, gravity=(0, -9.81, 0)))

time = np.linspace(0, DURATION, 401)
omega = 2 * np.pi / DURATION
phase = omega * time[:, None]
q = [np.pi / 2, 0, 0] + DEEPEST * (1 - np.cos(phase)) / 2
v = DEEPEST * omega * np.sin(phase) / 2
a = DEEPEST * omega**2 * np.cos(phase) / 2

# For one leg, and positive where the muscles extend the joint.
to_extension = -np.sign(DEEPEST) / 2
torques = to_extension * dyn.inverse_dynamics(q, v, a)
static = to_extension * dyn.gravity_torque(q)

figure, axes = plt.subplots(layout="constrained")
for i, joint in enumerate(["ankle", "knee", "hip"]):
    peak = torques[:, i].max()
    print(f"{joint:<6}{peak:4.0f} N m at most, or {peak / BODY_MASS:.2f} N m/kg")
    axes.plot(time, torques[:, i], f"C{i}", label=joint)
    axes.plot(time, static[:, i], f"C{i}:")
axes.set(xlabel="time (s)", ylabel="extensor torque in one leg (N m)")
axes.set_title(f"A squat at {BODY_MASS:g} kg; dotted, each pose held still")
axes.legend()
figure.savefig("squat.png")
