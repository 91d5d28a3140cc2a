"""A UR5e whose model has its rotors and friction, and the sensors of such an arm."""

from closed_loop import load

from robot_dynamics.simulation.hardware.imperfections import Imperfections

NAMES = load("ur5e").joint_names
ROTORS, FRICTION = dict.fromkeys(NAMES, 0.1), dict(zip(NAMES, [8, 8, 8, 2, 2, 2], strict=True))
GEARED = load("ur5e").with_rotor_inertia(ROTORS).with_friction(FRICTION, FRICTION)
SENSED = Imperfections(delay=0.002, position_resolution=5e-5, velocity_noise=0.005)
