"""The tick as C inside ros2_control, and the control loop that leads it from outside."""
