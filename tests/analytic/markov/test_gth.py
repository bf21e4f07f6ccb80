import numpy as np
import pytest

from analytic.markov.gth import stationary


@pytest.mark.parametrize("seed", range(5))
def test_the_answer_is_stationary(seed):
    matrix = np.random.default_rng(seed).dirichlet(np.ones(7), 7)
    vector = stationary(matrix)
    assert vector @ matrix == pytest.approx(vector, abs=1e-15)
    assert vector.sum() == pytest.approx(1)


def test_a_nearly_reducible_chain_keeps_its_relative_accuracy():
    matrix = np.array([[1, 1e-200, 0], [3e-200, 1, 1e-250], [0, 1e-100, 1]])
    assert stationary(matrix) == pytest.approx([0.75, 0.25, 0.25e-150], rel=1e-12, abs=0)


def test_closed_classes_are_weighed_from_the_start_and_cycles_averaged():
    matrix = np.array([[0.6, 0.1, 0.3, 0], [0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]])
    assert stationary(matrix, np.eye(4)[0]) == pytest.approx([0, 0.25, 0.375, 0.375])
    assert stationary(matrix, np.eye(4)[3]) == pytest.approx([0, 0, 0.5, 0.5])
