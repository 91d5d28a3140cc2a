"""Clients of running nodes: of ours, and of ros2_control."""
