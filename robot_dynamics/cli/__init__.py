"""The `robot-dynamics` command line, one file per command."""
