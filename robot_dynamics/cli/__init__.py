"""The `robot-dynamics` command line, one file for each command beside what they share."""
