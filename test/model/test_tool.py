import pytest
import robots

from robot_dynamics.errors import InputError
from robot_dynamics.model.tool import arm_joints, tool_frame


@pytest.mark.parametrize(
    ("robot", "tool", "joints"),
    [
        ("ur5e", "tool0", 6),
        ("two_link", "tip", 2),
        ("example:panda", "panda_hand_tcp", 7),
        ("shared:kinova_gen3_2f85", "gen3_end_effector_link", 7),
        ("shared:so101", "gripper_frame_link", 5),
    ],
)
def test_the_arm_ends_at_its_tool_and_not_at_a_finger(robot, tool, joints):
    model = robots.load(robot)
    assert (tool_frame(model), arm_joints(model)) == (tool, model.joint_names[:joints])


def test_a_robot_with_two_arms_has_no_single_tool():
    baxter = robots.load("example:baxter")
    with pytest.raises(InputError, match="no single end, so give --frame"):
        tool_frame(baxter, "--frame")
    assert arm_joints(baxter) == baxter.joint_names
