import math

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from robot_dynamics import Inertia
from robot_dynamics.errors import InputError
from robot_dynamics.model.pose import Pose

R = pin.rpy.rpyToMatrix(0.3, -0.7, 1.9)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Inertia.sphere(2, 0.3), pin.Inertia.FromSphere(2, 0.3)),
        (Inertia.box(2, (0.1, 0.2, 0.3)), pin.Inertia.FromBox(2, 0.1, 0.2, 0.3)),
        (Inertia.cylinder(2, 0.1, 0.5), pin.Inertia.FromCylinder(2, 0.1, 0.5)),
    ],
)
def test_a_placed_solid_has_pinocchios_parameters(ours, theirs):
    p = np.array([0.1, -0.2, 0.3])
    expected = pin.SE3(R, p).act(theirs).toDynamicParameters()
    assert_allclose(ours.rotated(R).translated(p).parameters, expected, atol=1e-15)
    assert_allclose(Inertia.from_parameters(expected).com, p)


def test_a_point_mass_adds_the_parallel_axis_term():
    expected = 2 * np.array([[13, -2, -3], [-2, 10, -6], [-3, -6, 5]])
    assert_allclose(Inertia.point(2, (1, 2, 3)).tensor_about((0, 0, 0)), expected)


def test_a_rod_has_a_twelfth_about_its_middle_and_a_third_about_its_end():
    rod = Inertia.cylinder(3, 0, 2)
    assert rod.moment_about((5, 5, 0)) == pytest.approx(3 * 4 / 12)
    assert rod.moment_about((1, 0, 0), point=(0, 0, 1)) == pytest.approx(3 * 4 / 3)
    assert rod.moment_about((1, 0, 1)) == pytest.approx(0.5)


def test_two_parts_of_a_box_add_up_to_the_box():
    left = Inertia.box(1, (1, 2, 3)).translated((-1.5, 0, 0))
    right = Inertia.box(3, (3, 2, 3)).translated((0.5, 0, 0))
    assert_allclose((left + right).parameters, Inertia.box(4, (4, 2, 3)).parameters)


def test_principal_axes_undo_a_rotation():
    moments, axes = Inertia(1, tensor=np.diag([2, 3, 4])).rotated(R).principal_axes()
    assert_allclose(moments, [2, 3, 4])
    assert_allclose(np.abs(axes.T @ R), np.eye(3), atol=1e-14)
    assert np.linalg.det(axes) == pytest.approx(1)


@pytest.mark.parametrize(
    ("moments", "physical"),
    [((1, 2, 3), True), ((0, 0, 0), True), ((1, 2, 3.01), False), ((-0.1, 1, 1), False)],
)
def test_no_real_principal_moment_is_negative_or_exceeds_the_other_two(moments, physical):
    assert Inertia(1, tensor=np.diag(moments)).rotated(R).is_physical == physical


@pytest.mark.parametrize(
    "make",
    [
        lambda: Inertia(math.nan),
        lambda: Inertia(1, (0, 0)),
        lambda: Inertia(1, tensor=[[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]),
        lambda: Inertia.sphere(1, -1),
        lambda: Inertia.sphere(-1, 1),
        lambda: Inertia.point(-1),
        lambda: Inertia.cylinder("heavy", 1, 1),
        lambda: Inertia.box(1, 0.1),
        lambda: Inertia(1).moment_about((0, 0, 0)),
        lambda: Inertia(1).rotated(2 * np.eye(3)),
        lambda: Inertia(1).rotated(-np.eye(3)),
        lambda: Inertia.from_parameters([1, 2, 3]),
    ],
)
def test_an_impossible_argument_is_an_input_error(make):
    with pytest.raises(InputError):
        make()


@pytest.mark.parametrize("pitch", [0.4, -2.5, math.pi / 2, -math.pi / 2, math.pi / 2 - 1e-9])
def test_roll_pitch_and_yaw_give_the_rotation_back_even_in_gimbal_lock(pitch):
    pose = Pose.from_xyz_rpy(rpy=(0.3, pitch, -2.0))
    assert_allclose(pin.rpy.rpyToMatrix(*pose.rpy), pose.rotation, atol=1e-15)
