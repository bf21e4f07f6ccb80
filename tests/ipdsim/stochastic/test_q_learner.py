"""The Q-learner as a player of a repeated game."""

import numpy as np
import pytest

from ipdsim import Automaton, Game, InputError, Match, MatchModel, UnsolvableError, simulate, solve
from ipdsim.players.q_learner import QLearner

DILEMMA = "R=3,S=0,T=5,P=1"
TFT = Automaton([[1, 0], [0, 1]], [[[0, 1], [0, 1]]] * 2)


@pytest.mark.parametrize(
    ("row", "column"),
    [
        # At these rates values settle on exact ties, which one fused multiply-add would break.
        ({"rate": 0.7, "discount": 0.3, "epsilon": 0.3}, {"temperature": 2, "memory": 0}),
        (
            {"memory": 2, "rate": 1, "rate_power": 0.7, "exploration_decay": 0.9999, "initial": 9},
            {"temperature": 5, "epsilon": 0.1, "exploration_decay": 0.9, "rate_decay": 0.9999},
        ),
    ],
)
def test_engines_agree(row, column):
    game = Game([[0.1, 0.3], [0.1, 0.3], [0.3, 0.1]], [[0.7, 0.7], [0.1, 0.2], [0.3, 0.3]])
    match = Match(QLearner(**row), QLearner(**column), game=game, noise=0.01)
    compiled, mesa = (
        simulate(match, rounds=10_000, replicates=2, seed=3, engine=engine, trajectory=9)
        for engine in ("compiled", "mesa")
    )
    assert np.array_equal(compiled.counts, mesa.counts)
    assert compiled.trajectory.cooperation == pytest.approx(mesa.trajectory.cooperation, abs=1e-12)


@pytest.mark.parametrize(
    ("discount", "after_cooperation"), [(0.9, [30, 29.3]), (0.1, [3.5 + 1 / 90, 5 + 1 / 9])]
)
def test_learns_the_best_reply_to_tit_for_tat(discount, after_cooperation):
    learner = QLearner(discount=discount, epsilon=0.5, rate=1)
    model = MatchModel(Match(learner, TFT, game=DILEMMA), seed=1)
    for _ in range(5000):
        model.step()
    assert model.row.q[((0, 0),)] == pytest.approx(after_cooperation)


def test_a_schedule_that_is_asked_for_is_not_mixed_with_the_usual_one():
    assert QLearner().schedule == (0.1, 0, 1, 0.1, 1, 0)
    assert QLearner(temperature=2).schedule.epsilon == 0
    assert QLearner.from_text("epsilon=0.2,rate-power=1") == QLearner(epsilon=0.2, rate_power=1)


def test_refusals():
    with pytest.raises(InputError, match=r"epsilon must be between 0 and 1, got 10\. For 10%"):
        QLearner(epsilon=10)
    with pytest.raises(InputError, match="discount must be at least 0 and below 1"):
        QLearner(discount=1)
    with pytest.raises(UnsolvableError, match="Shorten the memory"):
        Match(QLearner(memory=12))
    with pytest.raises(UnsolvableError, match="q-learner has no exact answer"):
        solve(Match(QLearner()))
