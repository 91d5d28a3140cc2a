import numpy as np
import pytest
import robots

from robot_dynamics import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.demo_move import demo_move


def test_the_ur5e_turns_every_joint_by_0_8_rad_in_1_5_s():
    model = robots.load("ur5e")
    move = demo_move(model, model.joint_names)
    assert (np.abs(np.diff(move.positions, axis=0)).tolist(), move.end) == ([[0.8] * 6], 1.5)


@pytest.mark.parametrize("robot", ["polar", "shared:baxter", "shared:scara", "shared:so101"])
def test_the_move_keeps_to_every_limit(robot):
    model = robots.load(robot)
    move = demo_move(model, model.joint_names)
    q, v, a = move.sample(np.linspace(0, move.end, 200))
    assert (np.ptp(q, axis=0) > 0.01).all()
    assert ((model.lower_limits < q) & (q < model.upper_limits)).all()
    assert (np.abs(v) < model.velocity_limits).all()
    assert (
        np.abs(Dynamics(model, "pinocchio").inverse_dynamics(q, v, a)) < model.effort_limits
    ).all()


def test_an_arm_too_weak_for_its_load_is_refused_by_joint():
    model = robots.load("ur5e").with_payload(1e4, "tool0")
    with pytest.raises(InputError, match=r"even slowly, joint '\w+' needs \d+%"):
        demo_move(model, model.joint_names)
