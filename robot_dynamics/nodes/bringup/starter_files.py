"""Configuration for this package, ros2_control and MoveIt, all from one list of joints."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from robot_dynamics import __version__
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.parameter_file import yaml_value
from robot_dynamics.model.model import Model
from robot_dynamics.nodes.bringup.known_arms import Driver
from robot_dynamics.realtime.package import package_name

_FALLBACK = "hold_controller"
_PLUGIN = "dynamics_plugin"
_HEADER = f"# Written by robot-dynamics init {__version__}."
_NO_FRICTION = """
    # The firmware cancels most of the friction. Cancelling it again would push the joints on.
    coulomb_friction: 0.0
    viscous_friction: 0.0
"""


@dataclass(frozen=True)
class Arm:
    """What the files are written for. The driver has no `hardware` until the user chooses it."""

    model: Model
    robot: str
    xacro_args: Sequence[str]
    joints: Sequence[str]
    driver: Driver

    @property
    def unlimited(self) -> list[str]:
        """The joints for which the description gives no effort limit."""
        return [name for name in self.joints if self.model.joint(name).effort_limit == math.inf]


def starter_files(arm: Arm) -> dict[str, str]:
    """Return each file's text by its name."""
    return {
        "dynamics.yaml": _dynamics(arm),
        "ros2_controllers.yaml": _ros2_control(arm),
        "moveit_controllers.yaml": _moveit(arm),
    }


def _joint_list(arm: Arm) -> str:
    return "joints:" + "".join(f"\n      - {yaml_value(name)}" for name in arm.joints)


def _payload(model: Model) -> str:
    if not model.payload:
        return ""
    load = model.payload.inertia
    values = {"payload": load.mass, "payload_frame": model.payload.frame, "payload_com": load.com}
    return "".join(f"\n    {name}: {yaml_value(value)}" for name, value in values.items())


def _dynamics(arm: Arm) -> str:
    limits = [arm.model.joint(name).effort_limit for name in arm.joints]
    written = ", ".join("?" if limit == math.inf else yaml_value(limit) for limit in limits)
    xacro = f"\n    xacro_args: {yaml_value(arm.xacro_args)}" if arm.xacro_args else ""
    driver = arm.driver
    hardware = f"hardware: {driver.hardware}" if driver.hardware else "# hardware: ?"
    note = textwrap.indent(textwrap.fill(driver.note, 94), "    # ") + "\n" if driver.note else ""
    friction = _NO_FRICTION if driver.cancels_friction else ""
    # Commands that go straight to topic-based hardware pass no controller manager.
    direct = "# " if driver.hardware == "topic_based" else ""
    return f"""\
{_HEADER} For the params_file of sim.launch.py and robot.launch.py.
/**/dynamics_controller:
  ros__parameters:
    # Remove this to take the robot_description topic instead.
    robot: {yaml_value(arm.robot)}{xacro}{_payload(arm.model)}

    # In the root link's frame. Change it for a wall or a ceiling that the description lacks.
    gravity: {yaml_value(arm.model.gravity)}

    # Commands carry no names: this order must be the forward controller's.
    {_joint_list(arm)}

    # Required on a real arm. The wrong one doubles the gravity torque, or leaves it out.
    #   effort              the motors give the torque that they are sent
    #   firmware_gravity    the firmware adds gravity itself, as on Franka and UR arms
    #   firmware_impedance  it adds gravity and a spring to a commanded position, as on an iiwa
    #   motor_pd            the motors close their own PD loop, and take a feed-forward torque
    #   topic_based         named JointState commands go straight to the hardware's topic
{note}    {hardware}

    # How often joint states arrive, in Hz: the controller manager's update_rate.
    rate: {driver.rate}

    # Required for each joint on a real arm, in N m or N. Lower them for the first runs.
    {"# " if arm.unlimited else ""}effort_limits: [{written}]

    # Geared motors add inertia that URDF has no place for: the rotor's, times the ratio squared.
    # rotor_inertia: {yaml_value([arm.model.joint(name).rotor_inertia for name in arm.joints])}
{friction}
    forward_controller: effort_controller

    # Holds the arm before ~/start, and after ~/stop, a fault or this node's death.
    {direct}fallback_controller: {_FALLBACK}

    # Runs the tick inside the controller manager, in place of the forward controller.
    # plugin: {_PLUGIN}

    # Waives the fallback. THE ARM CAN THEN FALL when states are lost or this node ends.
    # accept_falling_arm: true

# For a driver that reports currents: N m for each reported unit. `preflight` measures it.
# /**/dynamics_observer:
#   ros__parameters:
#     reported_effort_scale: 1.0
"""


def _ros2_control(arm: Arm) -> str:
    interfaces = PROFILES[arm.driver.hardware or "effort"].interfaces
    types = "".join(
        f"    {name}_controller:\n      type: forward_command_controller/ForwardCommandController\n"
        for name in interfaces
    )
    forward = "".join(
        f"\n/**/{name}_controller:\n  ros__parameters:\n    interface_name: {name}\n"
        f"    {_joint_list(arm)}\n"
        for name in interfaces
    )
    return f"""\
{_HEADER} For ros2_control's controller manager.
# Keep that off Fast DDS's shared memory, or a `ros2` command can stall it: see docs/safety.md.
# Start the broadcaster and the fallback, but only load the rest, which ~/start activates:
#   ros2 run controller_manager spawner joint_state_broadcaster {_FALLBACK}
#   ros2 run controller_manager spawner --inactive {" ".join(f"{n}_controller" for n in interfaces)}
/**/controller_manager:
  ros__parameters:
    update_rate: {arm.driver.rate}

    # With this on, activating the fallback with a joint 0.0087 rad past its limit can end the
    # controller manager. With it off, each controller has to keep to the limits itself.
    enforce_command_limits: false

    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    {_FALLBACK}:
      type: joint_trajectory_controller/JointTrajectoryController
{types}\
    {_PLUGIN}:
      type: {package_name(arm.model)}/DynamicsController

# For hard real time: build what `robot-dynamics codegen --ros2-control --params-file dynamics.yaml`
# writes, load this with --inactive, and give robot.launch.py plugin:={_PLUGIN}.
/**/{_PLUGIN}:
  ros__parameters:
    command_interfaces: [{", ".join(interfaces)}]

# The fallback. On a driver that takes efforts only, it must command effort, with PID gains.
/**/{_FALLBACK}:
  ros__parameters:
    # Or it would take the arm back to where it last held it, in one step.
    set_last_command_interface_value_as_state_on_activation: false
    {_hold_commands(arm)}
    state_interfaces: [position, velocity]
    {_joint_list(arm)}

# A forward controller repeats its last command for ever, which is why there is a fallback.\
{forward}"""


def _hold_commands(arm: Arm) -> str:
    if not arm.driver.hold_gains:
        return "command_interfaces: [position]"
    return "command_interfaces: [effort]\n    gains:" + "".join(
        f"\n      {yaml_value(name)}: {{p: {p}, d: {d}}}"
        for name, (p, d) in zip(arm.joints, arm.driver.hold_gains, strict=True)
    )


def _moveit(arm: Arm) -> str:
    return f"""\
{_HEADER} For the config folder of a MoveIt configuration package.
moveit_controller_manager: moveit_simple_controller_manager/MoveItSimpleControllerManager

moveit_simple_controller_manager:
  controller_names:
    - dynamics_controller
  dynamics_controller:
    type: FollowJointTrajectory
    action_ns: follow_joint_trajectory
    default: true
    {_joint_list(arm)}
"""
