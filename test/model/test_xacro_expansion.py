import math

import pytest
from urdf_snippets import AXIS, LIMIT, TENSOR, joint, link, robot

import robot_dynamics as rd
from robot_dynamics.errors import InputError, ModelError
from robot_dynamics.model.urdf.ros_packages import find_package

SEGMENT = robot(
    '<xacro:macro name="segment" params="name parent mass">',
    link("${name}", f'<inertial><mass value="${{mass}}"/>{TENSOR}</inertial>'),
    joint("${name}_joint", "${parent}", "${name}", '<origin rpy="0 0 ${pi/2}"/>' + AXIS + LIMIT),
    "</xacro:macro>",
)
MESH = '<visual><geometry><mesh filename="file://$(find meshes)/a.stl"/></geometry></visual>'
ARM = robot(
    '<xacro:arg name="mass" default="1"/><xacro:arg name="hand" default="false"/>',
    '<xacro:include filename="$(find parts)/segment.xacro"/>',
    '<xacro:include filename="absent.xacro" optional="true"/>',
    """<xacro:property name="masses" value="${xacro.load_yaml('masses.yaml')}"/>""",
    link("base", MESH),
    '<xacro:segment name="upper" parent="base" mass="$(arg mass)"/>',
    """<xacro:if value="$(arg hand)">""",
    """<xacro:segment name="hand" parent="upper" mass="${masses['hand']}"/></xacro:if>""",
)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A source workspace with no ROS, where a package's folder is not named as the package."""
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)
    monkeypatch.delenv("ROS_PACKAGE_PATH", raising=False)
    for folder, name in (("src/vendor/parts-main", "parts"), ("src/arm", "arm")):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "package.xml").write_text(f"<package><name>{name}</name></package>")
    (tmp_path / "src/vendor/parts-main/segment.xacro").write_text("\n" + SEGMENT, "utf-16")
    (tmp_path / "src/arm/masses.yaml").write_text("hand: 0.5")
    (tmp_path / "src/arm/arm.urdf.xacro").write_text(ARM)
    return tmp_path


def test_xacro_expands_with_arguments_includes_and_yaml_and_needs_no_meshes(workspace):
    path = workspace / "src/arm/arm.urdf.xacro"
    model = rd.load_model(path, xacro_args={"mass": 3.5, "hand": True})
    assert model.joint_names == ["upper_joint", "hand_joint"]
    assert [link.inertia.mass for link in model.links] == [0, 3.5, 0.5]
    assert model.joint("hand_joint").origin.rpy == pytest.approx((0, 0, math.pi / 2))
    assert '"package://meshes/a.stl"' in model.source
    assert rd.Dynamics(model, "pinocchio").mass_matrix([0, 0])[1, 1] == pytest.approx(0.2)


def test_an_error_in_the_result_points_at_the_included_line_that_wrote_it(workspace):
    with pytest.raises(ModelError, match="segment.xacro, line 4: <mass> of link 'upper' is negat"):
        rd.load_model(workspace / "src/arm/arm.urdf.xacro", xacro_args={"mass": -1})


def test_a_misspelt_argument_is_refused(workspace):
    with pytest.raises(InputError, match="no xacro argument 'mas'. Did you mean 'mass'"):
        rd.load_model(workspace / "src/arm/arm.urdf.xacro", xacro_args={"mas": 2})


def test_a_sourced_ros_comes_before_the_sources(workspace, monkeypatch):
    assert find_package("parts", workspace / "src/arm") == workspace / "src/vendor/parts-main"
    (workspace / "install/share/parts").mkdir(parents=True)
    (workspace / "install/share/parts/a.urdf").write_text(robot(link("installed")))
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(workspace / "install"))
    assert find_package("parts", workspace / "src/arm") == workspace / "install/share/parts"
    assert rd.load_model("package://parts/a.urdf").root == "installed"


def test_an_included_file_may_not_declare_entities(workspace):
    bomb = '<!DOCTYPE robot [<!ENTITY a "x">]>' + SEGMENT
    (workspace / "src/vendor/parts-main/segment.xacro").write_text(bomb)
    with pytest.raises(ModelError, match="segment.xacro, line 1: <!ENTITY a> is refused"):
        rd.load_model(workspace / "src/arm/arm.urdf.xacro")


def doubling(first, doubled, times):
    macros = [f'<xacro:macro name="m0">{first}</xacro:macro>']
    macros += [f'<xacro:macro name="m{i + 1}">{doubled(i) * 2}</xacro:macro>' for i in range(times)]
    return [*macros, f"<xacro:m{times}/>"]


LONG_TEXT = [f'<xacro:property name="p{i + 1}" value="${{p{i}}}${{p{i}}}"/>' for i in range(40)]
REFUSED = [
    (['<xacro:property name="a" value="1"/>', '<link name="${b}"/>'], "line 3: <link>: name 'b'"),
    (['<xacro:property name="a" value="1"/><link name="$(arg n)"/>'], "argument 'n' has no value"),
    (['<xacro:include filename="$(find absent)/a.xacro"/>'], "line 2: .*'absent' was not found"),
    (doubling('<link name="a"/>' * 100, "<xacro:m{}/>".format, 30), "more than 2,000 <link>"),
    (['<xacro:property name="p0" value="ab"/>', *LONG_TEXT, link("${p40}")], "50,000,000 char"),
]


@pytest.mark.parametrize(("lines", "match"), REFUSED, ids=[match for _, match in REFUSED])
def test_broken_or_runaway_xacro_gets_one_clear_error(lines, match):
    with pytest.raises(ModelError, match=match):
        rd.load_model(robot(*lines))
