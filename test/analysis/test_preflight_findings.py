import math

import numpy as np
import pytest
import robots

from robot_dynamics import Dynamics, Inertia
from robot_dynamics.analysis.preflight import Heard, preflight

UR = robots.load("ur5e")
NAMES = UR.joint_names
POSE = np.array([0.3, -0.6, 0.9, -0.8, 1.1, 0.4])


def gravity(model=UR):
    return Dynamics(model, "pinocchio").gravity_torque(POSE)


def states(rate=1000, offset=0.001, **changes):
    fields = {"names": NAMES, "position": POSE, "velocity": [0.0] * 6, "effort": gravity()}
    return [Heard(t, t - offset, **fields | changes) for t in 100 + np.arange(200) / rate]


def complaints(messages, **options):
    return {f.check: f for f in preflight(UR, NAMES, messages, **options) if f.level != "ok"}


def test_a_sound_robot_passes_even_with_noise_and_split_over_two_publishers():
    noise = np.random.default_rng(0).normal(0, 0.5, (200, 6))
    messages = [
        Heard(m.received, m.stamp, NAMES[part], POSE[part], m.velocity[part], (m.effort + n)[part])
        for m, n in zip(states(), noise, strict=True)
        for part in (slice(5, 2, -1), slice(3))
    ]
    assert len(preflight(UR, NAMES, messages)) == 7
    assert complaints(messages) == {}


@pytest.mark.parametrize(
    ("changes", "check", "level", "text"),
    [
        ({"names": [f"ur_{n}" for n in NAMES]}, "names", "problem", "mean 'ur_shoulder_pan_joint'"),
        ({"rate": 30}, "rate", "problem", "30 Hz: too slow"),
        ({"rate": 500}, "rate", "warning", "500 Hz, not 1000"),
        ({"offset": -2.5}, "clock", "warning", "2.5 s ahead of"),
        ({"velocity": []}, "velocities", "warning", "will be estimated"),
        ({"velocity": [math.nan] + [0.0] * 5}, "velocities", "warning", "for shoulder_pan_joint:"),
        ({"position": np.degrees(POSE)}, "positions", "problem", "elbow_joint is at 51.57"),
        ({"position": POSE[:5]}, "positions", "problem", "missing or not finite"),
        ({"effort": [1.0]}, "efforts", "warning", "not reported"),
        ({"effort": [0.0] * 6}, "efforts", "warning", "are zero"),
    ],
)
def test_each_flaw_is_found_and_no_other(changes, check, level, text):
    [finding] = complaints(states(**changes)).values()
    assert (finding.check, finding.level) == (check, level)
    assert text in finding.text


def test_a_gap_that_would_be_a_fault_is_a_problem():
    messages = states()
    late = [m._replace(received=m.received + 0.3) for m in messages[100:]]
    finding = complaints(messages[:100] + late)["jitter"]
    assert (finding.level, finding.figures["longest_gap"]) == ("problem", pytest.approx(0.301))


def test_stamps_that_stand_still_or_run_backwards_are_problems():
    assert "never changes" in complaints([m._replace(stamp=1.0) for m in states()])["clock"].text
    backwards = [m._replace(stamp=300 - m.stamp) for m in states()]
    assert "backwards" in complaints(backwards)["clock"].text


def test_a_flipped_joint_is_named():
    finding = complaints(states(effort=gravity() * [1, 1, -1, 1, 1, 1]))["efforts"]
    assert list(finding.figures["flipped"]) == ["elbow_joint"]


def test_an_arm_on_the_ceiling_is_suspected():
    assert "'gravity' if the arm hangs" in complaints(states(effort=-gravity()))["efforts"].text


@pytest.mark.parametrize("scale", [0.1, 1.2, 1000])
def test_a_wrong_scale_is_measured_and_its_remedy_works(scale):
    messages = states(effort=scale * gravity())
    assert complaints(messages)["efforts"].figures["scale"] == pytest.approx(scale)
    assert "'effort_scale'" not in complaints(messages)["efforts"].text, "that scales commands"
    assert complaints(messages, effort_scale=1 / scale) == {}


@pytest.mark.parametrize("mass", [0.6, 3.0])
def test_a_missing_tool_is_weighed(mass):
    loaded = UR.with_payload(Inertia(mass, (0, 0, 0.08)), "tool0")
    finding = complaints(states(effort=gravity(loaded)))["efforts"]
    assert finding.figures["missing_mass"] == pytest.approx(mass, rel=0.01)


def test_a_moving_arm_with_dead_velocities_is_caught_and_not_weighed():
    found = complaints([m._replace(position=POSE + m.received - 100) for m in states()])
    assert found["velocities"].level == "problem" and "moved" in found["efforts"].text
