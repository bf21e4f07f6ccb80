"""The paper's own learners through its operators, against every history and against ``solve``."""

from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from analytic import paper
from analytic.learners.scores import ScoreLearner
from analytic.learners.transfer import Transfer
from analytic.markov.models import Direct
from analytic.markov.shift import shift_matrix
from ipdsim import Game, Learner, Match, simulate, solve

ROW, COLUMN = np.array([[3, -1], [4, 1]]), np.array([[2, -1], [3, 0.5]])  # own action first
GAME = Game(ROW, COLUMN.T)
ALPHAS, BETAS = (0.7, 0.5), (0.4, 0.9)
UNEQUAL = paper.Learners(ALPHAS, BETAS, ROW, COLUMN)


def values(result):
    return np.array(list(result.frequencies.values()))


def equation_4(history):
    scores = np.zeros((2, 2))
    for row, column in (divmod(state, 2) for state in history):
        scores[0, row] += ROW[row, column]
        scores[1, column] += COLUMN[column, row]
        scores *= np.array(ALPHAS)[:, None]
    return np.kron(*softmax(scores * np.array(BETAS)[:, None], axis=1))


def test_definitions_1_and_2():
    assert paper.is_prisoners_dilemma([[1, -2], [2, 0]])
    assert not paper.is_prisoners_dilemma([[1, -2], [5, 0]])
    assert UNEQUAL.weighted_rewards([1, 2], 0) == pytest.approx([-0.49, 2.8])
    for code, history in enumerate(product(range(4), repeat=3)):
        choices = np.kron(UNEQUAL.choice(history, 0), UNEQUAL.choice(history, 1))
        assert choices == pytest.approx(equation_4(history), abs=1e-14)
        assert UNEQUAL.conditionals(3)[:, code] == pytest.approx(choices, abs=1e-14)


@pytest.mark.parametrize("k", [1, 2, 5])
def test_four_ways_to_the_shift(k):
    enumerated = np.zeros((4, 4))
    for history in product(range(4), repeat=k):
        chance = np.prod([equation_4(history[:t])[history[t]] for t in range(1, k)])
        enumerated[:, history[0]] += chance * equation_4(history)
    tuples = [UNEQUAL.conditionals(order) for order in range(1, k + 1)]
    rules = (
        ScoreLearner.of(table, i, ALPHAS[i], BETAS[i]) for i, table in enumerate((ROW, COLUMN))
    )
    operator = shift_matrix(Direct(Transfer(*rules, density=64)), k)
    for matrix in (paper.shift_by_products(tuples), paper.shift_by_recursion(tuples), operator):
        assert np.abs(matrix - enumerated).max() < 1e-12


def test_the_window_and_the_shift_differ():
    learners = paper.Learners(0.8, 1)
    shift = paper.stationary_vector(learners.recursive().shift(2))
    assert shift[0] == pytest.approx(0.175487, abs=1e-6)
    assert paper.stationary_marginal(learners.conditionals(2))[0] == pytest.approx(
        0.180299, abs=1e-6
    )


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_joint_frequencies_are_lemma_2s_marginals(order):
    match = Match(
        *(Learner(*pair, memory=3) for pair in zip(ALPHAS, BETAS, strict=True)), game=GAME
    )
    marginal = paper.stationary_marginal(UNEQUAL.conditionals(3), order)
    assert values(solve(match, order=order)) == pytest.approx(marginal, abs=1e-12)
    if order == 2:
        run = simulate(match, rounds=20_000, burn_in=200, replicates=64, order=2, seed=1)
        assert (abs(values(run) - marginal) < 4.5 * np.array(list(run.stderr.values()))).all()


def test_the_learners_closure_is_that_of_section_6_2_typed_as_a_map():
    alpha, beta = 0.8, 0.5
    a, b = np.exp(beta * np.array([[3, 0, 5, 1], [3, 5, 0, 1]]))
    row, column = np.divmod(np.arange(4), 2)
    boosts = np.where(row[:, None] == row, a, 1) * np.where(column[:, None] == column, b, 1)

    def f(x):
        return (table := (boosts * x[:, None]) ** alpha) / table.sum(axis=0)

    learners = paper.Learners(alpha, beta, [[3, 0], [5, 1]])
    solved = solve(Match(Learner(alpha, beta), game="R=3,S=0,T=5,P=1"), method="closure")
    for process in (paper.recursive_process(f, 4), learners.recursive()):
        assert process.tuples(4)[-1] == pytest.approx(learners.conditionals(4), abs=1e-13)
        roots = process.closure().roots
        assert [root.stable for root in roots] == [True, False, True]
        for root, expected in zip(roots, solved.roots, strict=True):
            assert root.distribution == pytest.approx(values(expected), abs=1e-9)
    # The printed c_i has the factors of column 1 in every column.
    x = np.array([[0.1], [0.2], [0.3], [0.4]])
    printed = ((np.array([a * b, a, b, np.ones(4)]) * x) ** alpha).sum(axis=0)
    assert np.isclose(printed, ((boosts * x) ** alpha).sum(axis=0)).tolist() == [1, 0, 0, 0]


def test_section_8_by_the_counts_and_by_the_leads():
    learners = paper.Learners(1, (0.4, 0.9), ROW, COLUMN)
    credits = [[learners.weighted_rewards([x], seat) for x in range(4)] for seat in range(2)]

    def conditionals(counts):
        row, column = (softmax(BETAS[i] * np.transpose(credits[i]) @ counts, 0) for i in range(2))
        return (row[:, None] * column).reshape(4, -1)

    literal = paper.count_distribution(conditionals, 4, 40)
    assert 0 < literal.dropped < 1e-12
    assert literal.following == pytest.approx(learners.exchangeable(40).value, abs=1e-11)
