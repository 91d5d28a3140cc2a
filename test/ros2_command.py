"""`ros2`, as a module that this interpreter can start."""

import sys

from ros2cli.cli import main

if __name__ == "__main__":
    sys.exit(main())
