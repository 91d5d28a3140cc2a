"""For the two ROS examples: the package's nodes as processes, where no real robot can hear them."""

import os
import random
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import rclpy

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
def sandbox(**nodes):
    """Start rclpy, and each node with its parameters. Yield `spin_until(node, condition)`."""
    confine()
    # A namespace of its own keeps this run apart from whatever else is in the domain.
    space = f"/example_{os.getpid()}"
    ros_args = ["--ros-args", "-r", f"__ns:={space}", "-r", f"/clock:={space}/clock"]
    processes = {}

    def spin_until(node, condition):
        while not condition():
            rclpy.spin_once(node, timeout_sec=0.1)
            for name, process in processes.items():
                if process.poll() is not None:
                    raise SystemExit(f"The {name} has stopped: see its message above.")

    with ExitStack() as stack:
        for name, parameters in nodes.items():
            command = [sys.executable, "-m", f"robot_dynamics.nodes.{name}", *ros_args]
            command += [word for k, v in parameters.items() for word in ("-p", f"{k}:={v}")]
            processes[name] = stack.enter_context(subprocess.Popen(command))
            stack.callback(processes[name].terminate)
        rclpy.init(args=ros_args)
        stack.callback(rclpy.try_shutdown)
        yield spin_until
