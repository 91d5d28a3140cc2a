import numpy as np
import pytest

import robot_dynamics as rd
from robot_dynamics.errors import InfeasiblePath, InputError
from robot_dynamics.trajectory.retiming.taught import as_taught

ARM = rd.load_model("two_link")
TIME = np.arange(4001) / 1000


def recorded(first, time=TIME):
    """Return a recording of joint1 with a tremor of 10 Hz and the noise of an encoder."""
    shaking = 2e-3 * np.sin(20 * np.pi * time) + np.random.default_rng(0).normal(0, 1e-4, len(time))
    q = np.column_stack([first + shaking, 0.3 + shaking])
    return rd.SampledTrajectory(("joint1", "joint2"), time, q, 0 * q, 0 * q)


def test_a_gentle_motion_keeps_its_path_and_time_and_loses_its_tremor_and_its_moving_ends():
    motion = rd.retime(ARM, recorded(0.5 * np.sin(1.5 * TIME)), taught=True).trajectory
    assert motion.duration == pytest.approx(4.0)
    inner = slice(400, -400)
    meant = 0.5 * np.sin(1.5 * motion.time[inner])
    assert motion.position[inner, 0] == pytest.approx(meant, abs=5e-4)
    assert motion.acceleration[inner, 0] == pytest.approx(-2.25 * meant, abs=0.2)
    assert motion.velocity[[0, -1]] == pytest.approx(np.zeros((2, 2)), abs=1e-9)
    assert motion.acceleration[[0, -1]] == pytest.approx(np.zeros((2, 2)), abs=0.05)


@pytest.mark.parametrize("limit", [{"speed_limits": 1.5}, {"effort_limits": [450, 400]}])
def test_it_is_slowed_only_around_the_stretch_that_passes_a_limit(limit):
    dash = 0.1 * TIME + 0.3 * np.tanh(8 * (TIME - 2))
    free = rd.retime(ARM, recorded(dash), taught=True, effort_limits=1e4, speed_limits=9).trajectory
    motion = rd.retime(ARM, recorded(dash), taught=True, **limit).trajectory
    q, v, a = motion.position, motion.velocity, motion.acceleration
    efforts = np.abs(rd.Dynamics(ARM, "pinocchio").inverse_dynamics(q, v, a))
    use = max(
        (efforts / limit.get("effort_limits", ARM.effort_limits)).max(),
        (np.abs(v) / limit.get("speed_limits", ARM.velocity_limits)).max(),
    )
    assert 0.9 < use <= 1 and 4.05 < motion.duration < 4.8
    assert v[[800, -800], 0] == pytest.approx(free.velocity[[800, -800], 0], abs=5e-3)
    assert np.gradient(q, motion.time, axis=0)[1:-1] == pytest.approx(v[1:-1], abs=1e-3)
    assert np.gradient(v, motion.time, axis=0)[1:-1] == pytest.approx(a[1:-1], abs=0.1)


def test_a_drivers_limit_on_the_rate_of_effort_is_kept():
    unbounded, dash = np.full(2, np.inf), recorded(0.3 * np.tanh(8 * (TIME - 2)))
    motion = as_taught(ARM, dash, unbounded, unbounded, 1000, effort_rates=500)
    weightless = rd.Dynamics(ARM.with_gravity([0, 0, 0]), "pinocchio")
    efforts = weightless.inverse_dynamics(motion.position, motion.velocity, motion.acceleration)
    assert 400 < np.abs(np.gradient(efforts, motion.time, axis=0)).max() < 525


def test_a_joint_that_leaned_on_its_stop_stays_inside_its_limit():
    upper = ARM.upper_limits[0]
    leaning = np.minimum(upper - 0.5 + 0.4 * TIME, upper + 0.04)
    motion = rd.retime(ARM, recorded(leaning), taught=True).trajectory
    assert motion.position[:, 0].max() == pytest.approx(upper, abs=1e-5)
    with pytest.raises(InfeasiblePath, match="'joint1' is at .* outside its limits"):
        rd.retime(ARM, recorded(leaning + 0.02), taught=True)


def test_what_cannot_be_replayed_is_refused_with_its_cause():
    with pytest.raises(InfeasiblePath, match="'joint1' needs .* against gravity"):
        rd.retime(ARM, recorded(0 * TIME), taught=True, effort_limits=5)
    with pytest.raises(InputError, match="no sample for 0.6 s after 2.000 s"):
        rd.retime(ARM, recorded(0 * TIME, TIME + 0.599 * (TIME > 2)), taught=True)
    with pytest.raises(InputError, match="lasts 0.04 s"):
        rd.retime(ARM, recorded(0 * TIME, TIME / 100), taught=True)


def test_the_command_keeps_the_timing(cli, tmp_path):
    np.savetxt(
        file := tmp_path / "shown.csv",
        np.column_stack([TIME, recorded(0.5 * np.sin(1.5 * TIME)).position]),
        delimiter=",",
        header="time,joint1,joint2",
    )
    assert cli("retime", "two_link", file, "--taught", "--json").json["duration"] == pytest.approx(
        4
    )
    assert cli("retime", "two_link", "--from", "0,0", "--to", "1,1", "--taught").code == 2
