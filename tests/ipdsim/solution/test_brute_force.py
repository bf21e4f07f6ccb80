"""Short runs against every history, played out from the definitions of the players."""

import itertools

import numpy as np
import pytest
from scipy.special import softmax

from ipdsim import Game, Horizon, Learner, Match, solve
from ipdsim.solution import expected_path, run_moments

SQUARE = Game([[3, -1], [4, 1]], [[2, 3], [-1, 0.5]])
OBLONG = Game([[1, -1, 0.5], [0, 1, 2]], [[1, 2, 0], [-1, 0.5, 1]])
PAIRS = [
    (Learner(0.7, 0.4), Learner(0.5, 0.9), SQUARE),
    (Learner(1, 0.4), Learner(0.99, 0.3), SQUARE),
    (Learner(0, 2, initial=1), Learner(0.6, 0.5, initial=(-30, 1), foregone=0.5), SQUARE),
    (Learner(0.8, 0.4, memory=2, initial=2), Learner(0.6, 0.5), SQUARE),
    (Learner(0.6, 0.5), Learner(1, 0.4, memory=3, foregone=1), SQUARE),
    (Learner(0.8, 0.4, memory=1), Learner(1, 0.5, memory=3), SQUARE),
    (Learner(0.8, 0.4, memory=5), Learner(0.9, 0.5, memory=2, initial=-3), SQUARE),
    ("tf2t", Learner(0.7, 0.5), SQUARE),
    (Learner(0.9, 0.5, memory=4), "memory-one:cc=0.9,cd=0.2,dc=0.7,dd=0.1", SQUARE),
    ("pavlov", "memory-one:cc=0.9,cd=0.2,dc=0.7,dd=0.1,opening=0.5", SQUARE),
    (Learner(0.5, 0.5), Learner(0.4, 0.6, foregone=0.3), OBLONG),
    (Learner(0.9, 0.5, memory=4), Learner(0.7, 0.6, memory=2), OBLONG),
    (Learner(1, 0.4, initial=2, foregone=0.3), Learner(1, np.pi / 2), SQUARE),
    (Learner(1, 0.5), Learner(1, 0.6, foregone=0.3), OBLONG),
    ("tf2t", Learner(1, 0.5), SQUARE),
]


def learner_choices(player, game, seat, own, other):
    """[history, round, action] from [history, round]."""
    earned = game.own_payoffs(seat).T[other]
    credits = earned * np.where(np.eye(game.shape[seat])[own], 1, player.foregone)
    scores = np.zeros(credits.shape)
    for now in range(own.shape[1]):
        if now < (player.memory or np.inf):
            scores[:, now] = player.alpha**now * player.initial_scores(game, seat)
        for age in range(1, min(now, player.memory or now) + 1):
            scores[:, now] += player.alpha**age * credits[:, now - age]
    return softmax(player.beta * scores, axis=2)


def automaton_choices(player, game, seat, own, other):
    policy, transitions = player.tables
    states = [np.full(len(own), player.start)]
    for now in range(own.shape[1] - 1):
        states.append(transitions[states[-1], own[:, now], other[:, now]])
    return policy[np.transpose(states)]


def every_history(match, rounds):
    """[history, round] of outcomes, and the chance of each round's outcome given those before."""
    histories = np.array(list(itertools.product(range(len(match.game.outcomes)), repeat=rounds)))
    actions = np.divmod(histories, match.game.shape[1])
    chances = np.ones(histories.shape)
    for seat, player in enumerate(match.seated):
        choices = learner_choices if isinstance(player, Learner) else automaton_choices
        chosen = choices(player, match.game, seat, actions[seat], actions[1 - seat])
        done = (1 - match.noise) * chosen + match.noise * (1 - chosen) / (chosen.shape[2] - 1)
        chances *= np.take_along_axis(done, actions[seat][..., None], axis=2)[..., 0]
    return histories, chances


def assert_moments(match, horizon, frequencies, weights):
    mean = weights @ frequencies
    moments = run_moments(match, horizon)
    assert np.abs(moments.mean - mean).max() <= moments.error < 1e-7
    variance = weights @ (frequencies - mean) ** 2
    assert (abs(moments.variance - variance) <= moments.variance_error).all()
    assert (moments.variance_error < 0.11 * variance + 1e-5).all()


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(("row", "column", "game"), PAIRS, ids=str)
def test_moments_path_and_shift(row, column, game, noise):
    match = Match(row, column, game=game, noise=noise)
    outcomes, rounds = len(game.outcomes), 7 if game is SQUARE else 6
    histories, chances = every_history(match, rounds)
    seen, weights = np.eye(outcomes)[histories], chances.prod(axis=1)
    assert_moments(match, Horizon(rounds - 2, burn_in=2), seen[:, 2:].mean(axis=1), weights)

    each = np.tensordot(weights, seen, 1)
    assert expected_path(match, [1, 3, 5], running=False) == pytest.approx(each[:5:2], abs=1e-5)
    assert expected_path(match, [3], burn_in=2)[0] == pytest.approx(each[2:5].mean(0), abs=1e-5)

    matrix = seen[:, -1].T @ (chances[:, 1:].prod(axis=1)[:, None] * seen[:, 0])
    shift = solve(match, method="shift", k=rounds - 1)
    stationary = np.linalg.matrix_power((np.eye(outcomes) + matrix) / 2, 4096) @ each[0]
    assert list(shift.frequencies.values()) == pytest.approx(stationary, abs=1e-8)


@pytest.mark.parametrize(("index", "order"), [(0, 2), (5, 3), (6, 2), (7, 2), (9, 3), (12, 2)])
def test_sequences(index, order):
    match = Match(*PAIRS[index][:2], game=SQUARE, noise=0.05)
    histories, chances = every_history(match, 7)
    windows = np.lib.stride_tricks.sliding_window_view(histories[:, 1:], order, axis=1)
    numbers = windows @ 4 ** np.arange(order)[::-1]
    frequencies = np.eye(4**order)[numbers].mean(axis=1)
    horizon = Horizon(7 - order, burn_in=1, order=order)
    assert_moments(match, horizon, frequencies, chances.prod(axis=1))


@pytest.mark.parametrize("index", [0, 6, 9, 12])
def test_an_uncertain_end(index):
    """At this continuation, runs of over 7 rounds have a chance of 1e-14."""
    match, continuation = Match(*PAIRS[index][:2], game=SQUARE), 0.01
    histories, chances = every_history(match, 7)
    lengths = np.arange(1, 8)
    weights = chances.prod(axis=1)[:, None] * (1 - continuation) * continuation ** (lengths - 1)
    counts = np.eye(4)[histories].cumsum(axis=1)
    mean = np.tensordot(weights, counts, 2) * (1 - continuation)
    square = np.tensordot(weights, (counts - lengths[:, None] * mean) ** 2, 2)
    moments = run_moments(match, Horizon(continuation=continuation))
    assert moments.mean == pytest.approx(mean, abs=1e-10)
    assert moments.variance == pytest.approx(square * (1 - continuation) ** 2, rel=1e-6)
