"""Scenes in YAML."""

import pytest
from rigs import slider

import robot_dynamics as rd
from robot_dynamics.errors import InputError
from robot_dynamics.simulation.scene import Plane, Scene, Sphere
from robot_dynamics.simulation.scene_file import scene_of

FLOOR = "version: 1\nplanes: [{friction: 1e-1}]\nspheres: [{link: cart, radius: 2}]\n"


@pytest.mark.parametrize("name", ["a.b.urdf", "a.b.urdf.xacro", "a.b.xacro"])
def test_the_scene_beside_a_description_is_found(tmp_path, name):
    (tmp_path / name).write_text(slider().source)
    model = rd.load_model(tmp_path / name)
    assert scene_of(model) == Scene()
    (tmp_path / "a.b.scene.yaml").write_text(FLOOR, encoding="utf-8-sig")
    assert scene_of(model) == Scene((Plane(friction=0.1),), (Sphere("cart", radius=2.0),))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "starts with 'version: 1'"),
        ("version: 2", "starts with 'version: 1'"),
        ("version: 1\nplanes: [", "line 2, at its end"),
        ("version: 1\npassive: [slide]\npassive: []", "'passive' is given twice"),
        ("version: 1\n---\npassive: []", "one document"),
        ("version: 1\nplane: []", "no key 'plane'. Did you mean 'planes'"),
        ("version: 1\nplanes: {friction: 1}", "'planes' must be a list"),
        ("version: 1\nplanes: [{}]", "add spheres, as meshes do not collide"),
        ("version: 1\nplanes: [{normal: [0, 0, 0]}]", "'normal' cannot be zero"),
        ("version: 1\nspheres: [cart]", "entry 1 of 'spheres': expected keys such as 'link'"),
        ("version: 1\nspheres: [{radius: 1}]", "'link' is missing"),
        ("version: 1\nspheres: [{link: kart}]", "Did you mean 'cart'"),
        ("version: 1\nspheres: [{link: cart, radius: -1}]", "'radius' must be a number, 0 or"),
        ("version: 1\nspheres: [{link: cart, center: 0 0 1}]", "'center' must be 3 finite"),
        ("version: 1\npassive: [slid]", "Did you mean 'slide'"),
        ("version: 1\nloops: [{first: {link: cart}, second: {link: cart}}]", "holds nothing"),
        (
            "version: 1\nloops: [{first: {link: cart}, second: {link: rail}, kind: hing}]",
            "Did you mean 'hinge'",
        ),
    ],
)
def test_a_bad_scene_is_refused_with_its_file_and_the_cause(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=f"bad.yaml[:,].*{message}"):
        scene_of(slider(), tmp_path / "bad.yaml")


def test_a_missing_scene_is_refused(tmp_path):
    with pytest.raises(InputError, match="none.yaml cannot be read"):
        scene_of(slider(), tmp_path / "none.yaml")
