"""Betas up to 1e15, against the same chains in decimal arithmetic of 70 digits."""

import decimal
from collections import defaultdict
from decimal import Decimal
from itertools import product

import numpy as np
import pytest

from analytic import paper
from ipdsim import Game, Horizon, Learner, Match, UnsolvableError, solve
from ipdsim.solution import expected_frequencies

BETAS = [1, 30, 1e4, 1e8, 1e12, 1e15]
TIED, LOPSIDED = "R=3,S=1,T=1,P=3", "R=2,S=-1,T=1,P=2"
TENTHS = "R=-0.1,S=-0.2,T=-0.3,P=-0.3"


@pytest.fixture(autouse=True)
def many_digits():
    with decimal.localcontext(prec=70, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX):
        yield


def as_typed(number):
    return Decimal(repr(float(number)))


def softmax(logs):
    weights = [(value - max(logs)).exp() for value in logs]
    return [weight / sum(weights) for weight in weights]


def chances(match, history, read):
    policies = []
    for seat, player in enumerate(match.seated):
        payoffs, memory = match.game.own_payoffs(seat), player.memory or len(history) + 1
        scores = [
            read(s) * (len(history) < memory) for s in player.initial_scores(match.game, seat)
        ]
        for outcome in history[-memory:]:
            own, other = outcome[seat], outcome[1 - seat]
            shares = [1 if a == own else read(player.foregone) for a in range(len(scores))]
            scores = [
                read(player.alpha) * (score + share * read(payoff))
                for score, share, payoff in zip(scores, shares, payoffs[:, other], strict=True)
            ]
        chosen, noise = softmax([read(player.beta) * score for score in scores]), read(match.noise)
        others = [sum(chosen[:a] + chosen[a + 1 :]) / (len(chosen) - 1) for a in range(len(chosen))]
        policies.append((1 - noise) * np.array(chosen) + noise * np.array(others))
    return [p * q for p, q in product(*policies)]


def long_run(match, read=Decimal):
    outcomes = list(np.ndindex(match.game.shape))
    states = list(product(outcomes, repeat=max(player.memory for player in match.seated)))
    emitted = {state: chances(match, state, read) for state in states}
    moves = {s: defaultdict(Decimal) for s in states}
    for state in states:
        for outcome, chance in zip(outcomes, emitted[state], strict=True):
            moves[state][(*state[1:], outcome)] += chance
    entering = []
    for state in states[:0:-1]:
        exits = moves.pop(state)
        exits.pop(state, None)
        total = sum(exits.values())
        sources = {s: row.pop(state) / total for s, row in moves.items() if state in row}
        entering.append((state, sources))
        for (source, share), (target, chance) in product(sources.items(), exits.items()):
            moves[source][target] += share * chance
    weights = {states[0]: Decimal(1)}
    for state, sources in reversed(entering):
        weights[state] = sum(weights[source] * share for source, share in sources.items())
    mean = sum(weights[s] * np.array(emitted[s]) for s in states) / sum(weights.values())
    return mean.astype(float)


def first_rounds(match, rounds, read=Decimal):
    outcomes, paths, total = list(np.ndindex(match.game.shape)), {(): Decimal(1)}, 0
    for _ in range(rounds):
        flows = {h: weight * np.array(chances(match, h, read)) for h, weight in paths.items()}
        total += sum(flows.values())
        paths = {
            (*history, outcome): flow
            for history, row in flows.items()
            for outcome, flow in zip(outcomes, row, strict=True)
            if flow > 1e-30
        }
    return (total / rounds).astype(float)


def assert_within(match, rounds, expected, most=2e-12):
    frequencies, error = expected_frequencies(match, Horizon(rounds))
    assert np.abs(frequencies - expected).max() <= error <= most


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize("memory", [2, 4])
def test_two_tied_conventions_share_the_long_run(beta, memory):
    solution = solve(Match(Learner(1, beta, memory=memory), game=TIED))
    assert abs(solution.frequencies["CC"] - solution.frequencies["DD"]) < 1e-13
    assert beta == 1 or abs(solution.frequencies["CC"] - 0.5) <= solution.error < 2e-12


def test_scores_of_1e30_are_exact_too():
    match = Match(Learner(1, 1e15, memory=2), game="R=3e14,S=1e14,T=1e14,P=3e14")
    assert_within(match, None, [0.5, 0, 0, 0.5])


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize(
    ("game", "alpha", "memories", "foregone"),
    [
        (LOPSIDED, 1, (2, 2), 0),
        (LOPSIDED, 0.5, (3, 1), 1),
        ("R=1,S=-2,T=2,P=0", 1, (3, 2), 0),
        (Game.symmetric(R=-1, S=2, T=2, P=-1), 0.75, (2, 2), 0.5),
        (Game(np.array([[2, 0, 1], [0, 2, 1], [-1, 1, 0]])), 1, (1, 1), 1),
    ],
    ids=range(5),
)
def test_windows(beta, game, alpha, memories, foregone):
    players = (Learner(alpha, beta, memory=memory, foregone=foregone) for memory in memories)
    match = Match(*players, game=game)
    assert_within(match, None, long_run(match))
    assert_within(match, 3, first_rounds(match, 3))


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize("noise", [1e-200, 0.1, 1])
def test_windows_with_noise(beta, noise):
    match = Match(Learner(1, beta, memory=2), game="R=-2,S=1,T=-1,P=-2", noise=noise)
    assert_within(match, None, long_run(match))


@pytest.mark.parametrize("beta", BETAS[:-1])
@pytest.mark.parametrize("memory", [3, 6, None])
def test_the_error_covers_a_tenth_and_its_nearest_float(beta, memory):
    match = Match(Learner(1, beta, memory=memory, initial=0.1), game=TENTHS)
    for read in Decimal, as_typed:
        assert_within(match, 5, first_rounds(match, 5, read), most=1e-11 + 1e-15 * beta)
        if memory == 3:
            assert_within(match, None, long_run(match, read), most=1e-11 + 1e-15 * beta)


@pytest.mark.parametrize("memory", [3, None])
def test_an_answer_that_hangs_on_the_last_digit_is_refused(memory):
    match = Match(Learner(1, 1e15, memory=memory), game=TENTHS)
    assert np.abs(first_rounds(match, 6) - first_rounds(match, 6, as_typed)).max() > 1e-5
    with pytest.raises(UnsolvableError, match="Lower beta"):
        solve(match, rounds=2000)


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize(
    ("game", "initial"), [("R=-3,S=-1,T=-2,P=-2", 3), ("R=0.3,S=0.1,T=0.7,P=0.2", 0)]
)
def test_unbounded_memory_at_alpha_one(beta, game, initial):
    match = Match(Learner(1, beta, initial=initial), game=game)
    assert_within(match, 5, first_rounds(match, 5), most=1e-10)


@pytest.mark.parametrize("beta", [30, 1e4, 1e8, 1e15])
def test_a_window_too_long_to_eliminate_is_right_or_refused(beta):
    match = Match(Learner(1, beta, memory=5), game=TIED)
    if beta < 1e12:
        assert_within(match, None, [0.5, 0, 0, 0.5], most=1e-3)
    else:
        with pytest.raises(UnsolvableError, match="Lower beta"):
            solve(match)


@pytest.mark.parametrize("beta", [1, 1e3, 1e6, 1e8])
@pytest.mark.parametrize("game", [TIED, LOPSIDED, "R=0,S=2,T=3,P=0"])
def test_the_closure(beta, game):
    match = Match(Learner(0.5, beta), game=game)
    row, column = (match.game.own_payoffs(seat) for seat in (0, 1))
    outcomes, weights = list(np.ndindex(2, 2)), [Decimal(1) / 4] * 4
    for _ in range(250):
        logs, columns = [weight.ln() for weight in weights], []
        for i, j in outcomes:
            boosts = [(a == i) * row[i, j] + (b == j) * column[j, i] for a, b in outcomes]
            pairs = zip(logs, boosts, strict=True)
            columns.append(softmax([(log + Decimal(beta * boost)) / 2 for log, boost in pairs]))
        weights = np.array(weights) @ np.array(columns)
    solution = solve(match, method="closure")
    gaps = np.array(list(solution.frequencies.values())) - weights.astype(float)
    assert np.abs(gaps).max() <= solution.error


def test_the_closure_and_the_recursion_refuse_what_rounding_decides():
    with pytest.raises(UnsolvableError, match="Lower beta"):
        solve(Match(Learner(0.5, 1e15), game=TIED), method="closure")
    with pytest.raises(UnsolvableError, match="lower beta"):
        paper.Learners(1, 1e15).recursive().tuples(2)


def test_a_choice_after_scores_that_nearly_cancel():
    payoffs = [[0.3, 0.1], [0.2, 0.2]]
    match = Match(Learner(1, 1e15), game=Game(np.array(payoffs)))
    cc, cd, _, _ = chances(match, [(0, 0), (0, 1), (1, 0), (1, 1)], Decimal)
    choice = paper.Learners(1, 1e15, payoffs).choice(range(4), 0)
    assert choice[0] == pytest.approx(float(cc + cd), abs=1e-14)


def test_an_abrupt_window_that_never_fills():
    match = Match(Learner(0.5, 1e15, memory=9), game=LOPSIDED)
    assert_within(match, 4, first_rounds(match, 4))
