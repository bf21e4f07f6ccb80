"""The bridge to the Axelrod library. Its own matches are the reference, where it is installed."""

import sys

import numpy as np
import pytest

from ipdsim import Game, InputError, Match, MatchModel, simulate, solve
from ipdsim.players import parse_player
from ipdsim.repeated.tournament import tournament

PD = "R=3,S=0,T=5,P=1"


@pytest.fixture(scope="module")
def axelrod():
    return pytest.importorskip("axelrod", reason="needs the extra: pip install '.[axelrod]'")


def moves(match, rounds):
    model = MatchModel(match, seed=1)
    return [model.step() or model.outcome for _ in range(rounds)]


def test_without_the_library_the_remedy_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "axelrod", None)
    assert "pip install '.[axelrod]'" in cli("simulate axelrod:Gradual tft").refusal()


def test_every_quick_strategy_plays_and_the_deterministic_ones_as_at_home(axelrod):
    compared = 0
    for strategy in axelrod.short_run_time_strategies:
        ours = moves(Match(strategy, "axelrod:CyclerCCD", game=PD), 30)
        assert parse_player(str(parse_player(strategy))).prototype.__class__ is strategy
        if not axelrod.Classifiers["stochastic"](strategy()):
            attributes = {"length": float("inf"), "game": axelrod.Game(), "noise": 0}
            players = strategy(), axelrod.CyclerCCD()
            home = axelrod.Match(players, 30, match_attributes=attributes).play()
            assert ours == [f"{first}{second}" for first, second in home], strategy
            compared += 1
    assert compared > 100


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("Tit For Tat", "tft"), ("name=winstayloseshift", "pavlov"), ("TitFor2Tats", "tf2t")],
)
@pytest.mark.parametrize("game", [PD, Game([[1, 5], [0, 3]], cooperative=1)])
@pytest.mark.usefixtures("axelrod")
def test_a_learner_meets_the_same_noisy_moves_as_from_our_own(theirs, ours, game):
    learner = "learner:alpha=0.5,beta=0.5"
    runs = (Match(learner, other, game=game, noise=0.1) for other in (f"axelrod:{theirs}", ours))
    assert moves(next(runs), 300) == moves(next(runs), 300)


def test_random_players_are_seeded_by_replicate_and_start_afresh(axelrod):
    player = axelrod.GTFT(p=0.25)
    match = Match(player, "alld", game=PD)
    first, again = (simulate(match, rounds=500, replicates=16, seed=3) for _ in range(2))
    assert np.array_equal(first.counts, again.counts)
    assert len(np.unique(first.counts[:, 1])) > 4
    exact = solve(Match("gtft:forgiveness=0.25", "alld"), rounds=500).frequencies["CD"]
    assert first.frequencies["CD"] == pytest.approx(exact, abs=4 * first.stderr["CD"])
    assert not player.history


@pytest.mark.usefixtures("axelrod")
def test_they_are_told_the_payoffs():
    match = Match("axelrod:ZDExtort2", "allc", game="R=2,S=-1,T=3,P=0")
    run = simulate(match, rounds=1000, replicates=16, seed=3)
    assert run.frequencies["DC"] == pytest.approx(2 / 7, abs=4 * run.stderr["DC"])  # not 1/4


@pytest.mark.usefixtures("axelrod")
def test_they_enter_simulated_tournaments():
    players = ["axelrod:Cooperator", "alld", "axelrod:TitForTat"]
    result = tournament(players, game=PD, rounds=10, replicates=4, simulate=True)
    assert [standing.total for standing in result.ranking] == pytest.approx([64, 39, 30])


@pytest.mark.usefixtures("axelrod")
def test_refusals(cli):
    assert "Did you mean 'Gradual'" in cli("simulate axelrod:Gradul").refusal()
    assert "opponent's code" in cli("simulate axelrod:Darwin").refusal()
    assert "axelrod:Gradual has no exact answer" in cli("solve axelrod:Gradual").refusal(3)
    assert "does not accept the payoffs" in cli("simulate axelrod:ZDSet2").refusal()
    with pytest.raises(InputError, match="needs a 2x2 game"):
        Match("axelrod:Gradual", game=Game(np.eye(3)))
    with pytest.raises(InputError, match="use a symmetric game"):
        Match("axelrod:ZDExtort2", game=Game([[3, 0], [5, 1]], [[2, 7], [-1, 4]]))
