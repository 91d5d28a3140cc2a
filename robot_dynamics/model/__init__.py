"""The frozen robot model, inertia tools, and the URDF reader with its checks."""
