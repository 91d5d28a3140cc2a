"""Trajectory files: one reader for tables, bags and JointTrajectory YAML, and their writers."""
