"""What states and efforts reveal about the robot and its load."""
