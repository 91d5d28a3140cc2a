import math
import warnings

import numpy as np
import pytest
import robots
from numpy.testing import assert_allclose
from urdf_snippets import AXIS, INERTIAL, LIMIT, TENSOR, arm, follower, joint, link, robot

import robot_dynamics as rd
from robot_dynamics.errors import ModelError
from robot_dynamics.model.model import link_frame, tree_of
from robot_dynamics.model.parts import Mimic

pytestmark = pytest.mark.filterwarnings("error::robot_dynamics.RobotDynamicsWarning")


def warned(text, match):
    with pytest.warns(rd.RobotDynamicsWarning, match=match) as caught:
        model = rd.load_model(text)
    assert len(caught) == 1
    return model


def test_a_joint_keeps_its_limits_damping_and_friction():
    model = rd.load_model(arm(inside=AXIS + LIMIT + '<dynamics damping="0.5" friction="0.25"/>'))
    assert (model.lower_limits, model.upper_limits) == ([-1], [2])
    assert (model.effort_limits, model.velocity_limits) == ([30], [4])
    assert (model.damping, model.friction) == ([0.5], [0.25])


def test_a_fixed_link_merges_into_its_parent_and_stays_a_frame():
    weld = joint("weld", "arm", "hand", '<origin xyz="1 0 0"/><axis xyz="0 0 0"/>', "fixed")
    model = rd.load_model(arm(more=[link("hand"), weld]))
    (body,) = tree_of(model).bodies
    assert (body.inertia.mass, body.inertia.com) == (4, (1, 0, 0))
    assert_allclose(body.inertia.tensor, np.diag([0.2, 1.4, 1.5]))
    assert link_frame(model, "hand").X_BF.translation == (1, 0, 0)


def test_joints_are_ordered_depth_first_with_siblings_sorted_bytewise():
    ends = [("b", "0", "1"), ("a", "0", "2"), ("z", "2", "3"), ("C", "0", "4")]
    text = robot(*(link(n) for n in "01234"), *(joint(*end) for end in ends))
    assert rd.load_model(text).joint_names == ["C", "a", "z", "b"]


@pytest.mark.parametrize(
    ("origin", "xyz", "x_axis"),
    [
        ("", (0, 0, 0), (1, 0, 0)),
        ('<origin xyz=" 1\n2\t3 " rpy=""/>', (1, 2, 3), (1, 0, 0)),
        (f'<origin rpy="{math.pi / 2} 0 {math.pi / 2}"/>', (0, 0, 0), (0, 1, 0)),
        ('<origin xyz="+1. .5 1E-1" quat_xyzw="0 0 2 2"/>', (1, 0.5, 0.1), (0, 1, 0)),
    ],
)
def test_what_an_origin_leaves_out_is_zero(origin, xyz, x_axis):
    pose = rd.load_model(arm(inside=origin + LIMIT)).joint("hinge").origin
    assert pose.translation == xyz
    assert_allclose(np.array(pose.rotation)[:, 0], x_axis, atol=1e-15)


@pytest.mark.parametrize(
    ("axis", "unit"),
    [("", (1, 0, 0)), ('<axis xyz="0 0 -1"/>', (0, 0, -1)), ('<axis xyz="0 3 4"/>', (0, 0.6, 0.8))],
)
def test_an_axis_is_normalised_and_defaults_to_x(axis, unit):
    assert rd.load_model(arm(inside=axis + LIMIT)).joint("hinge").axis == unit


def test_a_continuous_joint_is_one_unbounded_angle():
    model = rd.load_model(arm(kind="continuous"))
    assert (model.nq, model.lower_limits, model.upper_limits) == (1, [-math.inf], [math.inf])
    assert model.effort_limits == [30]


def test_a_floating_joint_has_seven_positions_and_six_velocities():
    model = rd.load_model(arm(inside="", kind="floating"))
    assert (model.nq, model.nv, model.joint_names) == (7, 6, [])


def test_a_planar_joint_moves_across_its_axis():
    x, y, turn = tree_of(rd.load_model(arm(inside=AXIS, kind="planar"))).bodies
    assert turn.axis == (0, 1, 0)
    assert_allclose(np.cross(x.axis, y.axis), turn.axis)


def test_a_rotated_inertial_frame_turns_the_tensor_and_not_the_centre():
    turned = INERTIAL.replace("<origin", f'<origin rpy="0 0 {math.pi / 4}"')
    inertia = rd.load_model(arm(turned)).link_inertia("arm")
    assert inertia.com == (0.5, 0, 0)
    assert_allclose(inertia.tensor, [[0.15, -0.05, 0], [-0.05, 0.15, 0], [0, 0, 0.25]])


def test_a_massless_link_keeps_its_tensor():
    rotor = link("rotor", f'<inertial><mass value="0"/>{TENSOR}</inertial>')
    model = rd.load_model(arm(more=[rotor, joint("spin", "arm", "rotor")]))
    assert model.link_inertia("rotor") == rd.Inertia(0, tensor=np.diag([0.1, 0.2, 0.25]))


def test_whitespace_after_a_tensor_entry_is_stripped():
    assert (
        rd.load_model(arm(INERTIAL.replace('"0.1"', '"0.1\n "'))).links
        == rd.load_model(arm()).links
    )


def test_an_impossible_inertia_is_kept_with_a_warning():
    model = warned(arm(INERTIAL.replace("0.25", "9")), r"link 'arm' \(line 3\): impossible inertia")
    assert model.link_inertia("arm").tensor[2][2] == 9


def test_an_inertial_without_a_tensor_is_a_point_mass_with_a_warning():
    model = warned(arm(INERTIAL.replace(TENSOR, "")), "point mass")
    assert model.link_inertia("arm") == rd.Inertia(2, (0.5, 0, 0))


@pytest.mark.parametrize(
    ("old", "new", "attribute", "match"),
    [
        ('effort="30"', 'effort="0"', "effort_limit", "effort limit is zero"),
        ('effort="30"', 'effort="-1.0"', "effort_limit", "effort limit is negative"),
        ('velocity="4"', 'velocity="0"', "velocity_limit", "velocity limit is zero"),
        ('velocity="4"', "", "velocity_limit", "velocity limit is missing"),
        ('lower="-1" upper="2"', 'lower="0" upper="0"', "upper", "range is zero"),
        ('lower="-1" upper="2"', "", "upper", "range is zero"),
    ],
)
def test_a_useless_limit_is_unspecified_with_a_warning(old, new, attribute, match):
    model = warned(arm().replace(old, new), match)
    assert getattr(model.joint("hinge"), attribute) == math.inf


@pytest.mark.parametrize(
    ("old", "new", "match"),
    [
        ("<origin", "<orgin", "<orgin> is ignored. Did you mean 'origin'"),
        ("<origin xyz", "<origin zyx", "zyx is ignored. Did you mean 'xyz'"),
        ("<axis", "<axes", "<axes> is ignored. Did you mean 'axis'"),
        ("<axis", "<Axis", "<Axis> is ignored"),
        ("inertial>", "intertial>", "Did you mean 'inertial'"),
        (AXIS, AXIS + AXIS, "a second <axis> is ignored"),
        (' ixy="0"', "", "missing product of inertia"),
        ("<inertial>", '<origin xyz="1 0 0"/><inertial>', "line 3.*It belongs in <inertial>"),
        ('xyz="0.5 0 0"', 'x="0.5" y="0" z="0"', "line 3.*x is ignored in <origin>"),
        ('xyz="0.5 0 0"/>', ">0.5 0 0</origin>", "line 3.*the text in <origin> is ignored"),
        ("<inertial>", '<inertial rpy="0 1 0">', "line 3.*rpy .* belongs in <origin>"),
        ("<inertial>", "<inertial><pose>1 0 0 0 0 0</pose>", "line 3.*<pose> is ignored"),
        ('value="2"', 'value="2" unit="g"', "line 3.*unit is ignored in <mass>"),
        ('name="arm"', 'name="arm" mass="3"', "line 3.*mass is ignored in <link>"),
        (INERTIAL, f"<visual>{INERTIAL}</visual>", "line 3.*<inertial> is ignored in <visual>"),
        (f">{INERTIAL}</link>", f"/>{INERTIAL}", "line 3.*<inertial> .* in no <link>"),
        (AXIS, AXIS + '<dynamics armature="0.1"/>', "line 4.*armature is ignored"),
        (AXIS, AXIS + '<joint_properties damping="1"/>', "line 4.*<joint_properties> is ignored"),
        ('type="revolute"', 'type="revolute" axis="0 0 1"', "line 4.*axis is ignored in <joint>"),
        ("0.5 0 0", "50 0 0", "line 3.*centre of mass .* millimetres"),
        (AXIS, AXIS + '<origin rpy="0 0 -90"/>', "line 4.*rpy .* degrees"),
        ('lower="-1" upper="2"', 'lower="-90" upper="170"', "line 4.*limits look like degrees"),
        ('lower="-1"', 'lower="3"', "line 4.*taken as exchanged"),
        ('value="2"', 'value="0.02"', "line 3.*like a placeholder"),
    ],
)
def test_a_slip_that_would_silently_change_the_robot_gets_a_warning(old, new, match):
    warned(arm().replace(old, new), match)


def test_many_alike_faults_make_one_short_warning():
    text = robots.chain(40).replace('effort="1000"', 'effort="0"')
    warned(
        text, r"^URDF text: joints 'joint1' .line 4., [^:]*'joint3' .line 8. and 37 more: [^\n]*$"
    )


def test_a_robot_with_no_masses_loads_with_a_warning():
    warned(arm(""), "every torque is zero")


def test_a_chain_of_mimics_composes_whichever_comes_first():
    second = follower("a", "b", 'multiplier="3" offset="0.1"', "continuous")
    model = rd.load_model(
        arm(more=[second, follower("b", "hinge", 'multiplier="-2" offset="0.5"')])
    )
    assert model.joint_names == ["hinge"]
    assert model.joint("a").mimic == Mimic("hinge", -6, 1.6)


@pytest.mark.filterwarnings("error")
def test_what_other_tools_add_gets_no_warning():
    others = '<safety_controller k_velocity="9"/><dynamics K="7000" mu_viscous="16" armature="0"/>'
    inertial = INERTIAL.replace('ixy="0"', 'ixy="0.01" iyx="0.01"') + '<contact drake:x="1"/>'
    assert rd.load_model(arm(inertial, AXIS + LIMIT + others + '<origin rpy="0 6.2832 0"/>')).nv


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<inertial>", "<visual><xacro:grey/></visual><inertial>"),
        ("<inertial>", "<visual><geometry><box size=1/></geometry></visual><inertial>"),
        ("<inertial>", '<collision name="a" name="b"/><inertial>'),
        ("</link>\n<joint", "</link><gazebo><plugin></gazebo>\n<joint"),
    ],
)
def test_a_fault_in_a_part_that_dynamics_does_not_use_refuses_nothing(old, new):
    model = warned(arm().replace(old, new), "line 3")
    for backend in ("featherstone", "pinocchio"):
        assert rd.Dynamics(model, backend=backend).gravity_torque([0]) == pytest.approx([-9.81])


def test_a_mimic_on_a_fixed_joint_is_ignored():
    assert rd.load_model(arm(more=[follower("a", "absent", kind="fixed")])).joint("a").mimic is None


def test_only_links_and_joints_directly_in_the_robot_are_read():
    others = [
        '<transmission name="t"><joint name="hinge"/></transmission>',
        '<ros2_control name="c"><joint name="other"/></ros2_control><gazebo><link/></gazebo>',
    ]
    capsule = '<visual><geometry><capsule r="x"/><mesh filename="gone.stl"/></geometry></visual>'
    model = rd.load_model(arm(INERTIAL + capsule, more=others))
    assert (model.links, model.joints) == (rd.load_model(arm()).links, rd.load_model(arm()).joints)


def test_a_link_and_a_joint_may_share_a_name():
    model = rd.load_model(arm().replace("hinge", "arm"))
    assert (model.joint_names, link_frame(model, "arm").body) == (["arm"], 0)


REFUSED = [
    (arm(inside='<axis xyz="0 0 0"/>' + LIMIT), "line 4: <axis> of joint 'hinge' is zero"),
    (arm(inside=AXIS), "line 4: joint 'hinge' is revolute but has no <limit>"),
    (arm(inside=AXIS, kind="prismatic"), "is prismatic but has no <limit>"),
    (arm().replace('"2"/>', '"2,5"/>'), "line 3: <mass> of link 'arm' .*decimal point"),
    (arm().replace("0.5 0 0", "0,5 0 0"), "line 3: <origin> of link 'arm' .*decimal point"),
    (arm().replace('"0.1"', '"0,1"'), "<inertia> of link 'arm' .*decimal point"),
    (arm().replace("0.5 0 0", "0.5 0"), "not 3 finite numbers"),
    *[
        (arm().replace('"2"/>', f'"{x}"/>'), "<mass>")
        for x in ("nan", "inf", "1e999", "1_0", "2kg")
    ],
    (arm().replace("0.5 0 0", "${l} 0 0"), r"ends in \.xacro"),
    (arm().replace('"2"/>', '"-2"/>'), "line 3: <mass> of link 'arm' is negative"),
    (arm().replace('<mass value="2"/>', ""), "<inertial> of link 'arm' has no <mass"),
    (arm().replace('ixx="0.1"', ""), "has no 'ixx'"),
    (arm().replace('lower="-1" upper="2"', 'lower="3"'), "lower=3.0 above upper=0.0"),
    (arm(inside=LIMIT + '<dynamics damping="-1"/>'), "negative damping"),
    (arm(inside=LIMIT + '<origin rpy="0 0 1" quat_xyzw="0 0 0 1"/>'), "either rpy or"),
    (arm(kind="revolut"), "Did you mean 'revolute'"),
    (arm().replace('<child link="arm"/>', ""), "has no <child"),
    (arm().replace('<link name="base">', "<link>"), "line 2: <link> has no 'name'"),
    (arm().replace('child link="arm"', 'child link="amr"'), "child 'amr'.*Did you mean 'arm'"),
    (arm(more=[link("arm")]), "line 5: link 'arm' is defined twice, first at line 3"),
    (arm(more=[link("b"), joint("hinge", "arm", "b")]), "joint 'hinge' is defined twice"),
    (arm(more=[link("loose")]), r"'base' \(line 2\), 'loose' \(line 5\)"),
    (arm(more=[joint("again", "base", "arm")]), "line 5: .*link 'arm' a second parent"),
    (arm(more=[joint("back", "arm", "base")]), "closes a loop"),
    (arm(more=[link("a"), link("b"), joint("1", "a", "b"), joint("2", "b", "a")]), "closes a loop"),
    (arm(more=[follower("a", "hing")]), "line 5: joint 'a' .*Did you mean 'hinge'"),
    (arm(more=[follower("a", "a")]), "circles back"),
    (arm(more=[follower("a", "b"), follower("b", "c"), follower("c", "b")]), "circles back"),
    (arm(kind="fixed", more=[follower("a", "hinge")]), "which is fixed"),
    (arm(more=[follower("a", "hinge", kind="planar")]), "several coordinates"),
    (robot(), "has no <link>"),
    ('<sdf version="1.6"/>', "SDF, not URDF"),
    (arm().replace("</inertial>", ""), "line 3: broken XML .* inside the <inertial> of line 3"),
    (arm()[:-20], "line 4: broken XML"),
]


@pytest.mark.parametrize(("text", "match"), REFUSED, ids=[match for _, match in REFUSED])
def test_a_refusal_gives_the_file_the_line_and_the_element(text, match, tmp_path):
    path = tmp_path / "bad.urdf"
    path.write_text(text)
    with pytest.raises(ModelError, match=match) as refusal:
        rd.load_model(path)
    assert str(refusal.value).startswith(str(path))


def test_a_damaged_file_loads_or_is_refused_and_never_crashes():
    text = robots.random_tree(0)
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(150):
        at, width = random.integers(len(text)), random.integers(30)
        damaged = (
            text[:at] + random.choice(["", '"', "<", "-", "e9", " ", "&"]) + text[at + width :]
        )
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", rd.RobotDynamicsWarning)
                assert np.isfinite(rd.load_model(damaged).inertial_parameters).all()
        except ModelError:
            refused += 1
    assert 0 < refused < 150
