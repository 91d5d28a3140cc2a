"""Traced programs compute what their functions do, on every engine and vector width."""

import dataclasses
import math
import random
import sys
import weakref

import numpy as np
import pytest
from agreement import assert_agree, rate_along

from robot_dynamics.compiler import schedule
from robot_dynamics.compiler.differentiate import derivatives
from robot_dynamics.compiler.kernel import Kernel, compile_kernel
from robot_dynamics.compiler.llvm import backend
from robot_dynamics.compiler.program import trace
from robot_dynamics.compiler.scalar import cos, maximum, minimum, select, sin, sqrt

RULES = [
    *[lambda a, b, c: a * b - c, lambda a, b, c: a + b + c, lambda a, b, c: 0.3 * a - b] * 2,
    lambda a, b, c: -a,
    lambda a, b, c: a * (b / (2 + a * a)) * (2 + a * a) - 2.5 * c + c,
    lambda a, b, c: sin(a) * cos(b),
    lambda a, b, c: cos(-a) - sin(3 - c),
    lambda a, b, c: sqrt(1 + abs(a)),
    lambda a, b, c: select(a - 0.123, b, 1.5),
    lambda a, b, c: a - a + 1 * b + 0 * c,
]
INPUTS = {"x": 3, "y": 1}
X, Y = np.split(np.random.default_rng(0).uniform(-1, 1, (11, 4)), [3], axis=1)


def random_function(seed):
    """Return a function with every kind of node, and outputs that are inputs or constants."""

    def function(x, y):
        choose, values = random.Random(seed), [*x, *y]
        for _ in range(60):
            value = choose.choice(RULES)(*choose.choices(values, k=3))
            values.append(minimum(maximum(value, -2.01), 1.99))
        return [*values[-6:], -values[-1], x[0], -y[0], 4.0, 0, *values[10:60:7]]

    return function


def on_floats(function):
    return np.array([function(x.tolist(), y.tolist()) for x, y in zip(X, Y, strict=True)])


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOT_DYNAMICS_CACHE", str(tmp_path))


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_a_kernel_matches_its_function_and_a_row_its_single_run(
    seed, native, own_cache, monkeypatch
):
    monkeypatch.setattr(schedule, "PIECE_LENGTH", (7, 500)[seed % 2])
    kernel = Kernel(random_function(seed), INPUTS, native=native)
    batch = kernel(X, Y)
    assert_agree(batch, on_floats(random_function(seed)), 1e-12)
    assert_agree([kernel(x, y) for x, y in zip(X, Y, strict=True)], batch, 0 if native else 1e-12)


@pytest.mark.parametrize("lanes", [2, 4, 8])
def test_every_vector_width_gives_the_same_results(lanes, own_cache, monkeypatch):
    # LLVM splits a vector that is too wide for this CPU, so the code for each width runs anywhere.
    monkeypatch.setattr(backend.Target, "lanes", lanes)
    kernel = Kernel(random_function(0), INPUTS)
    assert_agree(kernel(X, Y), on_floats(random_function(0)), 1e-12)
    assert_agree(kernel(X[0], Y[0]), on_floats(random_function(0))[0], 1e-12)


@pytest.mark.skipif(not backend.host().triple.startswith("x86"), reason="names x86 features")
@pytest.mark.parametrize(("features", "lanes"), [("+avx512f", 8), ("+avx,+avx2,+fma", 4), ("", 2)])
def test_the_width_follows_the_cpu(features, lanes):
    target = dataclasses.replace(backend.host(), cpu="x86-64", features=features)
    assert backend.compile_program(trace(random_function(0), INPUTS), True, target).lanes == lanes


@pytest.mark.parametrize("seed", range(4))
def test_derivatives_are_slopes(seed):
    function, direction = random_function(seed), np.array([0.3, -1, 0.5, 2])

    def slopes(x, y):
        return derivatives(function(x, y), [*x, *y], [direction.tolist()])[0]

    def moved(t):
        return np.array(function(X[0] + t * direction[:3], Y[0] + t * direction[3:]), dtype=float)

    assert_agree(Kernel(slopes, INPUTS, native=False)(X[0], Y[0]), rate_along(moved, 1e-6), 1e-7)


@pytest.mark.parametrize(
    ("function", "operations"),
    [
        (lambda x: [0 * x[0] + 1 * x[1], 0 - (0 - x[0]), x[0] - x[0]], 0),
        (lambda x: [x[0] * x[1], -x[1] * x[0]], 1),
        (lambda x: [x[0] - x[1], x[1] - x[0]], 1),
        (lambda x: [2 * (3 * x[0]) + 4 * x[0]], 1),
        (lambda x: [x[0] * (x[1] / x[0])], 0),
        (lambda x: [sin(x[0]), sin(-x[0]), cos(x[0]), cos(-x[0])], 2),
    ],
)
def test_constants_fold_and_repeats_are_shared(function, operations):
    assert len(trace(function, {"x": 2}).steps()) == operations
    assert_agree(Kernel(function, {"x": 2}, native=False)([3, 5]), function([3.0, 5.0]), 1e-15)


def test_sine_and_cosine_stay_accurate_for_large_angles():
    generator = np.random.default_rng(0)
    angles = generator.choice([-1, 1], 6000) * 10 ** generator.uniform(-9, 18, 6000)
    near_zeros = np.arange(-600_000, 600_000, 997) * math.pi / 2
    angles = np.concatenate([angles, near_zeros, [0, 1e6, 1e300]])
    kernel = compile_kernel(lambda x: [sin(x[0]), cos(x[0])], {"x": 1})
    exact = [(math.sin(x), math.cos(x)) for x in angles]
    assert np.abs(kernel(angles[:, None]) - exact).max() < 4e-16
    assert np.isnan(kernel([[np.inf], [np.nan]])).all()


@pytest.mark.parametrize("native", [True, False])
def test_steps_feed_each_result_back(native):
    def grow(total, rate):
        return [total[0] * rate[0]]

    rates = np.arange(1.0, 16.0).reshape(5, 3, 1)
    kernel = Kernel(grow, {"total": 1, "rate": 1}, native=native)
    assert_agree(kernel.run([np.ones(1), rates], 5, steps=3), np.cumprod(rates, axis=1), 0)


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("order", ["C", "F"])
def test_only_outputs_without_steps_accumulate(native, order):
    def add(total, scale, x):
        return [total[0] + x[0] * x[1]], [scale[0] * x[0], x[1]]

    x, scale = np.array(np.arange(114.0).reshape(19, 3, 2), order=order), np.arange(19.0)[:, None]
    total, scaled = np.empty((19, 1)), np.empty_like(x)
    kernel = Kernel(add, {"total": 1, "scale": 1, "x": 2}, native=native)
    kernel.run_into([total, scaled], [np.ones(1), scale, x], steps=3)
    assert_agree(total[:, 0], 1 + x.prod(axis=2).sum(axis=1), 0)
    assert_agree(scaled, np.stack([scale * x[..., 0], x[..., 1]], axis=2), 0)
    with pytest.raises(ValueError, match="array 4"):
        kernel.run_into([total, scaled[:, :2]], [np.ones(1), scale, x], steps=3)


@pytest.mark.parametrize("native", [True, False])
def test_division_by_zero_gives_infinity_on_every_engine(native):
    assert Kernel(lambda x: 1 / x[0], {"x": 1}, native=native)([0.0]) == math.inf


def test_calls_leak_no_references():
    kernel = compile_kernel(lambda x: (x[0], [x, x]), {"x": 2})
    x = np.ones(2)
    before = sys.getrefcount(x), sys.getrefcount(x.dtype)
    for _ in range(100):
        number, matrix = kernel(x)
    assert sys.getrefcount(x) == before[0]
    assert abs(sys.getrefcount(x.dtype) - before[1]) < 5
    result = weakref.ref(matrix)
    del matrix
    assert result() is None
    assert type(number) is float


def test_large_outputs_are_kept_off_the_stack():
    kernel = compile_kernel(lambda x: [[x[0] + k % 3] * 70 for k in range(70)], {"x": 1})
    assert kernel(np.ones(1))[:4, 69].tolist() == [1, 2, 3, 1]
