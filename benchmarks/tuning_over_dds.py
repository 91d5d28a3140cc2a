"""`tune` through the nodes over real DDS, free-running, and then 20 goals shaped as MoveIt's are.

Each goal is a straight line in joint space with a trapezoidal speed, sampled every 0.1 s with its
speeds and accelerations, and judged on the default tolerances. Arguments choose cases by number.
"""

import sys

import numpy as np
from side_by_side import Report, robot_file

import robot_dynamics as rd
from robot_dynamics.arm import motions
from robot_dynamics.cli.demo_tuning import arm_over_dds
from robot_dynamics.control.reference.goal import Tolerances
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.model.tool import arm_joints
from robot_dynamics.trajectory.demo_move import demo_move

CASES = [("ur5e", "geared"), (robot_file("panda"), "geared"), ("ur5e", "realistic")]
GOALS, SPEED, ACCELERATION = 20, 1.0, 2.0


def as_moveit_sends(joints, start, end):
    distance = np.abs(end - start).max()
    ramp = min(SPEED / ACCELERATION, np.sqrt(distance / ACCELERATION))
    duration = distance / (ACCELERATION * ramp) + ramp
    t = np.append(np.arange(0, duration - 1e-3, 0.1), duration)
    rising, falling = np.minimum(t, ramp), np.maximum(t - duration + ramp, 0)
    s = rising**2 / 2 + ramp * (t - rising) - falling**2 / 2
    curves = (s, rising - falling, 1.0 * (t < ramp) - (falling > 0))
    q, v, a = (np.outer(x, (end - start) * ACCELERATION / distance) for x in curves)
    return Waypoints(joints, t, start + q, v, a)


def main(chosen):
    report, random = Report(), np.random.default_rng(0)
    for robot, preset in [CASES[int(k)] for k in chosen] or CASES:
        model = rd.load_model(robot)
        joints = arm_joints(model)
        ends = demo_move(model, joints).positions
        own = {"robot": robot, "joints": joints}
        with arm_over_dds(own, ends.mean(axis=0), False, preset) as arm:
            try:
                print(arm.tune())
            except rd.RobotDynamicsError as error:
                report.line(f"{model.name}, {preset}: tuned", 0, str(error), at_least=1)
                continue
            succeeded = 0
            for share in random.uniform(0, 1, (GOALS, len(joints))):
                path = as_moveit_sends(joints, arm.read().q, ends[0] + share * (ends[1] - ends[0]))
                goal = motions.see_out(arm._link, arm._link.follow(path, Tolerances()))
                succeeded += goal.succeeded
                if not goal.succeeded:
                    print(goal.message)
        report.line(f"{model.name}, {preset}: goals that succeed", succeeded, at_least=GOALS)
    report.finish()


if __name__ == "__main__":
    main(sys.argv[1:])
