"""MJCF files give MuJoCo's own dynamics, and what is left out is named."""

import math
import sys
import warnings

import numpy as np
import pytest
from agreement import assert_agree

import robot_dynamics as rd
from robot_dynamics.control.core.configuration import configure
from robot_dynamics.errors import ModelError
from robot_dynamics.model.parts import Mimic
from robot_dynamics.model.tool import tool_frame

mujoco = pytest.importorskip("mujoco")

ROD = '<geom type="capsule" fromto="0 0 0 0.3 0.1 0" size="0.03"/>'
# Degrees, defaults, inertia from geoms, anchors off the origin, `ref`, two joints on one body, a
# welded body, unnamed parts, a frame, and siblings that are not in alphabetical order.
AWKWARD = f"""<!-- <robot> -->
<mujoco model="awkward">
  <default><joint armature="0.02" damping="0.3" frictionloss="0.4"/></default>
  <worldbody>
    <body name="base" pos="0.1 0 0.2" euler="10 90 30">{ROD}
      <body name="upper" pos="0.3 0.1 0" quat="1 2 3 4">
        <inertial pos="0.1 0.02 0" mass="2" fullinertia="0.03 0.04 0.05 0.001 -0.002 0.003"/>
        <joint name="yaw" pos="0.05 0.02 -0.1" axis="1 2 2" ref="25" range="-90 120"
               armature="0.5"/>
        <joint name="reach" type="slide" axis="0 1 1" ref="0.1"/>
        <frame pos="0 0.1 0" euler="0 40 0">
          <body pos="0.2 0 0" xyaxes="0 1 0 0 0 1">{ROD}<joint name="wrist" pos="0 0 0.1"/>
            <body name="hand" pos="0.1 0 0">{ROD}
              <site name="hand" pos="0.1 0.2 0" euler="5 6 7"/>
            </body>
          </body>
        </frame>
        <body name="side" pos="0 0.2 0">{ROD}<joint axis="0 1 0"/></body>
      </body>
    </body>
  </worldbody>
</mujoco>"""


def arm(first="", rest="", body="", world="", second=""):
    """Return MJCF of a chain of hinges a, b and c, with more attributes and elements."""
    return f"""<mujoco model="arm"><compiler angle="radian"/><worldbody>{world}
      <body name="one" {body}>{ROD}<joint name="a" axis="0 1 0" {first}/>
        <body name="two" pos="0.3 0 0">{ROD}<joint name="b" axis="0 1 0" {second}/>
          <body name="three" pos="0.3 0 0">{ROD}<joint name="c" axis="1 0 0"/>
            <site name="attachment_site" pos="0.3 0 0"/><site name="camera"/>
          </body></body></body></worldbody>{rest}</mujoco>"""


def load(text, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return rd.load_model(text, **options)


def smooth(text):
    """Return MuJoCo's model and state, with no constraints and no damping."""
    theirs = mujoco.MjModel.from_xml_string(text)
    theirs.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT.value
    theirs.dof_damping[:] = 0
    return theirs, mujoco.MjData(theirs)


@pytest.mark.parametrize("backend", ["featherstone", "pinocchio"])
def test_inverse_dynamics_and_frames_are_mujocos_rotors_included(backend):
    model, (theirs, state) = load(AWKWARD), smooth(AWKWARD)
    dyn = rd.Dynamics(model, backend)
    order = [model.v_index(name) for name in ("yaw", "reach", "wrist", "joint3")]
    for q, v, a in np.random.default_rng(0).uniform(-2, 2, (5, 3, 4)):
        state.qpos, state.qvel, state.qacc = q[order], v[order], a[order]
        mujoco.mj_inverse(theirs, state)
        assert np.abs(dyn.inverse_dynamics(q, v, a)[order] - state.qfrc_inverse).max() < 1e-9
        X = dyn.frame_pose(q, "hand_site")
        assert_agree(X[:3, 3], state.site("hand").xpos)
        assert_agree(X[:3, :3].ravel(), state.site("hand").xmat)


def test_a_free_robot_has_mujocos_dynamics_with_its_velocity_in_its_own_frame():
    text = AWKWARD.replace('euler="10 90 30">', 'euler="10 90 30"><freejoint name="root"/>')
    model, (theirs, state) = load(text, floating_base=True), smooth(text)
    order = [*range(6), *(model.v_index(name) for name in ("yaw", "reach", "wrist", "joint4"))]
    q, v, a = np.random.default_rng(0).uniform(-2, 2, (3, 11))
    v, a = v[:10], a[:10]
    q[3:7] /= np.linalg.norm(q[3:7])
    dyn = rd.Dynamics(model, "reference")
    R = dyn.frame_pose(q, "base")[:3, :3]
    state.qpos = [*q[:3], q[6], *q[3:6], *q[1:][order[6:]]]
    state.qvel = [*R @ v[:3], *v[order[3:]]]
    state.qacc = [*R @ (a[:3] + np.cross(v[3:6], v[:3])), *a[order[3:]]]
    mujoco.mj_inverse(theirs, state)
    tau = dyn.inverse_dynamics(q, v, a)
    assert_agree(np.array([*R @ tau[:3], *tau[order[3:]]]), state.qfrc_inverse)


def test_limits_friction_and_rotors_come_with_the_file():
    model = load(AWKWARD)
    yaw, reach, wrist = map(model.joint, ("yaw", "reach", "wrist"))
    assert (yaw.lower, yaw.upper) == pytest.approx((-math.pi / 2, 2 * math.pi / 3))
    assert (yaw.rotor_inertia, yaw.friction, yaw.damping) == (0.5, 0.4, 0.3)
    assert (reach.kind, reach.upper, wrist.kind) == ("prismatic", math.inf, "continuous")
    assert tool_frame(load(arm())) == "attachment_site"


@pytest.mark.parametrize(
    ("joint", "actuators", "limit"),
    [
        ("", '<position joint="a" kp="100" ctrlrange="-1 1"/>', math.inf),
        ("", '<position joint="a" kp="100" gear="2" forcerange="-7 7"/>', 14),
        ("", '<motor joint="a" gear="-50" ctrlrange="-1 1"/>', 50),
        ("", '<general joint="a" gainprm="3" gear="2" ctrlrange="-1 1" forcerange="-9 9"/>', 6),
        ("", '<motor joint="a" ctrlrange="-5 5"/><position joint="a" forcerange="-8 8"/>', 5),
        ('actuatorfrcrange="-3 3"', '<motor joint="a" ctrlrange="-5 5"/>', 3),
    ],
)
def test_the_effort_limit_is_the_tightest_that_the_file_states(joint, actuators, limit):
    model = load(arm(joint, f"<actuator>{actuators}</actuator>"))
    assert model.effort_limits.tolist() == [limit, math.inf, math.inf]


@pytest.mark.skipif(not hasattr(mujoco.MjModel, "actuator_armature"), reason="an older MuJoCo")
def test_an_actuators_rotor_and_damping_count_with_the_gear_squared():
    motor = '<actuator><motor joint="a" gear="10" armature="0.001" damping="0.02"/></actuator>'
    joint = load(arm('armature="0.5"', motor)).joint("a")
    assert (joint.rotor_inertia, joint.damping) == pytest.approx((0.6, 2))


@pytest.mark.parametrize("driven", "abc")
def test_joint_equalities_become_mimics_of_the_driven_joint(driven):
    rest = f"""<actuator><motor joint="{driven}"/></actuator><equality>
        <joint joint1="a" joint2="b" polycoef="0.1 -2 0 0 0"/>
        <joint joint1="c" joint2="b" polycoef="0.3 0.5 0 0 0"/></equality>"""
    text = arm('ref="0.2"', rest, second='ref="-0.4"')
    model, theirs = load(text), mujoco.MjModel.from_xml_string(text)
    assert model.joint_names == [driven]
    mimics = [model.joint(name).mimic or Mimic(name) for name in "abc"]
    state = mujoco.MjData(theirs)
    for q in (0.0, 0.7):
        state.qpos = [mimic.multiplier * q + mimic.offset for mimic in mimics]
        mujoco.mj_forward(theirs, state)
        assert state.ne == 2 and np.abs(state.efc_pos[:2]).max() < 1e-12
    assert [load(rd.to_urdf(model)).joint(name).mimic for name in "abc"] == [
        model.joint(name).mimic for name in "abc"
    ]


TENDON = '<tendon><fixed name="belt"><joint joint="a" coef="1"/></fixed></tendon>'
OMITTED = {
    "joint 'a': stiffness": arm('stiffness="3"'),
    "joint 'a': the effort range is lopsided.*taken as 2": arm('actuatorfrcrange="-2 5"'),
    "link 'one': gravcomp": arm(body='gravcomp="1"'),
    "link 'cube': a loose object": arm(world=f'<body name="cube"><freejoint/>{ROD}</body>'),
    "tendon 'belt'": arm(rest=TENDON),
    "actuator 'pull'": arm(rest=f'{TENDON}<actuator><motor name="pull" tendon="belt"/></actuator>'),
    "constraint 'loop': a <connect>": arm(
        rest='<equality><connect name="loop" body1="three" anchor="0 0 0"/></equality>'
    ),
    "constraint '#0': a <joint>": arm(
        rest='<equality><joint joint1="a" joint2="b" polycoef="0 1 1 0 0"/></equality>'
    ),
    "fluid": arm(rest='<option density="1000"/>'),
    r"gravity is not used.*\(0.0, 0.0, 0.0\)": arm(rest='<option gravity="0 0 0"/>'),
}


@pytest.mark.parametrize("named", OMITTED)
def test_what_is_left_out_is_named_and_changes_nothing_else(named):
    with pytest.warns(rd.RobotDynamicsWarning, match=named) as seen:
        model = rd.load_model(OMITTED[named])
    assert len(seen) == 1
    plain = load(arm())
    assert (model.links, model.nv, model.gravity) == (plain.links, 3, (0, 0, -9.81))


def test_a_gravity_that_is_given_is_used_with_no_warning():
    assert load(arm(rest='<option gravity="0 0 1"/>'), gravity=(0, 0, 1)).gravity == (0, 0, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (arm('type="ball"'), "joint 'a' is a ball joint.*three hinges"),
        (arm('axes="1"'), "MuJoCo refuses MJCF text: .*'axes'"),
        (arm()[:-30], "MuJoCo refuses MJCF text: .*XML"),
        (arm(rest='<asset><mesh file="gone.stl"/></asset>'), "gone.stl.*its own folder"),
    ],
    ids=["ball", "typo", "cut short", "no mesh"],
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(text, cause):
    with pytest.raises(ModelError, match=cause):
        rd.load_model(text)


@pytest.mark.parametrize(
    ("module", "name", "slip", "what"),
    [
        ("bodies", "displacement", lambda joint, _: joint.origin.inverse(), "position of 'upper'"),
        ("drives", "_driven", lambda compiled, number, joint, defects: joint, "kinetic energy"),
    ],
)
def test_a_slip_in_the_translation_is_caught_by_mujoco(monkeypatch, module, name, slip, what):
    load(AWKWARD)
    monkeypatch.setattr(f"robot_dynamics.model.mjcf.{module}.{name}", slip)
    with pytest.raises(ModelError, match=what):
        rd.load_model(AWKWARD)


def test_without_mujoco_the_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "robot_dynamics.model.mjcf.reader", raising=False)
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(ModelError, match=r"\[mjcf\] extra"):
        rd.load_model(arm())


def test_a_urdf_with_a_mujoco_element_stays_urdf():
    text = rd.load_model("pendulum").source.replace("</robot>", "<mujoco/></robot>")
    assert load(text).source == text


def test_commands_take_a_file_with_its_includes(cli, tmp_path):
    (tmp_path / "arm.xml").write_text(arm('armature="0.3" actuatorfrcrange="-50 50"'))
    (scene := tmp_path / "scene.xml").write_text('<mujoco><include file="arm.xml"/></mujoco>')
    report = cli("check", scene, "--json").json
    assert report["passed"] and report["cross_check"]["agrees"]
    assert cli("init", scene, "--payload", 2, "-o", tmp_path).err == ""
    model, *_ = configure(None, tmp_path / "dynamics.yaml")
    assert (model.joint("a").rotor_inertia, model.payload.inertia.mass) == (0.3, 2)
