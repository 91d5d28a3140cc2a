"""Tune a geared UR5e, slide its tool 10 cm over a table with a force of 40 N, and record that."""

from pathlib import Path

import robot_dynamics as rd

TABLE, UP = Path(__file__).parent / "robots/table.scene.yaml", [0, -1.6, 1, -1, -1.6, 0]
with rd.Arm.simulate("ur5e", "geared", q0=UP, scene=TABLE) as arm:  # or rd.Arm.connect()
    arm.start()
    print(arm.tune())
    arm.move_to([0, -1.2, 1.4, -1.77, -1.57, 0])
    arm.set(mode="cartesian_impedance")
    pose, recording = arm.read().pose, arm.record("press.csv")
    for step in range(150):
        pose[1, 3] += 0.001 * (step >= 50)
        arm.set_target(pose=pose, wrench=[0, 0, -40, 0, 0, 0])
        arm.wait(0.04)
    print(f"The table pushes back with about {arm.read().wrench[2]:.1f} N. Recorded {recording}.")
