"""The learners of stochastic games, against each other's engine and against exact values."""

import gc
import weakref

import numpy as np
import pytest

from ipdsim import Game, InputError, Match, UnsolvableError
from ipdsim.stochastic import IndependentQ, MinimaxQ, StochasticGame, evaluate, learn, load, solve

RULES = ["q-learner", "minimax-q", "friend-q", "nash-q"]
SCHEDULES = [
    "rate=0.7,epsilon=0.3",  # values settle on exact ties, which one rounding would break
    "temperature=2,epsilon=0.1,exploration_decay=0.98,initial=1",
]


def assert_same_in_both_engines(game, players, steps):
    keywords = {"steps": steps, "seed": 5, "restart": 0.01, "exact": np.zeros((2, game.shape[0]))}
    compiled = learn(game, players, points=3, **keywords)
    mesa = learn(game, players, points=1, engine="mesa", **keywords)
    assert np.array_equal(compiled.estimates, mesa.estimates, equal_nan=True)
    assert all(map(np.array_equal, compiled.policies, mesa.policies))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("order", [1, -1])
def test_engines_agree(random_game, rule, order):
    game = random_game(3, (6, 3, 4), zero_sum=False, whole=True, terminal=order == 1)
    assert_same_in_both_engines(game, [f"{rule}:{s}" for s in SCHEDULES][::order], 3000)


@pytest.mark.parametrize(
    ("name", "players"),
    [
        ("soccer", ["random", "minimax-q:rate_decay=0.9999,initial=1"]),
        ("grid-2", "nash-q:selection=own"),
        ("big-match", ["q-learner", "friend-q"]),
    ],
)
def test_engines_agree_in_named_games(name, players):
    assert_same_in_both_engines(load(name), players, 3000)


@pytest.mark.parametrize("seed", range(5))
def test_minimax_q_converges_to_shapleys_values(random_game, seed):
    game = random_game(seed, (5, 3, 3), terminal=seed % 2)
    run = learn(game, "minimax-q:epsilon=1,rate_power=0.8", steps=400_000, seed=seed, points=4)
    # A target spreads by about 0.5, and a cell averages its last 9,000^0.8 = 1,450 or so: a
    # standard error near 0.01, of which this is four.
    assert np.abs(run.estimates - solve(game).values).max() == pytest.approx(run.distance)
    assert run.distance < 0.04 < run.history[0].largest_distance
    assert run.exploitability < 0.04


def test_minimax_q_learns_the_big_match_with_its_absorbing_states():
    run = learn("big-match", steps=400_000, seed=1)
    assert run.start_values == pytest.approx((5, -5), abs=1e-4)
    assert run.evaluation.policy("play")[0]["bottom"] == pytest.approx(1 / 11, abs=1e-4)


def test_q_learning_finds_the_best_reply_to_a_fixed_policy():
    game = load("R=3,S=0,T=5,P=1", discount=0.8)
    tit_for_tat = {"start": "C", "CC": "C", "CD": "C", "DC": "D", "DD": "D"}
    run = learn(game, (IndependentQ(rate=1), tit_for_tat), steps=50_000, seed=1, restart=0.1)
    assert run.estimates[0] == pytest.approx(evaluate(game, "random", tit_for_tat).best_values[0])
    assert run.start_values[0] == pytest.approx(15)
    assert np.isnan(run.start_values[1])
    assert run.distance < 1e-9


def test_minimax_q_is_held_against_its_security_values_in_a_general_sum_game():
    # The row guarantees 2/3 a round and the column 3/4, well under any pure equilibrium.
    game = Game([[2, 0], [0, 1]], [[1, 0], [0, 3]])
    run = learn(game, "minimax-q:rate=1,epsilon=1", discount=0.5, steps=50_000, seed=1, restart=0.1)
    assert run.exact_start_values == pytest.approx((4 / 3, 3 / 2))
    assert run.distance < 1e-9


def test_friend_q_is_deluded():
    run = learn("R=3,S=0,T=5,P=1", "friend-q:rate=1,epsilon=1", discount=0.5, steps=50_000, seed=1)
    assert run.start_values == pytest.approx((10, 10))  # each expects to exploit the other for ever
    assert run.evaluation.start_values == pytest.approx((2, 2))


@pytest.mark.parametrize(
    ("name", "values"), [("grid-1", [97.0299, 97.0299]), ("grid-2", [49.005, 98.01])]
)
def test_nash_q_reaches_an_equilibrium_of_the_grid_games(name, values):
    run = learn(name, "nash-q:epsilon=1,rate_power=1", steps=200_000, seed=1, points=1)
    assert sorted(run.evaluation.start_values) == pytest.approx(values)
    assert run.exploitability < 1e-9


@pytest.mark.parametrize(
    ("selection", "expected", "earned"),
    [
        ("first", (4, 1), (4, 1)),
        ("welfare", (3, 3), (3, 3)),
        ("row", (4, 1), (4, 1)),
        ("column", (1, 4), (1, 4)),
        ("own", (4, 4), (0, 0)),
    ],
)
def test_nash_q_follows_its_selection(selection, expected, earned):
    game = load(Game(np.diag([4, 3, 1]), np.diag([1, 3, 4])), memory=0, discount=0)
    run = learn(game, f"nash-q:selection={selection},epsilon=1", steps=500, seed=1, points=1)
    assert (run.start_values, run.evaluation.start_values) == (expected, earned)
    assert selection == "own" or run.distance == 0


def test_nash_q_fails_on_nosde():
    run = learn("nosde", steps=100_000, seed=1)
    assert min(point.largest_gain for point in run.history) > 0.1
    assert run.exact is None
    assert "cycled" in run.notes[-1]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("exploration", ["epsilon=1", "temperature=1e6"])
def test_an_illegal_action_is_never_tried(rule, exploration):
    rewards = np.array([[[9, 9, 9], [-1, 9, -1]]])
    legal = [[False, True]], [[True, False, True]]
    moves = np.ones((1, 2, 3, 1))
    game = StochasticGame(rewards, rewards, transitions=moves, legal=legal, discount=0)
    assert learn(game, f"{rule}:{exploration}", steps=200, seed=1).start_values == (-1, -1)


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        ("rate=0.5", [0.5, 0.5, 0.5]),
        ("rate=0.5,rate_decay=0.5", [0.5, 0.25, 0.125]),
        ("rate=0.5,rate_power=1", [0.5, 0.25, 0.5 / 3]),
    ],
)
def test_the_rate_follows_its_schedule(schedule, rates):
    game = StochasticGame([[[1]]], transitions=[[[[1]]]], discount=0)
    run = learn(game, f"minimax-q:{schedule}", steps=3, seed=1)
    assert run.start_values[0] == pytest.approx(1 - np.prod(1 - np.array(rates)))


def test_refusals(random_game):
    with pytest.raises(UnsolvableError, match="nash-q takes 10 legal actions"):
        learn(random_game(1, (2, 20, 2)), "nash-q")
    with pytest.raises(InputError, match="plays stochastic games"):
        Match(MinimaxQ())
    with pytest.raises(InputError, match="players must be one or two, got 3"):
        learn("nosde", ["random"] * 3)


def test_a_discarded_model_is_freed():
    from ipdsim.agents.stochastic import StochasticModel
    from ipdsim.games.stochastic import load
    from ipdsim.specifications.stochastic.training import Training

    model = StochasticModel(Training(load("big-match"), None, seed=1))
    model.play(3)
    held = weakref.ref(model)
    del model
    gc.collect()
    assert held() is None
