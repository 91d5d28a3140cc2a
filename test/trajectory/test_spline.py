import numpy as np
import pytest
from scipy.interpolate import BPoly, CubicHermiteSpline

from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.spline import Spline

RNG = np.random.default_rng(0)
TIMES = np.cumsum(RNG.uniform(0.1, 1.0, 5))
Q, V, A = RNG.normal(size=(3, 5, 2))
AT = np.concatenate([TIMES[[0, -1]], RNG.uniform(TIMES[0], TIMES[-1], 40)])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Spline(TIMES, Q), BPoly.from_derivatives(TIMES, Q[:, None])),
        (Spline(TIMES, Q, V), CubicHermiteSpline(TIMES, Q, V)),
        (Spline(TIMES, Q, V, A), BPoly.from_derivatives(TIMES, np.stack([Q, V, A], axis=1))),
        (Spline(TIMES, Q, None, A), BPoly.from_derivatives(TIMES, Q[:, None])),
    ],
    ids=["linear", "cubic", "quintic", "accelerations alone"],
)
def test_segments_agree_with_scipy(ours, theirs):
    expected = np.array([theirs(AT, order) for order in range(3)])
    assert np.array(ours.sample(AT)) == pytest.approx(expected, abs=1e-9)
    one_by_one = np.stack([ours.sample(float(t)) for t in AT], axis=1)
    assert one_by_one == pytest.approx(expected, abs=1e-9)


def test_a_segment_uses_only_what_both_its_ends_supply():
    spline = Spline([0, 1, 2], [[0], [1], [3]], [[0], [0], [np.nan]])
    assert np.ravel(spline.sample(0.5)) == pytest.approx([0.5, 1.5, 0])
    assert np.ravel(spline.sample(1.25)) == pytest.approx([1.5, 2, 0])


def test_a_rest_to_rest_quintic_peaks_at_fifteen_eighths_of_its_mean_speed():
    assert Spline.rest_to_rest([0.0], [2.0], 4.0).sample(2.0).v == pytest.approx([15 / 16])


def test_outside_its_times_a_spline_is_at_rest():
    spline = Spline(TIMES, Q, V, A)
    q, v, a = spline.sample(np.array([-1.0, 99.0]))
    assert q == pytest.approx(Q[[0, -1]]) and not v.any() and not a.any()
    assert np.array(spline.sample(99.0)) == pytest.approx(np.array([Q[-1], [0, 0], [0, 0]]))
    assert Spline([0.0], [[3.0]]).sample(np.array([0.0, 1.0])).q.tolist() == [[3.0], [3.0]]


@pytest.mark.parametrize(
    ("times", "positions"),
    [([], np.zeros((0, 1))), ([1, 1], [[0], [1]]), ([0], [[np.nan]]), ([0, 1], [0, 1])],
)
def test_malformed_points_are_refused(times, positions):
    with pytest.raises(InputError, match="spline"):
        Spline(times, positions)
