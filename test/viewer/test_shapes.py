import numpy as np
import pytest
from numpy.testing import assert_allclose

import robot_dynamics as rd

trimesh = pytest.importorskip("trimesh")

from robot_dynamics.viewer.shapes import shapes_of  # noqa: E402

BRICK = np.array([0.2, 0.4, 0.6])
BOX = '<geometry><box size="0.2 0.4 0.6"/></geometry>'


def mesh(address, more=""):
    return f'<visual><geometry><mesh filename="{address}" {more}/></geometry></visual>'


@pytest.fixture
def drawn(tmp_path):
    """Return the shapes of a link with this content, which has a joint 1 m along its x axis."""
    (tmp_path / "package.xml").write_text("<package><name>bricks</name></package>")
    trimesh.creation.box(BRICK).export(tmp_path / "brick.stl")

    def shapes(content):
        (tmp_path / "robot.urdf").write_text(
            f"""<robot name="r"><gazebo><sensor:camera/></gazebo>
            <material name="red"><color rgba="1 0 0 0.5"/></material>
            <link name="a">{content}</link><link name="b"/>
            <joint name="j" type="fixed">
              <parent link="a"/><child link="b"/><origin xyz="1 0 0"/>
            </joint></robot>"""
        )
        return [s for s in shapes_of(rd.load_model(tmp_path / "robot.urdf")) if s.link == "a"]

    return shapes


def test_a_visual_has_its_origin_and_its_named_colour(drawn):
    origin = f'<origin xyz="1 2 3" rpy="0 0 {np.pi / 2}"/>'
    [shape] = drawn(f'<visual>{origin}{BOX}<material name="red"/></visual>')
    assert_allclose(shape.mesh.bounds, [[0.8, 1.9, 2.7], [1.2, 2.1, 3.3]])
    assert shape.color == (1, 0, 0, 0.5)


@pytest.mark.parametrize(
    ("geometry", "extents"),
    [
        ('sphere radius="0.1"', [0.2, 0.2, 0.2]),
        ('cylinder radius="0.1" length="0.5"', [0.2, 0.2, 0.5]),
        ('capsule radius="0.1" length="0.5"', [0.2, 0.2, 0.7]),
    ],
)
def test_a_round_shape_is_centred_and_lies_along_z(drawn, geometry, extents):
    [shape] = drawn(f"<visual><geometry><{geometry}/></geometry></visual>")
    assert_allclose(shape.mesh.bounds, np.outer([-0.5, 0.5], extents), atol=1e-3)


@pytest.mark.parametrize("prefix", ["", "package://bricks/", "file://{folder}/"])
def test_a_mesh_is_found_and_scaled_and_a_mirrored_one_still_faces_out(drawn, tmp_path, prefix):
    [shape] = drawn(mesh(prefix.format(folder=tmp_path) + "brick.stl", 'scale="2 -1 1"'))
    assert_allclose(shape.mesh.extents, [0.4, 0.4, 0.6], rtol=1e-6)
    assert shape.mesh.volume == pytest.approx(0.096)


def test_a_collada_file_in_millimetres_is_drawn_in_metres(drawn, tmp_path):
    collada = pytest.importorskip("collada")
    trimesh.creation.box(1000 * BRICK).export(file := tmp_path / "brick.dae")
    document = collada.Collada(str(file))
    document.assetInfo.unitname, document.assetInfo.unitmeter = "millimeter", 0.001
    document.write(str(file))
    [shape] = drawn(mesh("brick.dae"))
    assert_allclose(shape.mesh.extents, BRICK, rtol=1e-6)


@pytest.mark.parametrize(
    ("visual", "cause"),
    [
        (mesh("absent.stl"), "absent.stl does not exist"),
        (mesh("package://absent_package/brick.stl"), "'absent_package' was not found"),
        (mesh("package.xml"), "package.xml (cannot be read|holds no triangles)"),
        (mesh("other://brick.stl"), "nothing is downloaded"),
        (mesh("brick.stl", 'scale="1,5"'), "'scale' of its <mesh>"),
        ("<visual><geometry><cone/></geometry></visual>", "<cone>"),
        ("<visual/>", "<geometry> is missing"),
    ],
)
def test_a_visual_that_cannot_be_drawn_gives_way_to_the_collision_shape(drawn, visual, cause):
    with pytest.warns(rd.RobotDynamicsWarning, match=f"link 'a'.*{cause}") as caught:
        [shape] = drawn(f"{visual}<collision>{BOX}</collision>")
    assert len(caught) == 1
    assert_allclose(shape.mesh.extents, BRICK)


@pytest.mark.filterwarnings("ignore:simpler shapes")
@pytest.mark.parametrize("content", ["", mesh("absent.stl")])
def test_a_link_with_no_shape_is_a_rod_to_the_next_joint(drawn, content):
    ball, rod = drawn(content)
    assert_allclose(ball.mesh.centroid, 0, atol=1e-9)
    assert_allclose(rod.mesh.bounds[:, 0], [0, 1], atol=1e-9)
