import numpy as np
import pytest

from robot_dynamics.compiler.eigen import eigen


@pytest.mark.parametrize("rank", [0, 2, 5, 6])
def test_the_modes_are_lapacks_and_rebuild_the_matrix(rank):
    rng = np.random.default_rng(rank)
    for decades in [0, 3] * 40:
        root = rng.normal(size=(6, rank)) * 10 ** rng.uniform(0, decades, (6, 1))
        matrix = root @ root.T
        values, vectors = map(np.array, eigen(matrix.tolist()))
        tolerance = 1e-9 * values.max()
        assert np.sort(values) == pytest.approx(np.linalg.eigvalsh(matrix), abs=tolerance)
        assert vectors * values @ vectors.T == pytest.approx(matrix, abs=tolerance)
