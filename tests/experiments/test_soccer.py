"""Littman's table counts single games, and its challengers must train for those."""

import pytest

from experiments.stochastic import soccer


def test_plain_q_beats_random_and_never_beats_its_challenger():
    policy, _ = soccer.train(soccer.SOLUTION, (soccer.Q, "random"), seed=1)
    random, challenger, best_reply, _ = soccer.measure(policy, seed=1)
    assert random == pytest.approx(99.4, abs=0.3)  # the paper's figure, which it sampled
    assert (challenger, best_reply) == pytest.approx((0, 0), abs=1e-6)
