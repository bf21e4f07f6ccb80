"""Round robins: their rules, and that every cell is what one match gives."""

import json

import numpy as np
import pytest

from ipdsim import Automaton, Game, Match, Strategy, simulate, solve
from ipdsim.repeated.tournament import tournament

approx = pytest.approx

PD = "R=3,S=0,T=5,P=1"
UNEVEN = Game([[3, 0], [5, 1]], [[2, 7], [-1, 4]])


def field():
    """Players that share their transitions, among them reducible and periodic pairs, and others."""
    generator = np.random.default_rng(0)
    vectors = [*generator.random((3, 4)), (1, 0.5, 0.25, 0), (0, 0.5, 0.25, 1), (1, 0, 0.5, 1e-200)]
    players = [Strategy("memory-n", table=vector, opening=0.75) for vector in vectors]
    return [*players, "allc", "alld", "tft", "gtft:forgiveness=0.1", "stft", "grim", "tf2t"]


@pytest.mark.parametrize("more", ["", "--simulate --replicates 4"])
def test_reference_totals(cli, more):
    data = cli(f"tournament allc alld tft --game {PD} --rounds 10 --json {more}").data
    assert data["players"] == ["allc", "alld", "tft"]
    assert np.array(data["payoffs"]) == approx(np.array([[3, 0, 3], [5, 1, 1.4], [3, 0.9, 3]]))
    totals = {standing["player"]: standing["total"] for standing in data["ranking"]}
    assert list(totals) == ["alld", "tft", "allc"]
    assert totals == approx({"allc": 30, "alld": 64, "tft": 39})


def test_self_play_counts_on_request():
    result = tournament(["allc", "alld", "tft"], game=PD, rounds=10, self_play=True)
    assert result.to_frame().total.to_dict() == approx({"allc": 60, "alld": 74, "tft": 69})


def test_both_seats_count_in_an_asymmetric_game():
    result = tournament(["alld", "tft"], game=UNEVEN, rounds=10)
    assert (result.payoffs[0, 1], result.column_payoffs[0, 1]) == approx((1.4, 3.5))
    assert (result.payoffs[1, 0], result.column_payoffs[1, 0]) == approx((0.9, 4.3))
    assert result.to_frame().score.to_dict() == approx({"alld": 5.7 / 2, "tft": 4.4 / 2})


@pytest.mark.parametrize(
    ("game", "noise", "horizon"),
    [
        (PD, 0, {}),
        (PD, 1e-18, {}),
        (UNEVEN, 0.01, {"continuation": 0.9, "burn_in": 2}),
        (UNEVEN, 0, {"rounds": 37, "burn_in": 5}),
        (Game([[3, 0], [5, 1]], cooperative=(0, 1)), 0, {"continuation": 0}),
        (PD, 0.05, {"rounds": 10**15}),
    ],
)
def test_every_cell_is_the_solution_of_its_match(game, noise, horizon):
    players = field()
    result = tournament(players, game=game, noise=noise, **horizon)
    for i, j in np.ndindex(result.payoffs.shape):
        match = Match(players[i], players[j], game=game, noise=noise)
        cell = result.payoffs[i, j], result.column_payoffs[i, j]
        assert cell == approx(solve(match, **horizon).payoffs, abs=1e-9), match


def test_learners_take_part():
    learner = "learner:alpha=0.8,beta=1"
    result = tournament([learner, "tft"], noise=0.01)
    frequencies = [0.0437166412713, 0.131120833274, 0.137624083783, 0.687538441671]
    assert result.payoffs[0, 1] == approx(np.dot(frequencies, [1, -2, 2, 0]), abs=1e-9)


def test_a_simulated_cell_is_the_simulation_of_its_match():
    run = {"rounds": 200, "replicates": 8, "seed": 5}
    result = tournament(["pavlov", "random"], game=UNEVEN, noise=0.1, simulate=True, **run)
    alone = simulate(Match("random", "pavlov", game=UNEVEN, noise=0.1), **run)
    assert (result.payoffs[1, 0], result.column_payoffs[1, 0]) == alone.payoffs


@pytest.mark.parametrize(
    ("game", "settings"),
    [(PD, {"rounds": 100}), (UNEVEN, {"continuation": 0.98, "self_play": True})],
)
def test_standard_errors_describe_the_spread(game, settings):
    players, settings = ["tft", "pavlov", "random"], settings | {"game": game, "noise": 0.1}
    exact = tournament(players, **settings)
    cells, scores = [], []
    for seed in range(50):
        run = tournament(players, simulate=True, seed=seed, replicates=50, **settings)
        frame = run.to_frame()
        cells.append((run.payoffs - exact.payoffs) / run.stderr)
        scores.append((frame.score - exact.to_frame().score) / frame.stderr)
    # The spread of 50 normal numbers has a standard error of 0.1.
    assert np.std(cells, axis=0) == approx(np.ones((3, 3)), abs=0.35)
    assert np.std(scores, axis=0) == approx(np.ones(3), abs=0.35)


def test_ties_share_a_rank_and_copies_are_numbered():
    ranking = tournament(["tft", "alld", "tft", "grim"], game=PD).ranking
    assert [standing[:2] for standing in ranking] == [
        (1, "tft"),
        (1, "tft (2)"),
        (1, "grim"),
        (4, "alld"),
    ]


def test_names_are_shown_as_text():
    result = tournament({"$x^$": "tft", "[red]_b": "alld"}, game=UNEVEN)
    assert "[red]_b" in str(result)
    result.plot().canvas.draw()


def test_names_do_not_overlap_under_the_heat_maps():
    players = ["tft", "pavlov", "alld", "random:p=0.123456", "memory-one:cc=1,cd=0,dc=1,dd=0.5"]
    figure = tournament(players, game=UNEVEN).plot()
    figure.draw_without_rendering()
    for axes in figure.axes[1], figure.axes[2]:
        boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
        assert [box.count_overlaps(boxes) for box in boxes] == [1] * 5


def test_refusals(cli):
    assert "two or more players" in cli("tournament tft").refusal()
    assert "add simulate" in cli("tournament tft alld --seed 1").refusal()
    assert "tft against q-learner" in cli("tournament tft q-learner").refusal(3)


def test_lock_in_is_printed_and_plotted():
    sticky = "learner:alpha=0.9,beta=1"
    result = tournament([sticky, "alld"], game="pd", self_play=True)
    data = json.loads(result.to_json())
    assert data["lock_in"] == [[sticky, sticky]]
    assert data["payoffs"][0][0] == approx(3, abs=1e-3)
    assert data["lock_in_details"][0]["early_payoffs"] == approx([1.48, 1.48], abs=0.01)
    assert {row["player"]: row["locked"] for row in data["ranking"]} == {
        sticky: True,
        "alld": False,
    }
    assert all(0 < row["error"] <= data["error"] < 1e-2 for row in data["ranking"])
    assert "Play locks in" in str(result)
    assert "1.48, 1.48" in str(result)
    assert "locks in" in result.plot().get_suptitle()


def test_a_payoff_that_nobody_gets_ties_no_scores():
    game = Game([[3, 0, -1e15], [5, 1, -1e15], [-1e15] * 3])
    pure = [Automaton([row], np.zeros((1, 3, 3), int)) for row in np.eye(3)[:2]]
    ranking = tournament(pure, game=game).ranking
    assert [(standing.rank, standing.score) for standing in ranking] == [(1, 5), (2, 0)]


def test_a_score_has_the_ordinary_standard_error_and_an_interval():
    players, run = ["grim", "random", "alld"], {"rounds": 200, "replicates": 5, "seed": 0}
    result = tournament(players, game="pd", simulate=True, **run)
    exact = tournament(players, game="pd", rounds=200).to_frame().score
    stage = result.schedule.game.payoffs[0].ravel()
    plays = (simulate(Match("grim", other, game="pd"), **run) for other in players[1:])
    scores = sum(play.counts @ stage for play in plays) / 2 / 200
    frame = result.to_frame()
    assert frame.stderr["grim"] == approx(scores.std(ddof=1) / 5**0.5)
    for row in json.loads(result.to_json())["ranking"]:
        low, high = row["interval"]
        assert 0 <= low < exact[row["player"]] < high <= 5
    assert (
        tuple(result.interval[0, 1])
        == simulate(Match("grim", "random", game="pd"), **run).payoff_interval[0]
    )
    assert "95% interval" in str(result)


def test_the_interval_of_a_score_allows_for_play_that_no_run_met():
    players, settings = ["learner:alpha=0.9,beta=1,initial=4", "tft"], {"game": "pd", "noise": 0.01}
    exact = tournament(players, rounds=2000, **settings).to_frame().score
    covered = 0
    for seed in range(10):
        run = tournament(players, rounds=2000, simulate=True, replicates=16, seed=seed, **settings)
        frame = run.to_frame().loc[exact.index]
        covered += exact.between(frame.low, frame.high).all()
    assert covered >= 9


def test_a_simulated_score_is_printed_to_the_digits_of_its_error():
    options = {"game": "pd", "rounds": 200, "simulate": True, "seed": 1}
    lines = str(tournament(["grim", "random", "alld"], replicates=5, **options)).splitlines()
    cells = lines[5].split()
    assert [*cells[1:3], cells[6]] == ["grim", "2.015", "0.025"]
    assert "1 replicate of" in tournament(["tft", "alld"], replicates=1, **options).heading


def test_automata_that_are_slow_to_reach_their_long_run_are_named():
    # Two grims keep the peace for 1 / (2 x noise) rounds: over 100,000, for 1 - 1 / e of them.
    early = 1 + 2 * (1 - np.exp(-1))
    (note,) = tournament(["grim", "alld"], game="pd", noise=5e-6).notes
    assert f"gets {early:.3g} a round over the first 100,000, and 1 in the long run" in note
    assert not tournament(["grim", "tft", "pavlov"], game="pd", noise=0.001).notes
    assert not tournament(["grim", "tft"], game="pd", noise=5e-6, rounds=100).notes
