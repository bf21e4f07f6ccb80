import pickle

import numpy as np
import pytest

from ipdsim import Game, Horizon, InputError, Learner, Match
from ipdsim.players import parse_player


def test_symmetric_game_gives_the_column_player_the_transpose():
    game = Game.symmetric(R=3, S=0, T=5, P=1)
    assert game.payoffs.tolist() == [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]
    assert game.own_payoffs(1).tolist() == game.own_payoffs(0).tolist()
    assert game.outcomes == ("CC", "CD", "DC", "DD")
    assert game.mean_payoffs([0, 1, 0, 0]) == (0, 5)


def test_other_games_join_their_action_names():
    game = Game(np.zeros((2, 3)), np.ones((2, 3)), actions=[["up", "down"], ["a", "b", "c"]])
    assert game.outcomes == ("up/a", "up/b", "up/c", "down/a", "down/b", "down/c")
    assert Game(**game.to_dict()) == game


def test_cooperative_action_by_name():
    assert Game([[1, 5], [0, 3]], actions=["cheat", "share"], cooperative="share").cooperative == (
        1,
        1,
    )


def test_text_forms_equal_the_objects():
    typed = Match(" Learner: Alpha=4/5, beta=1e0, memory=inf", game="t=5,R=3, S=0,P=1")
    built = Match(Learner(0.8, 1), Learner(0.8, 1), game=Game.symmetric(R=3, S=0, T=5, P=1))
    assert typed == built == pickle.loads(pickle.dumps(built))
    assert hash(typed) == hash(built)


@pytest.mark.parametrize("player", [Learner(1 / 3, 1e-7, 10), Learner(0, 0), Learner(1, 1e6)])
def test_a_player_reads_back_from_its_text(player):
    assert parse_player(str(player)) == player


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Learner(80, 1), r"alpha must be between 0 and 1, got 80\. For 80%, write 0\.8"),
        (lambda: Learner(0.5, -1), "beta must be between 0"),
        (lambda: Learner(float("nan"), 1), "alpha must be a finite number"),
        (lambda: Learner(0.5, 1, 2.5), "memory must be a whole number"),
        (lambda: Learner(0.5, 1, 0), "memory must be at least 1"),
        (lambda: Match("lerner:alpha=1,beta=1"), "Did you mean 'learner'"),
        (lambda: Match("learner:alpah=1,beta=1"), "Did you mean 'alpha'"),
        (lambda: Match("learner:alpha=1"), "needs a value for beta"),
        (lambda: Match("learner:alpha=1,alpha=0,beta=1"), "given twice"),
        (lambda: Match("learner:alpha=0,8,beta=1"), "decimals with a point"),
        (lambda: Match(Learner(1, 1), noise=1.5), "noise must be between 0 and 1"),
        (lambda: Match(Learner(1, 1), game="R=inf,S=0,T=5,P=1"), "payoff R must be a finite"),
        (lambda: Match(3), "a player must be"),
        (lambda: Game([[1, 2], [3]]), "rows of one length"),
        (lambda: Game([[1, 2, 3], [4, 5, 6]]), "must be square"),
        (lambda: Game([[1, 2], [3, None]]), "row 2, column 2"),
        (lambda: Game(np.eye(2), np.eye(3)), "one shape"),
        (lambda: Game(np.eye(101)), "between 2 and 100 actions"),
        (lambda: Game(np.eye(2), actions=["a", "a"]), "2 different names"),
        (lambda: Game(np.eye(2), cooperative="x"), "unknown cooperative action"),
        (lambda: Horizon(0), "rounds must be at least 1"),
        (lambda: Horizon(None, 5), "needs rounds"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(InputError, match=message):
        make()
