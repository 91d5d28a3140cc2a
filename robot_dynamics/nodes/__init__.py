"""Thin ROS 2 shells: messages in, one call down, messages out."""
