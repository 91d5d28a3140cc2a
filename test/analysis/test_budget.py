import math

import numpy as np
import pytest
import robots
from motions import wave_trajectory

import robot_dynamics as rd
from robot_dynamics.analysis.budget.maps import range_maps, workspace_map
from robot_dynamics.analysis.budget.torques import torque_budget
from robot_dynamics.trajectory.moves import joint_move
from robot_dynamics.trajectory.sampled import SampledTrajectory

TWO_LINK = robots.load("two_link")
PENDULUM = robots.load("pendulum")
G = 9.81
# two_link: links of 0.75 m, with 40 kg and 20 kg at their middles.
L, C, M1, M2 = 0.75, 0.375, 40, 20


def turning(time, q, v, a):
    columns = (np.broadcast_to(x, time.shape)[:, None] for x in (q, v, a))
    return SampledTrajectory(["joint1"], time, *columns)


def test_the_four_parts_are_those_of_the_closed_form():
    model = TWO_LINK.with_friction({"joint1": 3.0}, {"joint2": 2.0})
    motion = wave_trajectory(model, np.arange(9000) / 1000)
    (q1, q2), (v1, v2), (a1, a2) = motion.position.T, motion.velocity.T, motion.acceleration.T
    m22, coupling = M2 * C**2, M2 * L * C
    m12, m11 = m22 + coupling * np.cos(q2), M1 * C**2 + M2 * L**2 + m22 + 2 * coupling * np.cos(q2)
    outer = M2 * G * C * np.cos(q1 + q2)
    expected = {
        "inertial": [m11 * a1 + m12 * a2, m12 * a1 + m22 * a2],
        "coriolis": coupling * np.sin(q2) * [-(v2**2) - 2 * v1 * v2, v1**2],
        "gravity": [(M1 * C + M2 * L) * G * np.cos(q1) + outer, outer],
        "friction": [3 * np.sign(v1), 2 * v2],
    }
    expected["total"] = np.sum(list(expected.values()), axis=0)
    budget = torque_budget(model, motion.select(["joint2", "joint1"]))
    for part, values in expected.items():
        np.testing.assert_allclose(
            {**budget.parts, "total": budget.total}[part].T, values, atol=1e-9
        )
        assert budget.joints[0].peaks[part] == pytest.approx(np.abs(values[0]).max())
        rms = np.sqrt(np.mean(np.square(values[1])))
        assert budget.joints[1].rms[part] == pytest.approx(rms, rel=1e-3)


def test_a_steady_turn_has_the_rms_and_power_of_a_cosine_however_it_is_sampled():
    time = np.linspace(0, 1, 2000) ** 3 * math.pi
    (joint,) = torque_budget(PENDULUM, turning(time, 2 * time, 2, 0)).joints
    assert joint.rms["total"] == pytest.approx(G / math.sqrt(2), rel=1e-5)
    assert (joint.peak_power, joint.peak_braking_power) == pytest.approx((2 * G, 2 * G), rel=1e-5)
    assert joint.mean_power == pytest.approx(2 * G / math.pi, rel=1e-4)
    assert (joint.effort.margin, joint.speed.margin) == pytest.approx((1 - G / 50, 0.9))


@pytest.mark.parametrize("count", [1, 2, 520, 521, 16_641, 40_000])
@pytest.mark.parametrize("share", [0.0, 0.45, 1.0])
def test_one_odd_sample_anywhere_sets_the_peaks_and_their_time(count, share):
    time, at = np.arange(count) / 1000, round(share * (count - 1))
    odd = np.arange(count) == at
    (joint,) = torque_budget(PENDULUM, turning(time, 0, -3.0 * odd, 7.0 * odd)).joints
    assert (joint.effort.needed, joint.effort.time) == pytest.approx((G + 7, time[at]))
    assert (joint.speed.needed, joint.speed.time) == pytest.approx((3, time[at]))
    assert (joint.peak_power, joint.peak_braking_power) == pytest.approx((0, 3 * (G + 7)))
    assert joint.rms["gravity"] == pytest.approx(G)


def test_gravity_rules_the_slow_move_and_inertia_matters_in_the_fast_one():
    ends = np.radians([[30, -60], [80, -30]])
    slow, fast = (torque_budget(TWO_LINK, joint_move(TWO_LINK, *ends, t)) for t in (3, 1))
    for lazy, brisk in zip(slow.joints, fast.joints, strict=True):
        assert lazy.peaks["gravity"] > 0.95 * lazy.peaks["total"]
        assert brisk.peaks["inertial"] == pytest.approx(9 * lazy.peaks["inertial"], rel=1e-4)
        assert brisk.peaks["total"] > 1.3 * lazy.peaks["total"]


def test_each_kind_of_limit_is_reported_with_its_joint():
    budget = torque_budget(TWO_LINK, joint_move(TWO_LINK, [0, 0], [0, 3.5], 0.25))
    said = "\n".join(budget.violations)
    assert "'joint2': speed is 26.25 rad/s at 0.125 s, over its limit of 5 rad/s" in said
    assert "'joint2': position is 3.5 rad at 0.25 s" in said
    assert "'joint2': effort is" in said


@pytest.mark.parametrize("rest", [0, 100])
@pytest.mark.parametrize("seconds", [0.04, 0.2])
def test_a_peak_between_two_waypoints_is_no_pass(seconds, rest):
    time = np.append(np.arange(-rest, 1) * seconds * 1.5, seconds * (1.5 if rest else 1))
    (first, *_) = torque_budget(PENDULUM, turning(time, 1.0 * (time > 0), 0, 0)).violations
    assert first.startswith("between samples, joint 'joint1': effort")


MOTORS = """\
version: 1
joints:
  joint1:
    motor: {inertia: 2e-5, peak_torque: 0.5, continuous_torque: 0.1, max_rpm: 3000}
    gearbox: {ratio: 100, efficiency: 0.8, inertia: 1e-5}
"""


def sized(tmp_path, motion, text=MOTORS, dwell=0.0, model=PENDULUM):
    (tmp_path / "motors.yaml").write_text(text)
    budget = torque_budget(model, motion, tmp_path / "motors.yaml", dwell)
    return budget, {demand.what: demand.needed for demand in budget.motors[0].demands}


def test_motors_and_margins_are_judged_between_waypoints_too(tmp_path):
    text = MOTORS.replace("continuous_torque: 0.1, max_rpm: 3000", "max_rpm: 1000")
    budget, _ = sized(tmp_path, turning(np.array([0.0, 1.0]), np.array([0.0, 1.0]), 0, 0), text)
    (violation,) = budget.violations
    assert violation.startswith("between samples, joint 'joint1': motor speed")
    # A quintic from rest to rest peaks at 15 / 8 of its mean speed.
    assert budget.margins[0].needed == pytest.approx(15 / 8 * 100 * 60 / (2 * math.pi), rel=1e-3)


@pytest.mark.parametrize(("speed", "losses"), [(2, 1 / 0.8), (-2, 0.8)])
def test_losses_work_against_a_motor_that_lifts_and_for_one_that_lowers(tmp_path, speed, losses):
    budget, needed = sized(tmp_path, turning(np.arange(101) / 100, 0, speed, 3))
    assert needed["motor peak torque"] == pytest.approx(3e-5 * 100 * 3 + (G + 3) / 100 * losses)
    assert needed["gearbox peak torque"] == pytest.approx(G + 3)
    assert needed["motor speed"] == pytest.approx(200 * 60 / (2 * math.pi))
    assert budget.total == pytest.approx(G + 3 + 0.3 * 3)
    assert (budget.motors[0].reflected_inertia, budget.motors[0].load_inertia) == pytest.approx(
        (0.3, 1)
    )
    assert ["motor RMS torque" in text for text in budget.violations] == [True]


@pytest.mark.parametrize(("brake", "held"), [("false", G), ("true", 0)])
def test_a_dwell_counts_with_its_holding_torque_unless_braked(tmp_path, brake, held):
    motion = turning(np.arange(101) / 100, 0, 1, 10)
    _, needed = sized(tmp_path, motion, MOTORS + f"    brake: {brake}\n", dwell=3)
    assert needed["gearbox RMS torque"] == pytest.approx(
        math.sqrt(((G + 10) ** 2 + 3 * held**2) / 4)
    )


@pytest.mark.parametrize(
    ("mounted", "arm"), [("", L), (", mounted: {at: [0.1, 0, 0]}", 0.1)], ids=["joint", "remote"]
)
def test_a_drives_mass_loads_the_joints_before_it_and_not_its_own(tmp_path, mounted, arm):
    drive = "motor: {inertia: 0, mass: 2}, gearbox: {ratio: 9, efficiency: 1, mass: 1}" + mounted
    motion = joint_move(TWO_LINK, [0, 0], [1, 1], 1.0)
    budget, _ = sized(tmp_path, motion, f"version: 1\njoints: {{joint2: {{{drive}}}}}", 0, TWO_LINK)
    added = budget.total - torque_budget(TWO_LINK, motion).total
    expected = 3 * arm * (arm * motion.acceleration[:, 0] + G * np.cos(motion.position[:, 0]))
    assert added == pytest.approx(np.column_stack([expected, 0 * expected]), abs=1e-9)


@pytest.mark.parametrize(("rpm", "fits"), [(2380, True), (2390, False), (-2390, False)])
def test_torque_and_speed_are_judged_together_on_the_curve(tmp_path, rpm, fits):
    # The motor needs G / 80 = 0.1226 N m, which this curve has up to 2387 rpm.
    text = MOTORS.replace("0.5", "{3000: 0, 0: 0.2, 2000: 0.2}").replace("0.1,", "1,")
    motion = turning(np.arange(101) / 100, 0 if rpm > 0 else math.pi, rpm * math.pi / 3000, 0)
    budget, _ = sized(tmp_path, motion, text)
    assert budget.margins[0].what == "motor torque at speed"
    assert budget.margins[0].limit == pytest.approx(0.2 * (3000 - abs(rpm)) / 1000)
    assert [f"at {abs(rpm)} rpm" in text for text in budget.violations] == [True] * (not fits)


def test_a_continuous_curve_is_read_at_the_rms_speed_and_its_end_is_the_top_speed(tmp_path):
    text = MOTORS.replace("0.1,", "{0: 0.3, 2000: 0.1},")
    budget, _ = sized(tmp_path, turning(np.arange(101) / 100, 0, math.pi, 0), text, dwell=3)
    limits = {demand.what: demand.limit for demand in budget.motors[0].demands}
    assert (limits["motor RMS torque"], limits["motor speed"]) == pytest.approx((0.15, 2000))


@pytest.mark.parametrize("given", [0, 1, 30])
def test_the_largest_payload_brings_the_first_demand_to_its_limit(tmp_path, given):
    motion, loaded = turning(np.arange(101) / 100, 0, 1, 2), PENDULUM.with_payload(given, "tip")
    largest = torque_budget(loaded, motion).largest_payload
    assert (largest.mass, largest.bound.what) == (pytest.approx(50 / (G + 2) - 1), "effort")
    # The motor's RMS is over 1 s of (1 + m)(G + 2) / 80 and 3 s of (1 + m) G / 80.
    text = MOTORS.replace("0.1,", "0.3,").replace("2e-5", "0").replace("1e-5", "0")
    largest = sized(tmp_path, motion, text, 3, loaded)[0].largest_payload
    assert largest.mass == pytest.approx(0.3 * 80 / math.sqrt(((G + 2) ** 2 + 3 * G**2) / 4) - 1)
    assert largest.bound.what == "motor RMS torque"


def test_there_is_no_largest_payload_where_none_fits_or_none_loads_a_joint():
    motion = turning(np.arange(101) / 100, 0, 0, 41)
    assert math.isnan(torque_budget(PENDULUM.with_payload(1, "tip"), motion).largest_payload.mass)
    on_the_base = PENDULUM.with_payload(1, PENDULUM.root)
    assert (
        torque_budget(on_the_base, turning(motion.time, 0, 0, 0)).largest_payload.mass == math.inf
    )


def test_the_worst_pose_is_stretched_out_level_or_as_near_as_the_limits_allow():
    loaded = TWO_LINK.with_payload(35, "tip")
    budget = torque_budget(loaded, joint_move(loaded, [1.5, 0], [1.6, 0], 2.0))
    shoulder, elbow = budget.worst_poses
    assert shoulder.demands[0].needed == pytest.approx(G * (M1 * C + M2 * (L + C) + 70 * L))
    assert np.sin(shoulder.q) == pytest.approx([0, 0], abs=1e-3)
    assert elbow.demands[0].needed == pytest.approx(G * (M2 * C + 35 * L))
    assert elbow.demands[0].exceeded and not budget.violations

    limited = PENDULUM.source.replace("<limit ", '<limit lower="1" upper="2" ')
    steep = rd.load_model(limited.replace('"continuous"', '"revolute"'))
    (pose,) = torque_budget(steep, joint_move(steep, [1.5], [1.6], 2.0)).worst_poses
    assert (pose.q[0], pose.demands[0].needed) == pytest.approx((1, G * math.cos(1)))


def test_holding_is_judged_against_the_drives_continuous_ratings(tmp_path):
    text = MOTORS.replace("inertia: 1e-5", "continuous_torque: 9")
    (pose,) = sized(tmp_path, turning(np.zeros(1), 1.5, 0, 0), text)[0].worst_poses
    assert [d.margin for d in pose.demands] == pytest.approx([1 - G / 50, 1 - G / 8, 1 - G / 9])


def test_a_screw_turns_force_into_torque_by_its_lead(tmp_path):
    polar = robots.load("polar")
    text = (
        "version: 1\njoints: {joint2: {motor: {inertia: 0}, gearbox: {lead: 0.01, efficiency: 1}}}"
    )
    upright = joint_move(polar, [math.pi / 2, 1], [math.pi / 2, 1], 1.0)
    needed = sized(tmp_path, upright, text, model=polar)[1]
    assert needed["motor peak torque"] == pytest.approx(G * 0.01 / (2 * math.pi))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", "must have 'version: 1'"),
        ("joint1", "joint_1", "Did you mean 'joint1'"),
        ("peak_torque", "peek_torque", "joint 'joint1', motor: .*Did you mean 'peak_torque'"),
        ("ratio: 100", "ratio: 1e200", "no gearbox has a ratio of 1e.200"),
        ("0.8", "80", "'efficiency' must be above 0 and at most 1"),
        ("3000", "3000 rpm", "'max_rpm' must be a number"),
        ("inertia: 2e-5, ", "", "needs its rotor's 'inertia'"),
        ("ratio: 100, ", "", "needs its 'ratio'"),
        ("efficiency: 0.8, ", "", "needs its 'efficiency'"),
        ("    gearbox", "\tgearbox", "line 5.*tab"),
        ("ratio", "lead", "takes no 'lead'"),
        ("0.5", "{0: 0.5}", "curve for 'peak_torque' has a torque for each of two or more"),
        ("0.5", "[[0, 1], [9, 1]]", "curve for 'peak_torque'.*as {0: 9.5"),
        ("0.5", "{0: 1, 0.0: 2, 9: 1}", "curve for 'peak_torque'"),
        ("max_rpm: 3000", "mass: -1", "'mass' must be a number above 0"),
        ("    gearbox", "    mounted: {at: [0, 0, 0]}\n    gearbox", "'mounted' needs a 'mass'"),
        ("    gearbox", "    mounted: {link: tipp}\n    gearbox", "Did you mean 'tip'"),
    ],
)
def test_a_fault_in_the_motor_file_is_named(tmp_path, old, new, message):
    with pytest.raises(rd.RobotDynamicsError, match=message):
        sized(tmp_path, turning(np.zeros(1), 0, 0, 0), MOTORS.replace(old, new))


def test_the_maps_show_the_closed_forms():
    dynamics = rd.Dynamics(TWO_LINK)
    elbow = range_maps(dynamics, "gravity", np.zeros(2))[1]
    q1, q2 = np.meshgrid(*elbow.axes)
    assert elbow.values == pytest.approx(M2 * G * C * np.cos(q1 + q2), abs=1e-8)
    reach = workspace_map(dynamics, "tip")
    assert reach.extent[2] == pytest.approx(-1.5, abs=0.01)
    outermost = np.nanmax(reach.values["gravity"][0][:, -1])
    assert outermost == pytest.approx(G * (M1 * C + M2 * (L + C)), rel=1e-3)
