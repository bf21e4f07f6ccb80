import itertools
from fractions import Fraction

import nashpy
import numpy as np
import pytest

from analytic.stage import equilibria, nash, regret, solve_zero_sum


def points(pairs):
    return sorted(tuple(np.concatenate(pair[:2]).round(8) + 0.0) for pair in pairs)


def assert_valid(row, column, found):
    assert found.extreme
    for x, y, payoffs in found.extreme:
        assert min(x.min(), y.min()) >= 0
        assert (x.sum(), y.sum()) == pytest.approx((1, 1), abs=1e-12)
        gains = regret(row, column, x, y)
        assert gains[0] <= 1e-9 * np.ptp(row) + 1e-15
        assert gains[1] <= 1e-9 * np.ptp(column) + 1e-15
        assert payoffs == pytest.approx((x @ row @ y, x @ column @ y), abs=1e-12)


def vertices(matrix):
    """Those of {z >= 0: matrix z <= 1}, by trying every set of tight constraints."""
    k, d = matrix.shape
    left, right = np.vstack([matrix, -np.eye(d)]), np.r_[np.ones(k), np.zeros(d)]
    found = {}
    for tight in map(list, itertools.combinations(range(k + d), d)):
        if abs(np.linalg.det(left[tight])) > 1e-9:
            z = np.linalg.solve(left[tight], right[tight])
            if (left @ z <= right + 1e-9).all() and z.sum() > 1e-9:
                found[tuple(z.round(9) + 0.0)] = z / z.sum()
    return found.values()


def test_degenerate_games_against_brute_force():
    generator = np.random.default_rng(1)
    for _ in range(150):
        row, column = generator.integers(1, 4, (2, *generator.integers(1, 5, 2))).astype(float)
        pairs = itertools.product(vertices(column.T), vertices(row))
        expected = [pair for pair in pairs if max(regret(row, column, *pair)) < 1e-9]
        found = equilibria(row, column)
        assert found.complete
        assert points(found.extreme) == points(expected)
        assert points(equilibria(row / 10, (column - 2) / 3).extreme) == points(expected)


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (2, 5), (5, 4)])
def test_generic_games_against_nashpy(shape):
    for row, column in np.random.default_rng(shape).normal(size=(5, 2, *shape)):
        found = equilibria(row, column)
        assert points(found.extreme) == points(nashpy.Game(row, column).vertex_enumeration())
        assert not found.continuum


def test_games_that_break_other_solvers():
    game = np.array([[0, -1, 1, 1], [1, 0, -1, -1], [-1, 1, 0, -1], [-1, 1, 1, 0]])
    thirds = [1 / 3, 1 / 3, 0, 1 / 3]
    assert points(equilibria(game, -game).extreme) == points([(thirds, thirds)])
    value, x, y = solve_zero_sum(game)
    assert (value, x.tolist(), y.tolist()) == (0, thirds, thirds)

    game = [[-1, -1, -1], [0, 0, 0], [-1, -1, -10000]]
    assert {(x[1], payoffs) for x, _, payoffs in equilibria(game, game).extreme} == {(1, (0, 0))}

    assert len(equilibria(np.zeros((3, 4)), np.zeros((3, 4))).extreme) == 12

    found = equilibria([[-3, 3], [-3, 5]], [[2, 7], [4, 2]])
    assert points(found.extreme) == points([([0, 1], [1, 0]), ([2 / 7, 5 / 7], [1, 0])])
    assert found.continuum

    found = equilibria([[3, 3], [2, 5], [0, 6]], [[3, 2], [2, 6], [3, 1]])
    payoffs = np.array([each.payoffs for each in found.extreme])
    assert payoffs == pytest.approx(np.array([(3, 3), (3, 14 / 5), (4, 8 / 3)]))


def test_a_coordination_game_has_an_equilibrium_for_every_support():
    assert len(equilibria(np.eye(8), np.eye(8)).extreme) == 2**8 - 1


def test_payoffs_of_very_different_sizes():
    row, column = np.array([[1e15, 0], [0, 1e-15]]), np.array([[0, 1e-300], [1e-300, 0]])
    ((x, y, _),) = equilibria(row, column).extreme
    assert x.tolist() == [0.5, 0.5]
    assert y[0] == pytest.approx(1e-30, rel=1e-12, abs=0)
    assert nash.rational(0.1) + nash.rational(1 / 3) == Fraction(13, 30)


@pytest.mark.parametrize("kind", ["generic", "degenerate", "zero-sum"])
def test_a_large_game_gives_valid_equilibria_and_admits_to_more(kind):
    row, column = np.random.default_rng(2).normal(size=(2, 50, 60))
    if kind == "degenerate":
        row, column = np.sign(row), np.sign(column) * (row < 0)
    column = -row if kind == "zero-sum" else column
    found = equilibria(row, column)
    assert not found.complete
    assert_valid(row, column, found)


def test_a_search_finds_only_what_enumeration_does(monkeypatch):
    games = np.random.default_rng(3).normal(size=(20, 2, 5, 5))
    everything = [points(equilibria(*game).extreme) for game in games]
    monkeypatch.setattr(nash, "MAX_WORK", 0)
    for game, expected in zip(games, everything, strict=True):
        found = equilibria(*game)
        assert not found.complete
        assert set() < set(points(found.extreme)) <= set(expected)


def test_dominance_makes_a_large_game_complete():
    gifts = np.arange(100.0)
    row = 3 * gifts - gifts[:, None]
    found = equilibria(row, row.T)
    assert (found.complete, [each.payoffs for each in found.extreme]) == (True, [(0, 0)])


@pytest.mark.parametrize("shape", [(1, 3), (2, 2), (5, 5), (3, 9), (30, 40)])
def test_zero_sum_strategies_certify_the_value(shape):
    generator = np.random.default_rng(shape)
    for scale in (1e-12, 1, 1e12):
        for matrix in (generator.normal(size=shape), generator.integers(-1, 2, shape)):
            value, x, y = solve_zero_sum(scale * matrix)
            assert min(x.min(), y.min()) >= 0
            bounds = (x @ matrix).min(), (matrix @ y).max(), x.sum(), y.sum()
            assert bounds == pytest.approx((value / scale, value / scale, 1, 1), abs=1e-9)
