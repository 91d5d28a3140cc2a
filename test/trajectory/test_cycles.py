"""A duty cycle gives the motion and the loads that its file describes."""

import math

import numpy as np
import pinocchio as pin
import pytest
import robots

import robot_dynamics as rd
from robot_dynamics.trajectory.cycles.file import MAX_STEPS

UR5E, PENDULUM, G = robots.load("ur5e"), robots.load("pendulum"), 9.81
PICK_AND_PLACE = """\
version: 1
angle_unit: deg
cycle:
  - from: &home [0, -90, 90, -90, -90, 0]
  - {tool_to: [0.5, -0.3, 0.3], duration: 0.8}
  - {line_to: [0.5, -0.3, 0.15], rpy: [180, 0, -60], duration: 0.4}
  - {pick: 4, com: [0, 0.02, 0.05], size: [0.1, 0.2, 0.3]}
  - dwell: 0.3
  - {line_to: [0.5, -0.3, 0.3], duration: 0.4, profile: seventh}
  - {to: {shoulder_pan_joint: 45, elbow_joint: 70}, duration: 1.3}
  - place
  - dwell: 0.3
  - {to: *home, duration: 1}
"""
LIFT = """\
version: 1
cycle:
  - from: [0]
  - pick: 1
  - {to: [1], duration: 1}
  - place
  - dwell: 0.5
  - {to: [0], duration: 1}
"""


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "cycle.yaml").write_text(text, encoding="utf-8")
        return tmp_path / "cycle.yaml"

    return save


def test_pick_and_place_has_pinocchios_peak_and_rms_efforts_and_passes_its_waypoints(saved):
    budget = rd.torque_budget(UR5E, saved(PICK_AND_PLACE))
    motion, empty = budget.trajectory, pin.buildModelFromXML(UR5E.source)
    tool, loaded = empty.frames[empty.getFrameId("tool0")], empty.copy()
    part = pin.Inertia.FromBox(4, 0.1, 0.2, 0.3)
    part.lever = np.array([0, 0.02, 0.05])
    loaded.appendBodyToJoint(tool.parentJoint, part, tool.placement)
    time, data = motion.time, empty.createData()
    tau = np.array(
        [
            pin.rnea(loaded if 1.1999 < t < 3.1999 else empty, data, q, v, a).copy()
            for t, q, v, a in zip(
                time, motion.position, motion.velocity, motion.acceleration, strict=True
            )
        ]
    )
    assert time == pytest.approx(np.arange(4501) / 1000)
    assert np.abs(budget.total - tau).max() < 1e-9
    assert np.abs(sum(budget.parts.values()) - tau).max() < 1e-9
    rms = np.sqrt(np.diff(time) @ (tau[1:] ** 2 + tau[:-1] ** 2) / 2 / 4.5)
    assert np.abs([j.rms["total"] for j in budget.joints] - rms).max() < 1e-6
    assert np.abs([j.effort.needed for j in budget.joints] - np.abs(tau).max(0)).max() < 1e-6
    assert [j.effort.time for j in budget.joints[:3]] == time[np.abs(tau).argmax(0)][:3].tolist()

    def pose(sample):
        pin.framesForwardKinematics(empty, data, motion.position[sample])
        return data.oMf[empty.getFrameId("tool0")].copy()

    for sample, height in ((800, 0.3), (1000, 0.225), (1200, 0.15), (1500, 0.15), (1900, 0.3)):
        assert pose(sample).translation == pytest.approx([0.5, -0.3, height], abs=1e-7)
    assert pose(800).rotation == pytest.approx(pose(0).rotation, abs=1e-7)
    turned = pin.rpy.rpyToMatrix(np.radians([180, 0, -60]))
    assert pose(1900).rotation == pytest.approx(turned, abs=1e-7)
    moved = [math.pi / 4, motion.position[1900, 1], math.radians(70), *motion.position[1900, 3:]]
    assert motion.position[3200] == pytest.approx(moved)
    assert not budget.notes and not budget.violations


def test_a_pick_adds_to_the_robots_own_payload_and_only_the_pick_is_scaled(saved):
    budget = rd.torque_budget(PENDULUM.with_payload(0.5, "tip"), saved(LIFT))
    motion = budget.trajectory
    each_kg = G * np.cos(motion.position[:, 0]) + motion.acceleration[:, 0]
    assert budget.total[:, 0] == pytest.approx(np.where(motion.time < 1, 2.5, 1.5) * each_kg)
    assert budget.largest_payload.mass == pytest.approx(50 / each_kg[:1000].max() - 1.5)
    assert budget.worst_poses[0].demands[0].needed == pytest.approx(2.5 * G)


@pytest.mark.parametrize(
    ("end", "notes", "held"),
    [("", ["without placing", "'joint1' 1 rad"], 2), (", place", ["'joint1' 1 rad"], 1)],
)
def test_a_cycle_that_does_not_close_says_so_and_rests_with_what_it_holds(saved, end, notes, held):
    path = saved(f"version: 1\ncycle: [from: [0], pick: 1, {{to: [1], duration: 1}}{end}]")
    (motors := path.with_name("m.yaml")).write_text(
        "version: 1\njoints: {joint1: {motor: {inertia: 0}}}"
    )
    budget = rd.torque_budget(PENDULUM, path, motors, dwell=1e9)
    assert all(part in note for part, note in zip(notes, budget.notes, strict=True))
    assert budget.motors[0].demands[1].needed == pytest.approx(held * G * math.cos(1))


def test_retiming_gives_each_move_its_own_load_and_keeps_the_dwell(saved, cli):
    pytest.importorskip("toppra")
    weightless, path = PENDULUM.with_gravity((0, 0, 0)), saved(LIFT.replace(", duration: 1", ""))
    motion = rd.retime(weightless, path).trajectory
    # Full effort both ways moves an inertia I by 1 rad in 2 sqrt(I / 50).
    lifting = 2 * math.sqrt(2 / 50)
    assert motion.duration == pytest.approx(lifting + 0.5 + 2 * math.sqrt(1 / 50), rel=2e-3)
    assert [time for time, _ in motion.payloads] == pytest.approx([0, lifting], rel=2e-3)
    assert rd.torque_budget(weightless, motion).margins[0].margin == pytest.approx(0, abs=2e-3)
    with pytest.raises(rd.RobotDynamicsError, match="retime the cycle's own file"):
        rd.retime(weightless, motion)

    result = cli("retime", "pendulum", path, "-o", path.with_name("out.csv"))
    assert "step 5 takes 0.5 s" in result.out and "no place for its payload" in result.err
    for steps in ("to: [0.1]", "dwell: 1"):
        result = cli(
            "retime", "pendulum", saved(f"version: 1\ncycle: [from: [0], pick: 9, {steps}]")
        )
        assert result.code == 1 and "step 3: no timing" in result.out


@pytest.mark.parametrize(
    "text",
    [
        LIFT.upper(),
        LIFT.replace("0.5", "0,5").replace("- place", "- place:"),
        "\ufeff---\n" + LIFT.replace("\n", "\r\n\r\n") + "---\n",
        "angle_unit: Revolutions\n" + LIFT.replace("[1]", f"[{1 / math.tau}]"),
    ],
    ids=["capitals", "decimal comma", "windows", "units"],
)
def test_a_file_as_people_type_it_gives_the_clean_files_efforts(saved, text):
    clean = rd.torque_budget(PENDULUM, saved(LIFT)).total
    assert rd.torque_budget(PENDULUM, saved(text)).total == pytest.approx(clean)


def test_a_length_unit_holds_for_points_and_for_the_payload(saved):
    steps = "from: [0], {pick: 1, com: [%s, 0, 0]}, {tool_to: [0, 0, %s], duration: 1}"
    text = f"version: 1\ncycle: [{steps}]"
    metres = rd.torque_budget(PENDULUM, saved(text % (0.5, 1)))
    assert metres.total[0, 0] == pytest.approx(2.5 * G)
    assert metres.trajectory.position[-1, 0] == pytest.approx(math.pi / 2)
    millimetres = rd.torque_budget(PENDULUM, saved("length_unit: mm\n" + text % (500, 1000)))
    assert millimetres.total == pytest.approx(metres.total)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "", "must have 'version: 1'"),
        ("version: 1", "version: 1\nframe: tipp", "Did you mean 'tip'"),
        ("version: 1", "version: 1\nangle_unit: gon", "no such unit as 'gon'"),
        ("  - from: [0]\n", "", "step 1: the first step, and no other, is 'from'"),
        ("pick: 1", "from: [1]", "step 2: the first step, and no other"),
        ("[1]", "[1, 2]", "step 3: 'to' needs 1 finite numbers"),
        ("[1]", "{joint_1: 1}", "step 3.*Did you mean 'joint1'"),
        ("[1]", "[90]", "step 3.*'angle_unit: deg'"),
        ("[1], duration: 1", "[1]", "step 3 needs a 'duration'"),
        ("[1], duration", "[1], durration", "step 3.*Did you mean 'duration'"),
        ("[1],", "[1], dwell: 1,", "step 3: a step has exactly one of"),
        ("[1],", "[1], rpy: [0, 0, 0],", "step 3: 'to' takes no 'rpy'"),
        ("[1],", "[1], profile: cubik,", "step 3.*Did you mean 'cubic'"),
        ("to: [1]", "tool_to: [2, 0, 0]", "step 3: frame 'tip' does not reach.* 1 m"),
        ("to: [1]", "line_to: [0, 0, 1]", "step 3: frame 'tip' cannot follow the line"),
        ("to: [1]", "line_to: [0, 0, 1], rpy: [0, 90, 0]", "step 3: 'rpy' looks like degrees"),
        ("pick: 1", "pick: 1 kg", "step 2: 'pick', in kg, must be a number, with no unit"),
        ("pick: 1", "pick: -1", "step 2: 'pick', in kg, must be above 0"),
        ("pick: 1", "dwell: 1", "step 4: 'place'.*needs a 'pick'"),
        ("place", "pick: 2", "step 4: the tool is not empty"),
        ("0.5", "3598.1", "lasts 3600.1 s, and a cycle may last 3600"),
        ("  - dwell: 0.5\n", "  - dwell: 1\n" * (MAX_STEPS - 4), "501 steps"),
        ("  - dwell: 0.5\n", "#" * 250_000 + "\n", "duty cycle.*250 kB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_in_the_file_is_named_with_its_step(saved, old, new, message):
    with pytest.raises(rd.RobotDynamicsError, match=message):
        rd.torque_budget(PENDULUM, saved(LIFT.replace(old, new)))


def test_simulating_loads_the_plant_and_tells_the_controller(saved, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = saved(LIFT.replace("  - place", "  - dwell: 1\n  - place").replace("0.5", "1"))
    result = cli("simulate", "pendulum", path, "--payload", 0.5, "--pid", "--json", "--strict")
    log = np.genfromtxt("simulate.csv", delimiter=",", skip_header=1)
    # Late in each dwell, at 1 rad: first with the part, then without it.
    assert log[[2150, 3150], 3] == pytest.approx(G * math.cos(1) * np.array([2.5, 1.5]), rel=1e-3)
    assert result.json["largest_error"] < 1e-4
    assert result.code == 0 and result.json["pid"]["largest_error"] < 1e-3

    result = cli("simulate", "pendulum", path, "--payload", 1, "--payload-frame", PENDULUM.root)
    assert result.code == 2 and "A controller knows one payload" in result.err


def test_what_cannot_change_its_payload_refuses_a_cycle(saved):
    with pytest.raises(rd.RobotDynamicsError, match="is a duty cycle"):
        rd.read_trajectory(saved(LIFT), PENDULUM)
