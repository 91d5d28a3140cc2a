import numpy as np
import pytest
from motions import waves

from robot_dynamics.trajectory.smoothing.clock import even_step
from robot_dynamics.trajectory.smoothing.differentiate import differentiate


def clock(kind, rate=200, seconds=4):
    t = np.arange(seconds * rate + 1) / rate
    random = np.random.default_rng(0)
    if kind == "jitter":
        return t + random.uniform(-0.4, 0.4, len(t)) / rate
    return np.sort(random.uniform(0, seconds, len(t))) if kind == "random" else t


def derivatives(t, q, orders):
    out = np.full((len(orders), len(t)), np.nan)
    differentiate(t, [q], orders, [out])
    return out


def errors(t, q, v, a):
    velocity, acceleration = derivatives(t, q, (1, 2))
    return np.abs(velocity - v), np.abs(acceleration - a)


@pytest.mark.parametrize("kind", ["even", "jitter", "random"])
def test_clean_samples_give_accurate_derivatives_up_to_the_ends(kind):
    t = clock(kind)
    velocity, acceleration = errors(t, *(x[:, 0] for x in waves(t, 1)))
    assert velocity.max() < 1e-5
    assert acceleration.max() < 1e-3


@pytest.mark.parametrize("kind", ["even", "jitter", "random"])
@pytest.mark.parametrize("spoil", ["gaussian", "quantised"])
def test_noise_that_differences_would_blow_up_to_hundreds_stays_small(kind, spoil):
    t = clock(kind, rate=1000)
    q, v, a = (x[:, 0] for x in waves(t, 1))
    noise = np.random.default_rng(1).normal(0, 1e-4, len(t))
    seen = q + noise if spoil == "gaussian" else np.round(q / 4e-4) * 4e-4
    assert errors(t, seen, v, a)[1][250:-250].max() < 0.1


@pytest.mark.parametrize("gap", [0.0, 60.0])
def test_one_short_move_in_a_long_noisy_rest_is_not_smoothed_away(gap):
    t = np.arange(60_000) / 1000
    s = np.clip((t - 41) / 0.5, 0, 1)
    q = 0.3 * (10 * s**3 - 15 * s**4 + 6 * s**5) + np.random.default_rng(2).normal(0, 1e-5, len(t))
    t[9000:], q[9000:] = t[9000:] + gap, q[9000:] + gap / 30  # It moved while nothing was logged.
    (acceleration,) = derivatives(t, q, (2,))
    assert acceleration.max() == pytest.approx(0.3 * 10 / np.sqrt(3) / 0.25, rel=0.01)


def test_a_corner_in_clean_data_keeps_its_spike():
    t = clock("even")
    (acceleration,) = derivatives(t, np.abs(t - 2), (2,))
    assert acceleration.max() > 200
    assert np.abs(acceleration[np.abs(t - 2) > 0.02]).max() < 1e-6


@pytest.mark.parametrize("count", range(3, 20))
@pytest.mark.parametrize("power", [1.0, 1.3])
def test_a_few_samples_of_a_parabola_give_its_derivatives(count, power):
    t = (np.arange(count) / 10) ** power
    velocity, acceleration = errors(t, 3 * t**2 - t, 6 * t - 1, 6)
    assert max(velocity.max(), acceleration.max()) < 1e-6


def test_a_steady_clock_is_recovered_from_rounded_stamps_but_a_dropped_sample_is_seen():
    t = np.arange(3000) / 300
    assert even_step(t.round(3)) == pytest.approx(1 / 300, rel=1e-7)
    assert even_step((t + 1.7e9) - 1.7e9) == pytest.approx(1 / 300, rel=1e-9)
    assert even_step(np.delete(t, 1500)) is None
    assert even_step(np.delete(np.arange(9000) / 300, 8000)) is None


@pytest.mark.parametrize("kind", ["even", "jitter"])
@pytest.mark.parametrize("noise", [0.0, 1e-6])
def test_a_long_signal_is_as_accurate_at_every_sample(kind, noise):
    t = clock(kind, rate=1000, seconds=150)
    q, v, a = (x[:, 0] for x in waves(t, 1))
    velocity, acceleration = errors(t, q + np.random.default_rng(3).normal(0, noise, len(t)), v, a)
    assert velocity.max() < 1e-5 + 500 * noise
    assert acceleration.max() < 1e-4 + 5e4 * noise


@pytest.mark.parametrize("gap", [0.05, 1.0, 100.0, 1e4])
@pytest.mark.parametrize("noise", [0.0, 1e-6])
def test_samples_beside_a_gap_are_as_accurate_as_those_at_an_end(gap, noise):
    t = clock("jitter", rate=1000)
    t[2013:] += gap
    q, v, a = (x[:, 0] for x in waves(t, 1))
    seen = q + np.random.default_rng(4).normal(0, noise, len(t))
    assert errors(t, seen, v, a)[1].max() < 1e-3 + 5e4 * noise


@pytest.mark.parametrize("gap", [0.1, 1.0, 100.0, 1e4])
@pytest.mark.parametrize("alone", [1, 3, 6])
def test_a_few_stray_samples_long_before_the_rest_leave_a_parabola_its_derivatives(gap, alone):
    t = clock("jitter", rate=1000, seconds=1)
    t[:alone] -= gap
    _, acceleration = errors(t, 0.5 * (t / (1 + gap)) ** 2, t, (1 + gap) ** -2)
    assert acceleration[alone:].max() < 1e-4


def test_stamps_in_bursts_are_no_gaps():
    t = (np.arange(400)[:, None] / 100 + np.arange(10) / 50_000).ravel()
    q, v, a = (x[:, 0] for x in waves(t, 1))
    assert errors(t, q.round(7), v, a)[1][200:-200].max() < 0.01


def quintic(t, start, duration, size):
    s = np.clip((t - start) / duration, 0, 1)
    a = size * (60 * s - 180 * s**2 + 120 * s**3) / duration**2
    return size * (10 * s**3 - 15 * s**4 + 6 * s**5), a


@pytest.mark.parametrize("kind", ["even", "jitter"])
@pytest.mark.parametrize("samples", [20, 50, 200])
@pytest.mark.parametrize("swing", [0.0, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_a_quick_move_keeps_its_peak_wherever_it_is(kind, samples, swing, seed):
    t, random = clock(kind, rate=500, seconds=60), np.random.default_rng(seed)
    q, a = quintic(t, random.uniform(1, 59), samples / 500, 0.1)
    seen = q + swing * np.sin(3 * t) + random.normal(0, 3e-5, len(t))
    (found,) = derivatives(t, seen, (2,))
    assert (found + 9 * swing * np.sin(3 * t))[a != 0].max() == pytest.approx(a.max(), rel=0.1)


def test_a_vibration_in_most_of_a_log_is_kept_though_the_liveliest_part_has_none():
    t = clock("even", rate=1000, seconds=40)
    q = quintic(t, 1, 3, 2.0)[0] + 5e-4 * np.sin(150 * t) * np.clip(t - 10, 0, 1)
    (found,) = derivatives(t, q + np.random.default_rng(5).normal(0, 1e-5, len(t)), (2,))
    assert found[12_000:].std() == pytest.approx(5e-4 * 150**2 / np.sqrt(2), rel=0.3)


@pytest.mark.parametrize("spoil", ["glitches", "late stamps"])
def test_noise_that_comes_and_goes_is_not_taken_for_motion(spoil):
    t, random = clock("even", rate=1000, seconds=60), np.random.default_rng(6)
    late = random.normal(0, 2e-5, len(t)) * (spoil == "late stamps")
    (calm, _), (brisk, a) = quintic(t, 1, 3, 1.0), quintic(t + late, 40, 4, 1.0)
    seen = calm + brisk + random.normal(0, 1e-6, len(t))
    seen[::997] += 3e-5 * (spoil == "glitches")
    assert np.abs(derivatives(t, seen, (2,))[0] - a)[10_000:-500].max() < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_the_first_and_last_bursts_of_stamps_do_not_blow_up(seed):
    t = (np.arange(3000)[:, None] / 250 + np.arange(4) / 50_000).ravel()
    q, peak = 1e-3 * np.sin(190 * t), 1e-3 * 190**2
    (found,) = derivatives(t, q + np.random.default_rng(seed).normal(0, 1e-5, len(t)), (2,))
    assert np.abs(found).max() < 2 * peak
