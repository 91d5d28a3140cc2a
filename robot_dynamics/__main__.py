"""`python -m robot_dynamics` is the `robot-dynamics` command."""

import sys

from robot_dynamics.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
