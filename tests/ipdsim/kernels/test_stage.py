"""The learners' compiled stage solvers and the batched simplex method, against exact arithmetic."""

import numpy as np
import pytest

from analytic.stage import equilibria, regret, solve_zero_sum
from analytic.stochastic.matrix_games import optimal_strategies
from ipdsim.kernels.stage import Workspace

SOLVER = Workspace.empty()
CYCLIC = np.array([[0, -1, 1, 1], [1, 0, -1, -1], [-1, 1, 0, -1], [-1, 1, 1, 0]], float)
TABLES = {
    "tied": lambda r, shape: r.integers(-1, 2, shape) * 1.0,
    "generic": lambda r, shape: r.normal(size=shape),
    "nearly tied": lambda r, shape: (
        r.integers(-1, 2, shape) + r.normal(size=shape) * 10.0 ** r.integers(-16, -3)
    ),
    "many scales": lambda r, shape: r.integers(-1, 2, shape) * 10.0 ** r.integers(-18, 1, shape),
    "far from 0": lambda r, shape: (
        97 + r.integers(-1, 2, shape) * 10.0 ** r.integers(-14, 1, shape)
    ),
}


def pairs_of(kind, count):
    random = np.random.default_rng(1)
    for _ in range(count):
        shape = tuple(random.integers(1, 6, 2))
        yield TABLES[kind](random, shape), TABLES[kind](random, shape)


def assert_equilibrium(row, column, x, y):
    assert (x.sum(), y.sum()) == pytest.approx((1, 1), abs=1e-12)
    assert min(x.min(), y.min()) >= 0
    gains = regret(row - row.min(), column - column.min(), x, y)
    assert gains[0] <= 1e-7 * np.ptp(row)  # the solvers' first tolerance, after two retries
    assert gains[1] <= 1e-7 * np.ptp(column)


def test_known_hard_tables():
    value, x, y = SOLVER.minimax(CYCLIC)
    assert [value, *x, *y] == pytest.approx([0, *[1 / 3, 1 / 3, 0, 1 / 3] * 2])
    steep = np.array([[-1, -1, -1], [0, 0, 0], [-1, -1, -10000]], float)
    payoffs, x, _ = SOLVER.nash(steep, steep, (1.0, 1.0))
    assert (payoffs, x.tolist()) == ((0, 0), [0, 1, 0])
    fresh = np.zeros((2, 4))
    assert SOLVER.nash(fresh, fresh, (1.0, 1.0))[2].tolist() == [0.25] * 4
    _, x, y = SOLVER.nash(np.array([[-3.0, 3], [-3, 5]]), np.array([[2.0, 7], [4, 2]]), (0.0, 0.0))
    assert y.tolist() == [1, 0]
    assert x[0] <= 2 / 7
    row, column = np.array([[3.0, 3], [2, 5], [0, 6]]), np.array([[3.0, 2], [2, 6], [3, 1]])
    assert SOLVER.nash(row, column, (0.0, 1.0))[0] == (3, 3)
    assert SOLVER.nash(row, column, (1.0, 0.0))[0] == pytest.approx((4, 8 / 3))


@pytest.mark.parametrize("kind", TABLES)
def test_every_answer_is_an_equilibrium(kind):
    for row, column in pairs_of(kind, 400):
        assert_equilibrium(row, -row, *SOLVER.minimax(row)[1:])
        assert_equilibrium(row, column, *SOLVER.nash(row, column, (1.0, 1.0))[1:])


@pytest.mark.parametrize("kind", ["tied", "generic"])
def test_the_selection_is_the_best_of_all_equilibria(kind):
    for row, column in pairs_of(kind, 100):
        assert SOLVER.minimax(row)[0] == pytest.approx(solve_zero_sum(row).value, abs=1e-9)
        payoffs = np.array([found.payoffs for found in equilibria(row, column).extreme])
        for weights in ((1.0, 1.0), (1.0, 0.0), (0.0, 1.0)):
            chosen = SOLVER.nash(row, column, weights)[0]
            assert np.dot(chosen, weights) == pytest.approx((payoffs @ weights).max(), abs=1e-9)


def test_the_largest_tables():
    random = np.random.default_rng(2)
    wide = random.normal(size=(100, 100))
    assert_equilibrium(wide, -wide, *SOLVER.minimax(wide)[1:])
    row, column = np.eye(10), np.roll(np.eye(10), 1, axis=0)  # only full supports will do
    assert SOLVER.nash(row, column, (1.0, 1.0))[1] == pytest.approx(np.full(10, 0.1))


@pytest.mark.parametrize("kind", TABLES)
def test_batches_of_matrix_games(kind):
    random = np.random.default_rng(3)
    tables = np.array([TABLES[kind](random, (5, 4)) for _ in range(100)])
    legal = random.random((100, 5)) > 0.2, random.random((100, 4)) > 0.2
    legal[0][:, 2] = legal[1][:, 1] = True
    strategies = optimal_strategies(tables, legal)
    for table, rows, columns, x, y in zip(tables, *legal, *strategies, strict=True):
        table = table[np.ix_(rows, columns)]
        gains = regret(table, -table, x[rows], y[columns])
        assert (x[rows].sum(), y[columns].sum()) == pytest.approx((1, 1))
        assert max(gains) <= 1e-13 * np.abs(tables).max()
