"""What stands between a law and the motors."""
