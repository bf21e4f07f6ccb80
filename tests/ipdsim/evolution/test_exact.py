"""Exact answers, against values that were computed with 60 digits."""

from dataclasses import replace

import numpy as np
import pytest

import ipdsim
from analytic.evolution.process import Process
from ipdsim import evolve
from ipdsim.evolution import exact
from ipdsim.evolution.kinds import of_actions

FOUR = ["allc", "alld", "tft", "pavlov"]
DONATION = {"game": "donation:b=3,c=1", "noise": 0.01}


@pytest.mark.parametrize(
    ("selection", "mutation", "expected"),
    [
        (0.1, None, [0.048012592653, 0.292178743054, 0.114767748167, 0.545040916127]),
        (1, None, [0.00110750928321, 0.014568279226, 0.00196796456034, 0.98235624693]),
        (1, 0.01, [0.00928078108, 0.04482382927, 0.01545890595, 0.93043648370]),
        (1, 1e-6, [0.00110834358, 0.01457072454, 0.00196921191, 0.98235171998]),
    ],
)
def test_abundance(selection, mutation, expected):
    result = evolve(FOUR, **DONATION, size=50, selection=selection, mutation=mutation)
    assert result.abundance == pytest.approx(expected, abs=1e-11)
    assert result.error.max() < 1e-6
    assert len(result.distribution()) == (23_426 if mutation else 4)


def test_fixation_and_cooperation():
    result = evolve(FOUR, **DONATION, size=50)
    expected = [4.77476688644e-23, 1 / 50, 0.0944998704158, 3.73543779003e-5]
    assert result.fixation[1] == pytest.approx(expected, rel=1e-10, abs=0)
    assert result.cooperation == pytest.approx(0.9556971431, abs=1e-10)
    breeding = evolve(FOUR, **DONATION, size=10, process="birth-death")
    assert breeding.fixation[1, 2] == pytest.approx(0.1861643673, abs=1e-10)


def test_a_chance_below_the_least_float_is_an_answer(cli):
    line = f"evolve {' '.join(FOUR)} --game donation:b=3,c=1 --noise 0.01 --selection 10"
    assert "7.572e-435" in cli(line).out
    data = cli(line, "--json").data
    expected = np.log(7.572128831) - 435 * np.log(10)
    assert data["log_fixation"][1][0] == pytest.approx(expected, abs=1e-9)
    assert data["fixation"][1][2:] == pytest.approx([0.149986102874, 5.93892200699e-61], 1e-9, 0)


def test_chances_that_a_running_product_would_lose():
    hunt = evolve([[4, 0], [3, 2]], size=100)
    assert hunt.abundance == pytest.approx([2.61027906967e-23, 1], rel=1e-10, abs=0)
    drift = evolve(game=np.array([[0, 2.9], [1, 2]]), size=100, selection=50)
    assert drift.fixation[1, 0] == pytest.approx(7.17509597316e-66, rel=1e-9, abs=0)


def test_learners():
    players = ["learner:alpha=0.6,beta=0.5", "bush-mosteller:rate=0.5,aspiration=2", "alld", "tft"]
    result = evolve(players, game="R=3,S=0,T=5,P=1", noise=0.01, size=40, selection=0.5)
    expected = [0.00741067, 0.00834351, 0.05203761, 0.93220821]
    assert result.abundance == pytest.approx(expected, abs=1e-8)


def test_pure_memory_one_mutants():
    result = evolve(mutants="pure-memory-one", **DONATION)
    assert result.cooperation == pytest.approx(0.9573260693, abs=1e-10)
    assert result.players[result.abundance.argmax()] == "CDDC (pavlov)"


def test_mutants_on_a_grid_are_those_kinds():
    result = evolve(mutants="learner:alpha=0..0.8,beta=1|2", grid=2, rounds=4, size=10)
    players = [ipdsim.Learner(alpha, beta) for alpha in (0.2, 0.6) for beta in (1, 2)]
    shares = evolve(players, rounds=4, size=10).abundance
    assert result.abundance == pytest.approx(shares, abs=1e-12)
    means = {"alpha": shares @ [0.2, 0.2, 0.6, 0.6], "beta": shares @ [1, 2, 1, 2]}
    assert result.means == pytest.approx(means)
    windows = evolve(mutants="learner:alpha=0.5,beta=1,memory=1..3", rounds=4)
    assert windows.players == ("memory=1", "memory=2", "memory=3")


def test_the_cooperative_action_may_stand_second():
    game = ipdsim.Game([[0, 3], [-1, 2]], actions=["D", "C"])
    turned = evolve(FOUR, game=game, noise=0.01, size=50)
    assert turned.cooperation == pytest.approx(0.9556971431, abs=1e-10)
    actions = evolve(game, size=5, mutation=0.1)
    assert actions.cooperation == pytest.approx(actions.abundance[1])


@pytest.mark.parametrize("quick", [0, 20, 10**6])
@pytest.mark.parametrize("process", [Process(30, 0.5), Process(8, 1, 0.05, True)])
def test_the_error_covers_what_wrong_payoffs_do(process, quick, monkeypatch):
    monkeypatch.setattr(exact, "QUICK_WORK", quick)
    rng = np.random.default_rng(quick)
    for error in (1e-9, 1e-5):
        kinds = of_actions(ipdsim.Game(rng.uniform(0, 1, (3, 3))))
        errors = np.array([np.full((3, 3), error), np.zeros((3, 3))])
        found = exact.solve_evolution(replace(kinds, errors=errors), process, None).averages
        for signs in rng.choice([-1, 1], (12, 3, 3)):
            moved = replace(kinds, tables=kinds.tables + signs * errors)
            other = exact.solve_evolution(moved, process, None).averages
            assert (abs(other.values - found.values) <= found.errors).all()


def test_an_infinite_population(cli):
    data = cli("evolve --game R=3,S=1,T=5,P=0 --size inf --json").data
    assert data["abundance"] == pytest.approx([1 / 3, 2 / 3], abs=1e-12)
    assert [point["stable"] for point in data["rest_points"]] == [False, False, True]
    assert (data["size"], data["fixation"], data["evolutionarily_stable"]) == ("inf", None, [])
    result = evolve(["allc", "alld", "tft"], game="pd", rounds=10, size=np.inf)
    assert result.evolutionarily_stable == ("alld",)
    cycling = evolve([[0, -2, 1], [1, 0, -3], [-2, 1, 0]], size="inf")
    assert np.isnan(cycling.abundance).all()
    assert "does not come to rest" in str(cycling)


def test_where_equal_shares_lead_is_not_decided_by_errors():
    assert evolve([[0.3, 0.3], [0.1 + 0.2, 0.3]], size="inf").abundance.tolist() == [0.5, 0.5]
    simulated = {"size": "inf", "rounds": 10, "noise": 0.1, "payoff_method": "simulate", "seed": 1}
    for players, game in (["random"] * 2, "pd"), (["allc", "alld"], "R=3,S=0,T=2,P=1"):
        result = evolve(players, game=game, **simulated)  # the truth is a half in both
        assert np.isnan(result.abundance).all()
        assert "no abundance is given" in str(result)
    mixed = evolve(["allc", "alld"], game="R=3,S=1,T=5,P=0", **simulated, match_replicates=2000)
    truth = evolve(["allc", "alld"], game="R=3,S=1,T=5,P=0", size="inf", rounds=10, noise=0.1)
    assert abs(mixed.abundance - truth.abundance).max() < mixed.error.max() < 0.1
    assert "lead to an unstable" in str(evolve(np.diag([1, 1, 0.5]), size="inf"))


def test_simulated_payoffs_leave_no_edge_at_rest_along_which_one_kind_wins():
    keywords = {"game": "pd", "rounds": 10, "size": "inf", "payoff_method": "simulate", "seed": 1}
    result = evolve(["random", "random", "alld"], **keywords)
    assert [point.shares[2] for point in result.rest_points] == [0, 0, 1, 0]
    assert result.abundance.tolist() == [0, 0, 1]


@pytest.mark.parametrize("power", [0.1, 1])
def test_a_share_that_dies_out_slowly_has_not_come_to_rest(power):
    """The third kind falls like 1/t, and the second like that power of it."""
    result = evolve([[0, 0, 1], [0, 0, 1 - power], [0, 0, 0]], size="inf")
    assert not (abs(result.abundance - [1, 0, 0]) > result.error).any()
    assert power < 1 or result.abundance[0] == 1


@pytest.mark.filterwarnings("error")
def test_a_fitness_of_zero():
    breeding = {"process": "birth-death"}
    result = evolve([[1, 0], [-1, 1]], size=2, mutation=1, **breeding)
    assert result.abundance == pytest.approx([1 / 3, 2 / 3])
    result = evolve(game="donation:b=3,c=1", size=10, **breeding)
    assert result.fixation[1, 0] == 0
    assert result.exact.log_fixation_error < 1e-11


def test_a_mutant_that_opens_with_c_is_not_called_alld():
    result = evolve(mutants="pure-memory-one", game="pd", rounds=3)
    assert (result.players[0], result.payoffs[0, 0]) == ("DDDD", pytest.approx(5 / 3))
    assert "opens with C" in str(result)
    assert evolve(mutants="pure-memory-one:opening=0", rounds=3).players[0] == "DDDD (alld)"


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("--size 1", 2, "size must be at least 2, got 1"),
        ("--selection -1", 2, "selection must be between 0 and"),
        ("--game matching-pennies", 2, "needs a symmetric game"),
        ("allc alld tft pavlov --size 500 --mutation 0.1", 3, "21,084,251 states"),
        ("--process birth-death", 2, "Lower selection to 0.5,"),
        ("learner:alpha=0.8,beta=3 alld --game pd", 3, "locks in"),
        ("q-learner alld", 3, "Give rounds or a continuation"),
        ("tft", 2, "two or more players"),
        ("--noise 0.1", 2, "own actions play none"),
        ("--steps 10", 2, "add simulate"),
        ("--size inf --mutation 0.1", 2, "replicator dynamics"),
        ("--network ring:9 --size 10", 2, "differs from the 9 players"),
        ("--network pairs:8", 2, "falls into 4 parts"),
        ("--mutants memory-one --mutation 0.1", 2, "one at a time"),
        ("--mutants learner:alpha=0..2,beta=1", 2, "alpha must be between 0 and 1, got 2"),
        ("--mutants learner:alpha=0.5,beta=1", 2, "all alike"),
        ("--mutants learner:alpha=1..0,beta=1", 2, "must rise"),
        ("--mutants memory-one --grid 9", 3, "6,561 kinds"),
        ("tf2t --mutants memory-one", 2, "first resident that is memory-one"),
        ("--mutants memory-one --game rock-paper-scissors", 2, "2x2 game"),
    ],
)
def test_refusals(cli, line, status, words):
    assert words in cli(f"evolve {line}").refusal(status)


def test_a_study_moves_size_selection_and_payoffs():
    axes = {"size": [10, "inf"], "selection": [0.5, 1], "T": [4, 5]}
    study = ipdsim.Study(FOUR, game="pd", noise=0.01, methods="evolve", axes=axes)
    table = ipdsim.sweep(study, workers=1, progress=False).to_frame()
    assert set(table["status"]) == {"ok"}
    expected = evolve(FOUR, game="R=3,S=0,T=4,P=1", noise=0.01, size=10, selection=1)
    assert table.loc[2, "abundance_4"] == expected.abundance[3]
    assert table.loc[2, "cooperation"] == expected.cooperation


def test_the_error_of_an_iterated_chain_includes_the_iterations():
    result = ipdsim.evolve(np.eye(8), size=7, selection=5, mutation=1e-8)
    assert result.exact.long_run.error > 0
    assert (result.error >= result.exact.long_run.error * (1 / 8) * (7 / 8)).all()
    assert (abs(result.abundance - 1 / 8) <= result.error).all()
    assert result.error.max() < 1e-9
