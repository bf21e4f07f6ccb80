import numpy as np
import pytest
from scipy.special import expit

from analytic.learners.grid import Grid
from analytic.learners.moves import Banded


@pytest.mark.parametrize(("low", "high"), [(-8, 4), (0, 1e-6), (-900, 400), (3, 60)])
def test_the_softmax_is_interpolated_everywhere_ends_included(low, high):
    grid = Grid.covering(low, high, density=33)
    leads = np.linspace(low, high, 2001)
    assert grid.weights(leads) @ expit(grid.nodes) == pytest.approx(expit(leads), abs=1e-9)


def test_blocks_multiply_as_their_matrices_do():
    grid = Grid.covering(-200, 100, density=20)
    matrices = grid.weights(0.9 * (grid.nodes + np.array([[10], [-20]])))
    stack = np.random.default_rng(0).random((2, grid.count, 5))
    for each in (matrices, matrices.transpose(0, 2, 1)):
        assert Banded(each)(stack) == pytest.approx((each @ stack).transpose(0, 2, 1))
