"""What every part of the controller builds on: settings, the robot, gains and dynamics."""
