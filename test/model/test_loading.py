import subprocess
import sys
import warnings

import pytest
import robots
from urdf_snippets import arm, joint, link, robot

import robot_dynamics as rd
from robot_dynamics.errors import InputError, ModelError
from robot_dynamics.model.model import tree_of

NAMED = arm().replace("hinge", "épaule")
DECLARED = '<?xml version="1.0" encoding="{}"?>\n' + NAMED
SPELLINGS = {
    "byte-order mark": DECLARED.format("UTF-8").encode("utf-8-sig"),
    "UTF-16": DECLARED.format("UTF-16").encode("utf-16"),
    "UTF-16 that claims UTF-8": DECLARED.format("UTF-8").encode("utf-16"),
    "UTF-16 with no mark": NAMED.encode("utf-16-be"),
    "UTF-8 that claims UTF-16": DECLARED.format("UTF-16").encode(),
    "Latin-1": DECLARED.format("ISO-8859-1").encode("latin-1"),
    "undeclared Windows-1252": NAMED.encode("cp1252"),
    "CRLF": NAMED.replace("\n", "\r\n").encode(),
    "blank line first": b"\n  " + DECLARED.format("UTF-8").encode(),
    "version 0.0": b'<?xml version="0.0" ?>' + NAMED.encode(),
    "dashes in a comment": b"<!-- ---- <xacro:old/> --- -->" + NAMED.encode(),
    "bare ampersand": NAMED.replace('"test"', '"R&D"').encode(),
    "unbound prefix": NAMED.replace("</robot>", '<drake:x drake:y="1"/></robot>').encode(),
    "default namespace": NAMED.replace("<robot", '<robot xmlns="http://drake.mit.edu"').encode(),
    "doctype": b"<!DOCTYPE robot>" + NAMED.encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_as_the_clean_one_on_both_parsers(spelling, tmp_path):
    path = tmp_path / "my robot.urdf"
    path.write_bytes(SPELLINGS[spelling])
    model, clean = rd.load_model(path), rd.load_model(NAMED)
    assert (model.links, model.joints) == (clean.links, clean.joints)
    assert rd.Dynamics(model, "pinocchio").gravity_torque([0.0]) == pytest.approx([-9.81])


def test_line_numbers_count_comments_and_any_line_ending(tmp_path):
    path = tmp_path / "a.urdf"
    path.write_bytes(("\n<!-- a\nb -->\n" + arm(inside="")).replace("\n", "\r").encode())
    with pytest.raises(ModelError, match="line 7: joint 'hinge'"):
        rd.load_model(path)


def test_entities_are_refused():
    with pytest.raises(ModelError, match="line 1: <!ENTITY a> is refused"):
        rd.load_model('<!DOCTYPE robot [<!ENTITY a "x"><!ENTITY b "&a;&a;">]>' + arm())


def test_a_file_over_50_mb_is_refused(tmp_path):
    path = tmp_path / "huge.urdf"
    with path.open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(ModelError, match="over 50 MB"):
        rd.load_model(path)


def test_2000_links_load_and_2001_are_refused():
    def welded(count):
        parts = [link(i, "") + joint(i, i - 1, i, "", "fixed") for i in range(1, count)]
        return robot(link(0, ""), *parts)

    assert len(rd.load_model(welded(2000)).links) == 2000
    with pytest.raises(ModelError, match="more than 2,000 <link>"):
        rd.load_model(welded(2001))


def test_a_chain_of_500_links_loads():
    assert rd.load_model(robots.chain(500)).joint_names == [f"joint{i + 1}" for i in range(500)]


@pytest.mark.parametrize(
    ("given", "match"),
    [
        ("ur5", "Did you mean 'ur5e'"),
        ("ur5e.urdf", "The bundled robot is 'ur5e'"),
        ("my_amr.urdf", "does not exist. Did you mean 'my_arm.urdf'"),
        (".", "is a folder.*my_arm.urdf"),
        ("empty.urdf", "is empty"),
        ("mesh.stl", "mesh.stl, line 1: broken XML"),
        ("package://absent/a.urdf", "package 'absent' was not found"),
        ("x" * 5000, "neither a bundled robot nor a file"),
        ("", "a robot is a bundled name"),
        (None, "a robot is a bundled name"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_robot_gets_a_pointer_to_what_is(given, match, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_arm.urdf").write_text(arm())
    (tmp_path / "empty.urdf").touch()
    (tmp_path / "mesh.stl").write_bytes(bytes(range(256)))
    with pytest.raises(rd.RobotDynamicsError, match=match):
        rd.load_model(given)


@pytest.mark.parametrize("gravity", [9.81, (0, 0), (0, 0, float("nan")), "down", None])
def test_gravity_must_be_three_finite_numbers(gravity):
    with pytest.raises(InputError, match="gravity must be 3 finite numbers"):
        rd.load_model("pendulum", gravity=gravity)


def test_a_floating_base_leads_the_coordinates_and_carries_the_root_link():
    model = rd.load_model("ur5e", floating_base=True)
    assert (model.nq, model.nv, model.q_index("shoulder_pan_joint")) == (13, 12, 7)
    assert tree_of(model).bodies[0].inertia.mass == 4


def test_a_robot_that_already_floats_gets_no_second_floating_joint():
    text = arm(inside="", kind="floating")
    assert rd.load_model(text, floating_base=True) == rd.load_model(text)


def test_xacro_arguments_for_plain_urdf_are_refused():
    with pytest.raises(InputError, match="plain URDF"):
        rd.load_model("ur5e", xacro_args={"prefix": "left_"})


WARNING = {
    "abb_irb120", "anymal_c", "baxter", "cartpole", "compass_gait", "double_pendulum", "eve_r3",
    "puma560", "scara", "stretch_se3",
}  # fmt: skip


@pytest.mark.parametrize("name", robots.SHARED)
def test_a_real_file_loads_and_only_a_faulty_one_warns(name):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rd.load_model(robots.shared(name))
    assert len(caught) == (name in WARNING)


def test_loading_imports_nothing_heavy():
    heavy = "{'pinocchio', 'scipy', 'sympy', 'xacro', 'llvmlite', 'rich'}"
    code = (
        f"import sys, robot_dynamics as r; r.load_model('ur5e'); print({heavy} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
