"""For the ROS examples: the package's nodes as processes, where no real robot can hear them."""

import os
import random
import subprocess
import sys
from contextlib import ExitStack, contextmanager

# Settings that begin like this could carry discovery beyond this machine.
WAYS_OUT = ("ROS_STATIC", "ROS_DISCOVERY", "ROS_SUPER", "ROS2_EASY", "ROS_LOCALHOST")
WAYS_OUT += ("FASTRTPS", "FASTDDS", "CYCLONEDDS", "ZENOH")


def confine():
    """Keep ROS on loopback, and in a domain that is not your usual one."""
    for name in [name for name in os.environ if name.startswith(WAYS_OUT)]:
        del os.environ[name]
    if "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):
        os.environ["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    domains = {str(domain) for domain in range(215, 232)} - {os.environ.get("ROS_DOMAIN_ID")}
    os.environ["ROS_DOMAIN_ID"] = random.choice(sorted(domains))


@contextmanager
def sandbox(robot, simulator=None, **controller):
    """Start a simulator and a controller with these parameters. Yield the controller's name."""
    confine()
    # A namespace of its own keeps this run apart from whatever else is in the domain.
    space = f"/example_{os.getpid()}"
    ros_args = ["--ros-args", "-r", f"__ns:={space}", "-r", f"/clock:={space}/clock"]
    # In lock-step the simulator waits for each command, so a busy machine does no harm.
    nodes = {
        "simulator": {"lockstep": True, **(simulator or {})},
        "controller": {"autostart": True, "use_sim_time": True, "state_timeout": 60, **controller},
    }
    # The controller imports a law from where this script would.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with ExitStack() as stack:
        for name, parameters in nodes.items():
            command = [sys.executable, "-m", f"robot_dynamics.nodes.{name}", *ros_args]
            for key, value in {"robot": robot, **parameters}.items():
                command += ["-p", f"{key}:={value}"]
            process = stack.enter_context(subprocess.Popen(command, env=environment))
            stack.callback(process.terminate)
        yield f"{space}/dynamics_controller"
