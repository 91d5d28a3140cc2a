"""The law of own_law.py in the controller's node, against a simulator with an unknown 2 kg."""

from own_law import TARGET, reach
from ros_sandbox import sandbox

import robot_dynamics as rd

simulator = {"imperfections.payload": 2.0}
with (
    sandbox("two_link", simulator, laws='["own_law:spring"]') as controller,
    rd.Arm.connect(controller, timeout=120) as arm,
):
    arm.set(mode="spring")
    _, positions = reach(arm)

print(f"Over ROS, the arm ends {abs(TARGET - positions[-1]).max():.4e} rad from the target.")
