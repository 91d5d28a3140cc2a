"""Follow the running controller in a browser, until Ctrl-C.

It shows the arm and its reference, the tool's trail, the payload, each joint's share of its effort
limit, forces on the arm, and any fault. It only listens, and can move nothing.
"""

from __future__ import annotations

import argparse
import math
import time
from collections import deque
from contextlib import closing, suppress

from robot_dynamics.cli.arguments import add_controller
from robot_dynamics.cli.terminal import console
from robot_dynamics.cli.view_option import require_viser

_TRAIL_STEP = 1e-4  # m


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_controller(parser)


def run(args: argparse.Namespace) -> int:
    require_viser("view")
    from robot_dynamics.dynamics.sampling import random_states
    from robot_dynamics.nodes.clients.controller_link import ControllerLink
    from robot_dynamics.nodes.clients.monitor import Monitor
    from robot_dynamics.viewer.drawing import FRAME_TIME, TRAIL_FRAMES, Drawing
    from robot_dynamics.viewer.server import local_server
    from robot_dynamics.viewer.snapshot import Force, Snapshot

    with (
        closing(ControllerLink(args.controller, args.timeout)) as link,
        local_server() as server,
        suppress(KeyboardInterrupt),
    ):
        link.load(args.robot)
        arm = Monitor(link)
        # The camera takes in all that the arm sweeps as its first joint moves.
        sweep = random_states(arm.model, 16)[0]
        sweep[0], sweep[:, 1:] = arm.q, arm.q[1:]
        drawing = Drawing(server, arm.model, sweep, arm.scene)
        trail = deque([drawing.tool_position(arm.q)], TRAIL_FRAMES)
        console(stderr=True).print(f"Open {server.url} to watch the arm. Ctrl-C ends it.")
        while True:
            time.sleep(FRAME_TIME)
            arm.update()
            if server.get_clients():
                payloads = [arm.model.payload] if arm.model.payload else []
                forces = [Force(*force) for force in arm.forces]
                control = arm.positions, arm.efforts, arm.limits
                drawing.show(Snapshot(arm.q, *control, payloads, forces, *arm.status()), trail)
                # An arm at rest then sends nothing, and the browser need not draw.
                if math.dist(tool := drawing.tool_position(arm.q), trail[-1]) > _TRAIL_STEP:
                    trail.append(tool)
    return 0
