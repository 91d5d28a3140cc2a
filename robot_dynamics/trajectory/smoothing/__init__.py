"""Velocities and accelerations from noisy samples."""
