import numpy as np
import pytest

from ipdsim.stochastic import StochasticGame


@pytest.fixture
def random_game():
    """A seeded game with sparse transitions, in which some actions are illegal."""

    def make(seed, shape=(4, 3, 2), discount=0.7, zero_sum=True, whole=False, terminal=False):
        random, states = np.random.default_rng(seed), shape[0]
        rewards = random.uniform(-1, 1, (2, *shape))
        rewards = rewards.round() if whole else rewards
        chances = random.random((*shape, states)) ** (4 * states)
        chances[chances < 0.1 * chances.max(axis=3, keepdims=True)] = 0
        legal = [random.random((states, count)) for count in shape[1:]]
        legal = [(draws > 0.2) | (draws == draws.max(axis=1, keepdims=True)) for draws in legal]
        if terminal:
            legal[0][-1] = legal[1][-1] = False
        return StochasticGame(
            rewards[0],
            None if zero_sum else rewards[1],
            transitions=chances / chances.sum(axis=3, keepdims=True),
            legal=legal,
            discount=discount,
            start=legal[0].any(axis=1) / (states - terminal),
        )

    return make
