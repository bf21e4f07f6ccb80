"""Orbits, strides and squaring against plain sums over the rounds of a random chain."""

import numpy as np
import pytest

from analytic.markov.averages import advance, occupation, path, relaxation_time
from analytic.markov.chain import Span
from analytic.markov.finite import FiniteChain
from analytic.markov.variance import run_variance

SIZES = [6, 700]  # one is its own small matrix, the other needs Arnoldi's method


def random_chain(size):
    """The even and the odd states are joined only by outcome 2, the rarest: one slow mode."""
    generator = np.random.default_rng(size)
    chances = generator.dirichlet([8, 8, 1], size)
    parities = (np.arange(size) + np.array([[0], [0], [1]])) % 2
    successors = 2 * generator.integers(size // 2, size=(3, size)) + parities
    return FiniteChain(np.log(chances.T), successors, memory=8)


def distributions(chain, rounds):
    matrix, rows = np.exp(chain.log_matrix), [chain.start()]
    for _ in range(rounds):
        rows.append(rows[-1] @ matrix)
    return np.array(rows)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("span", [Span(1), Span(9, 3), Span(401, 203), Span.discounted(0.9)])
def test_mean_and_variance(size, span):
    chain = random_chain(size)
    states = distributions(chain, span.end)[span.burn_in : span.end]
    weights = span.discount ** np.arange(span.rounds)
    expected = weights @ states / weights.sum()
    assert occupation(chain, span) == pytest.approx(expected, abs=1e-12)

    mean = chain.chances @ expected
    squares = []
    for reward in np.eye(3) - mean[:, None]:
        earned, square = np.zeros(size), 0
        for weight, state in zip(weights, states, strict=True):
            square += weight * (
                reward**2 @ chain.chances @ state + 2 * reward @ chain.chances @ earned
            )
            earned = chain.forward(earned) + chain.forward(state, reward)
        squares.append(square / weights.sum() ** 2)
    assert run_variance(chain, span, range(3)) == pytest.approx(squares, rel=1e-6)


@pytest.mark.parametrize("size", SIZES)
def test_paths_limits_and_relaxation(size):
    chain = random_chain(size)
    states = distributions(chain, 1000)
    seen, times = states @ chain.chances.T, [1, 2, 77, 499]
    means = [seen[:time].mean(axis=0) for time in times]
    assert path(chain, states[0], times, True) == pytest.approx(np.array(means), abs=1e-12)
    assert path(chain, states[0], times, False) == pytest.approx(seen[np.array(times) - 1])
    assert occupation(chain, None) == pytest.approx(states[-1], abs=1e-12)
    assert advance(chain, states[0], 10**15) == pytest.approx(states[-1], abs=1e-12)
    second = np.sort(np.abs(np.linalg.eigvals(np.exp(chain.log_matrix))))[-2]
    assert relaxation_time(chain) == pytest.approx(-1 / np.log(second), rel=1e-3)
