"""Where the arm should be: trajectories, goals, streams and braking."""
