"""An arm from Python, simulated or over ROS."""
