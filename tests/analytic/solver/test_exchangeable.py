"""Alpha 1 with unbounded memory, against the paper's equation (12), closed forms and simulation."""

import math
from collections import defaultdict

import numpy as np
import pytest
from scipy.special import expit

from analytic.learners import counts
from analytic.learners.scores import ScoreLearner
from analytic.markov.chain import Span
from analytic.solver.exchangeable import pair_of
from ipdsim import Game, Horizon, Learner, Match, UnsolvableError, simulate, solve
from ipdsim.solution import run_moments

ROW = np.array([[math.sqrt(2), -math.e], [math.pi, 0.3]])
COLUMN = np.array([[1.1, math.sqrt(7)], [-math.log(5), 0.9]])
IRRATIONAL = Game(ROW, COLUMN)


def values(result):
    return np.array(list(result.frequencies.values()))


def rules(match):
    return [
        ScoreLearner.of(
            match.game.own_payoffs(seat), seat, 1, player.beta, noise=match.noises[seat]
        )
        for seat, player in enumerate(match.seated)
    ]


def equation_12(betas, rounds, noise):
    """[round, outcome] in the irrational game, from all counts with none dropped."""
    pushes = np.array([ROW.ravel() * [1, 1, -1, -1], COLUMN.ravel() * [1, -1, 1, -1]]).T * betas
    noise = np.asarray(noise)
    chances, seen = {(0, 0, 0, 0): 1.0}, []
    for _ in range(rounds):
        row, column = (noise + (1 - 2 * noise) * expit(np.array(list(chances)) @ pushes)).T
        flows = [row * column, row * (1 - column), (1 - row) * column, (1 - row) * (1 - column)]
        flows = np.array(flows) * list(chances.values())
        seen.append(flows.sum(axis=1))
        following = defaultdict(float)
        for step, flow in zip(np.eye(4, dtype=int), flows.tolist(), strict=True):
            for state, mass in zip((list(chances) + step).tolist(), flow, strict=True):
                following[tuple(state)] += mass
        chances = following
    return np.array(seen)


@pytest.mark.parametrize(
    ("beta", "rounds", "expected"),
    [
        (0.5, 10, [0.0720524394, 0.0685604439, 0.0685604439, 0.7908266728]),
        (0.5, 1000, [0.0615751107, 0.0004729422, 0.0004729422, 0.9374790049]),
        (0.5, 2000, [0.0615748271, 0.0002356119, 0.0002356119, 0.9379539491]),
        (1, 1000, [0.1531268989, 0.0002062884, 0.0002062884, 0.8464605242]),
    ],
)
def test_the_papers_case(beta, rounds, expected):
    solution = solve(Match(Learner(1, beta)), burn_in=rounds, rounds=1)
    assert values(solution) == pytest.approx(expected, abs=1e-10)
    assert solution.to_dict()["dropped_mass"] <= solution.error < 1e-10


@pytest.mark.parametrize("noise", [0, 0.02, (0.1, 0)])
@pytest.mark.parametrize("method", ["chain", "rounds", "grids"])
def test_each_method_against_all_counts(method, noise, monkeypatch):
    if method != "chain":
        monkeypatch.setattr(counts, "MAX_TRANSITIONS", 0)
    if method == "grids":
        monkeypatch.setattr(counts, "MAX_WAVE", 0)
    betas = (0.3, 0.5) if method == "grids" else (1.2, 1.5)
    match = Match(*(Learner(1, beta) for beta in betas), game=IRRATIONAL, noise=noise)
    estimate = pair_of(*rules(match)).frequencies(Span(20, burn_in=10, discount=0.9))
    expected = np.average(equation_12(betas, 30, noise)[10:], axis=0, weights=0.9 ** np.arange(20))
    assert {"chain": "a chain", "rounds": "one round", "grids": "grids"}[method] in estimate.method
    assert (estimate.dropped is None) == (method == "grids")
    assert np.abs(estimate.value - expected).max() <= estimate.error
    assert estimate.error < (1e-6 if method == "grids" else 1e-9)


def test_the_solution_names_its_method():
    match = Match(Learner(1, 0.5))
    solution = solve(match, rounds=10)
    assert solution.to_dict()["solved_by"] == "a chain of all likely counts"
    assert "Solved by a chain of all likely counts." in str(solution)
    assert solve(match).solved_by == "the chances of locking in"
    assert "solved_by" not in solve(Match("tft")).to_dict()


def test_a_refusal_gives_each_methods_reason(monkeypatch):
    monkeypatch.setattr(counts, "MAX_WAVE", 0)
    with pytest.raises(UnsolvableError) as refusal:
        solve(Match(Learner(1, 50), game=IRRATIONAL), rounds=30)
    assert str(refusal.value).count("(the scores take too many values)") == 3
    assert "grids of scores (the choice is too abrupt)" in str(refusal.value)


def test_rounds_after_all_play_has_settled(monkeypatch):
    monkeypatch.setattr(counts, "MAX_TRANSITIONS", 0)
    pair = pair_of(*rules(Match(Learner(1, 3), game=IRRATIONAL)))
    for span in (
        Span(10**12),
        Span.discounted(0, burn_in=1000),
        Span.discounted(0.5, burn_in=1000),
    ):
        assert pair.frequencies(span).value == pytest.approx(
            pair.frequencies(None).value, abs=1e-10
        )


def test_the_default_game_approaches_its_limit_as_one_over_time():
    match = Match(Learner(1, 0.5))
    limit = solve(match)
    assert limit.error < 1e-10
    assert limit.relaxation_time == math.inf
    assert [state.name for state in limit.lock_in] == ["mostly DD", "mostly CC"]
    for rounds in (10**4, 10**7):
        gap = values(solve(match, burn_in=rounds, rounds=1)) - values(limit)
        assert 0.9 < -gap[3] * rounds < 1
        assert abs(gap[0]) < 1 / rounds**2 + 1e-10


def test_abrupt_players_are_decided_by_the_first_round_that_pays():
    """CC locks in cooperation, CD and DC defection, and DD changes nothing."""
    assert values(solve(Match(Learner(1, 1e6)))) == pytest.approx([1 / 3, 0, 0, 2 / 3], abs=1e-12)


def test_one_player_may_keep_changing():
    """The column ends on D. The row's two losses then balance, so it cooperates e / (e + pi)."""
    game = Game([[-1, -math.pi], [-2, -math.e]], [[-1, 1], [-2, 2]])
    share = math.e / (math.e + math.pi)
    assert values(solve(Match(Learner(1, 0.5), game=game))) == pytest.approx(
        [0, share, 0, 1 - share]
    )


@pytest.mark.parametrize("scale", [1, 1 + 1e-3 * math.pi])
def test_play_that_never_locks_in(scale):
    match = Match(Learner(1, 0.5 / scale**100), game=f"R={-2 * scale},S=-4,T=-1,P=-3")
    solution = solve(match)
    run = simulate(match, rounds=100_000, replicates=32, seed=1)
    stderr = (run.counts / 100_000).std(axis=0, ddof=1) / math.sqrt(32)
    assert (abs(values(solution) - values(run)) < 4.5 * stderr).all()
    # Bounded scores gain nothing on average.
    assert abs(values(solution) @ [-2 * scale, -4, 1, 3]) < 10 * solution.error < 1e-4


@pytest.mark.parametrize(
    "match",
    [
        Match(Learner(1, 0.5), noise=0.05),
        Match(Learner(1, 0.5), noise=(0, 0.1)),
        Match(Learner(1, 1, initial=1, foregone=0.2), Learner(1, 1.5), game=IRRATIONAL),
        Match(Learner(1, 1), game="R=1,S=-1,T=3,P=-1"),
        Match(Learner(1, 16), game=Game(np.diag([1, 2, 3]) - 0.5, np.diag([3, 1, 2]) - 0.5)),
    ],
    ids=["noise", "one noisy seat", "irrational", "edges", "three actions"],
)
def test_fates_and_variance_against_simulation(match):
    runs, horizon = 20_000, Horizon(200, burn_in=400)
    run = simulate(match, rounds=200, burn_in=400, replicates=runs, seed=2)
    moments = run_moments(match, horizon)
    assert (abs(values(run) - moments.mean) < 4.5 * np.sqrt(moments.variance / runs) + 1e-4).all()
    assert (run.counts / 200).var(axis=0) == pytest.approx(moments.variance, rel=0.1, abs=1e-4)
    late, limit = solve(match, burn_in=10**6, rounds=10**6), solve(match)
    assert values(late) == pytest.approx(values(limit), abs=1e-6)


def test_the_limit_of_the_shift_remembers_round_one():
    match = Match(Learner(1, 0.5), game="R=3,S=-1,T=5,P=1")
    limit = values(solve(match, method="shift", k="inf"))
    assert limit == pytest.approx(values(solve(match, method="shift", k=5000)), abs=1e-8)
    assert np.abs(limit - values(solve(match))).max() > 0.01


@pytest.mark.parametrize(
    "game",
    [Game([[1, -1], [-1, 1]], [[-1, 1], [1, -1]]), Game([[2, -1], [-1, 2]], [[-1, 2], [2, -1]])],
)
def test_a_widening_cycle_has_no_long_run(game):
    match = Match(Learner(1, 1), game=game)
    with pytest.raises(UnsolvableError, match="Give rounds"):
        solve(match)
    assert solve(match, rounds=100).error < 1e-9
