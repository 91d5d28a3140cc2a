"""Record the running controller's states, references and commands, at the full rate.

It runs until Ctrl-C, through faults and while the controller is idle, and commands nothing. Each
row is in the file a moment after its state, so a crash loses none that was recorded.
"""

from __future__ import annotations

import argparse
import math
from contextlib import closing, suppress

from robot_dynamics.cli.arguments import add_controller, add_json, positive
from robot_dynamics.cli.terminal import console, print_json, progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("output", metavar="OUT", help="the table to write: .csv")
    parser.add_argument("--duration", type=positive, metavar="S", help="default: until Ctrl-C")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    add_controller(parser, robot=False)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Record. Ctrl-C is the usual end, and no failure."""
    from robot_dynamics.arm.recording import Recording, check_recording
    from robot_dynamics.errors import RobotDynamicsError
    from robot_dynamics.nodes.clients.controller_link import ControllerLink

    check_recording(args.output, args.force)
    with (
        closing(ControllerLink(args.controller, args.timeout)) as link,
        Recording(args.output, link) as recording,
        suppress(KeyboardInterrupt),
    ):
        console(stderr=True).print(f"Recording {link.name}. Ctrl-C ends it.")
        with progress("Recording", args.duration) as advance:
            while recording.running and recording.duration < (args.duration or math.inf):
                try:
                    link.advance()
                except RobotDynamicsError as error:
                    raise RobotDynamicsError(f"{error}. Recorded {recording}") from None
                advance(to=recording.duration)
    if args.json:
        print_json({name: getattr(recording, name) for name in ("rows", "duration", "missed")})
    else:
        print(f"Recorded {recording}.")
    return 0
