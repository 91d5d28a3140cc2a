"""Send the controller's node a goal, as MoveIt does. It brings up a simulated UR5e of its own."""

from ros_sandbox import sandbox

import robot_dynamics as rd

TARGET = [0.5, -0.8, 0.6, -0.4, 0.3, 0.2]

with sandbox("ur5e") as controller, rd.Arm.connect(controller, timeout=120) as arm:
    arm.start()
    arm.move_to(TARGET, seconds=1)  # This raises with the reason if the goal fails.
    print(f"The goal succeeded, and the arm is {abs(arm.read().q - TARGET).max():.1e} rad from it.")
