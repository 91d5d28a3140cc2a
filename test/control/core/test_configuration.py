"""One declaration of each parameter, whoever gives it, and the files that hold them."""

import warnings

import numpy as np
import pytest

import robot_dynamics as rd
from robot_dynamics.control.core import parameter_file as files
from robot_dynamics.control.core.configuration import changed, configure
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.errors import InputError, RobotDynamicsWarning
from robot_dynamics.nodes.bringup import wiring
from robot_dynamics.nodes.parameters.reference import declarations

NODE = "dynamics_controller"


@pytest.fixture
def write(tmp_path):
    def write(text=None, section=NODE, **values):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.yaml"
        path.write_text(text or files.parameter_file(section, values))
        return str(path)

    return write


def test_later_files_win_and_parameters_outrank_them_all(write):
    first = write(robot="two_link", rate=500, kp=1, kd=1, fallback_controller="holder")
    model, settings, given = configure(None, [first, write(kp=2, kd=2)], {"kd": np.int64(3)})
    assert (model.nv, settings.rate, settings.kp, settings.kd) == (2, 500, 2, 3)
    assert configure(None, None, given)[:2] == (model, settings)


def test_drives_gravity_and_payload_go_into_the_model():
    values = {"rotor_inertia": 0.1, "coulomb_friction": [0.2], "gravity": (0, 0, -1)}
    values |= {"payload": 2, "payload_com": [0.5, 0, 0], "payload_frame": "link1"}
    bare = rd.load_model("pendulum", gravity=(0, 0, -1))
    model = configure(rd.load_model("pendulum"), None, values)[0]
    loaded, empty = rd.Dynamics(model), rd.Dynamics(bare)
    assert loaded.mass_matrix([0]) - empty.mass_matrix([0]) == pytest.approx(0.1 + 2 * 0.5**2)
    assert loaded.gravity_torque([0]) - empty.gravity_torque([0]) == pytest.approx(2 * 0.5)
    assert model.friction == pytest.approx([0.2])


def test_an_estimated_load_replaces_a_declared_one_unless_that_comes_later(write):
    estimated = {"payload_inertia": rd.Inertia.sphere(3, 0.1).parameters}
    assert configure("pendulum", write(payload=2), estimated)[0].payload.inertia.mass == 3
    assert configure("pendulum", write(**estimated), {"payload": 2})[0].payload.inertia.mass == 2


def test_a_robot_that_is_not_the_files_gets_a_warning(write):
    with pytest.warns(RobotDynamicsWarning, match="for the robot 'ur5e', but 'pendulum'"):
        assert configure("pendulum", write(robot="ur5e"))[0].nv == 1


def test_a_bad_value_has_the_same_error_everywhere(write, cli):
    error = "parameter 'rate' must be at least 1 and at most 100000 Hz, not 0"
    for attempt in (
        lambda: Settings(rate=0),
        lambda: changed(Settings(), rate=0),
        lambda: configure("pendulum", write(rate=0)),
        lambda: wiring.real({"rate": "0"}),
    ):
        with pytest.raises(InputError, match=error):
            attempt()
    assert error in cli("simulate", "pendulum", "--set", "rate=0").err


def test_only_live_settings_can_be_changed():
    assert changed(Settings(kd=1), kp=[1, 2]) == Settings(kd=1, kp=(1, 2))
    with pytest.raises(InputError, match="'laws' can only be set when"):
        changed(Settings(), laws=["math:cos"])
    with pytest.raises(InputError, match="Did you mean 'bandwidth'"):
        changed(Settings(), bandwith=3)


def test_mode_picks_among_the_laws_and_imports_nothing_itself():
    settings = Settings(laws=["numpy:cos"])
    assert changed(settings, mode="cos").mode is np.cos
    with pytest.raises(InputError, match="'mode' cannot be 'numpy:sin'"):
        changed(settings, mode="numpy:sin")


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("numpy.cos", "as module:function"),
        ("no_such_module:law", "PYTHONPATH"),
        ("numpy:pi", "is no function"),
        ("mine:adaptive", "a mode 'adaptive' already"),
    ],
)
def test_a_law_that_cannot_be_had_is_named(entry, complaint):
    with pytest.raises(InputError, match=complaint):
        Settings(laws=[entry])


@pytest.mark.parametrize("order", [1, -1])
def test_the_files_of_init_and_identify_work_together_in_either_order(write, order):
    joints = ["joint2", "joint1"]
    init = write(
        robot="arm.xacro",
        xacro_args=["a:=1"],
        joints=joints,
        effort_limits=[20, 10],
        forward_controller="effort_controller",
    )
    drives = dict.fromkeys(("rotor_inertia", "coulomb_friction", "viscous_friction"), [0.1, 0.2])
    drives["effort_offset"] = [1.0, 0.0]
    both = [init, write(section="/**", robot="two_link", joints=joints[::-1], **drives)][::order]
    model, settings, _ = configure(None, both)
    assert (settings.joints, settings.effort_limits) == (tuple(joints), (20, 10))
    assert model.friction == pytest.approx([0.1, 0.2])
    for node in wiring.simulated({"params_file": ",".join(both), "observer": "true"}).values():
        taken = [node.parameters.get(x) for x in ("robot", "xacro_args", "joints", "rotor_inertia")]
        assert taken == ["two_link", None, joints, [0.2, 0.1]]


def test_a_list_that_lacks_one_of_the_last_joints_is_refused(write):
    with pytest.raises(InputError, match="'kp' was given for other joints.*no value for c"):
        configure("two_link", [write(joints=["a", "b"], kp=[1, 2]), write(joints=["b", "c"])])


@pytest.mark.parametrize(
    ("more", "warning", "limit"),
    [
        ("    effort_limits: 4\n", "'effort_limits' is given twice, on lines 3 and 4", 4),
        (f"{NODE}: {{ros__parameters: {{kp: 1}}}}", f"'{NODE}' is given twice", 3),
        ("dynamics_controler: {ros__parameters: {kp: 1}}", f"'dynamics_controler'.*'{NODE}'", 3),
        ("/**: {ros__parameters: {efort_limits: 1}}", "'efort_limits'.*'effort_limits'", 3),
    ],
)
def test_a_slip_in_a_file_is_named_and_loses_no_limit(write, more, warning, limit):
    path = write(files.parameter_file(NODE, {"effort_limits": 3}) + more)
    with pytest.warns(RobotDynamicsWarning, match=warning):
        assert configure("pendulum", path)[1].effort_limits == limit


def test_a_section_for_all_nodes_may_hold_any_other_nodes_parameters(write):
    every = {p.name: 1 for own in declarations().values() for p in own} | {"update_rate": 1}
    path = write(section="/**", **every)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for node, own in declarations().items():
            names = {p.name for p in own}
            assert files.read_parameter_file(path, "", node, names).keys() == names


def test_a_file_for_one_namespace_is_read_without_ros_and_one_for_two_is_refused(write):
    left, right = (files.parameter_file(f"/{x}/{NODE}", {"kp": 3}) for x in ("left", "right"))
    assert configure("pendulum", write(left))[1].kp == 3
    with pytest.raises(InputError, match="several namespaces .left, right"):
        configure("pendulum", write(left + right))


def test_aliases_and_merge_keys_are_read(write):
    text = "a: {ros__parameters: &x {kp: 1, kd: 1}}\n/**: {ros__parameters: {<<: *x, kd: 2}}"
    settings = configure("pendulum", write(text))[1]
    assert (settings.kp, settings.kd) == (1, 2)


@pytest.mark.parametrize(
    "text",
    [
        "[" * 500 + "]" * 500,
        "a: &a {b: *a}",
        "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(25)),
        "a0: &a0 1\n" + "".join(f"a{i + 1}: &a{i + 1} {{b: *a{i}}}\n" for i in range(2000)),
        "#" * (files.MAX_BYTES + 1),
        "".join(f"a{i}: 1\n" for i in range(files.MAX_PARAMETERS + 1)),
    ],
    ids=["nesting", "a circle", "doubling aliases", "nesting by aliases", "size", "count"],
)
def test_a_file_past_a_limit_is_refused(write, text):
    with pytest.raises(InputError, match="the most|no finished anchor"):
        configure("pendulum", write(text))
