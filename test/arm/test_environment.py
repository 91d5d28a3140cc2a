import numpy as np
import pytest

import robot_dynamics as rd

checker = pytest.importorskip("gymnasium.utils.env_checker")


def environment(action="joints", preset="ideal", **parameters):
    arm = rd.Arm.simulate("two_link", preset, q0=[0.4, 0.6], rate=250, **parameters)
    return arm.as_env(action, reward=lambda state, action: -state.pose[2, 3])


# Targets are in radians and metres, as `set_target` takes them, and not from -1 to 1.
@pytest.mark.filterwarnings("error", "ignore:.*symmetric and normalized")
@pytest.mark.parametrize("action", ["joints", "pose"])
def test_gymnasiums_own_check_passes(action):
    checker.check_env(environment(action, "realistic"), skip_render_check=True)


def test_a_seed_repeats_an_episode_and_another_does_not():
    env = environment(preset="realistic")

    def episode(seed):
        start, _ = env.reset(seed=seed, options={"q0": [0.1, 0.2]})
        assert start["q"] == pytest.approx([0.1, 0.2], abs=1e-3)
        return [env.step([0.3, 0.1])[0]["q"] for _ in range(5)]

    assert np.array_equal(episode(1), episode(1)) and not np.array_equal(episode(1), episode(2))


@pytest.mark.parametrize(("action", "seen"), [("joints", "q"), ("pose", "pose")])
def test_an_action_that_is_repeated_is_reached(action, seen):
    env = environment(action)
    target = env.reset(options={"q0": [0.5, 0.8]})[0][seen]
    env.reset()
    for _ in range(40):
        observation, reward, *_ = env.step(target)
    assert observation[seen] == pytest.approx(target, abs=5e-3)
    assert reward == -observation["pose"][2]


def test_a_fault_ends_the_episode_and_a_reset_keeps_the_parameters():
    env = environment()
    env.arm.set(collision_threshold=20)
    for _ in range(2):
        env.reset()
        assert not env.step([0.4, 0.6])[2]
        env.arm.plant.push("tip", [0, 0, -200, 0, 0, 0])
        *_, terminated, _, info = env.step([0.4, 0.6])
        assert terminated and "collision" in info["cause"]
