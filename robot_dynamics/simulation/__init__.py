"""The plant that stands in for hardware, experiments on it, and rollouts."""
