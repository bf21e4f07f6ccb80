"""Short runs against every history, played out from the definition of a learner."""

import itertools

import numpy as np
import pytest
from scipy.special import softmax

from ipdsim import Game, Horizon, Learner, Match
from ipdsim.solution import expected_path, run_moments, solve

GAME = Game([[3, -1], [4, 1]], [[2, 3], [-1, 0.5]])
PAIRS = [
    (Learner(0.7, 0.4), Learner(0.5, 0.9)),
    (Learner(1, 0.4), Learner(0.99, 0.3)),
    (Learner(0, 2), Learner(0.6, 0.5)),
    (Learner(0.8, 0.4, memory=2), Learner(0.6, 0.5)),
    (Learner(0.6, 0.5), Learner(1, 0.4, memory=3)),
    (Learner(0.8, 0.4, memory=1), Learner(1, 0.5, memory=3)),
    (Learner(0.8, 0.4, memory=5), Learner(0.9, 0.5, memory=2)),
]
ROUNDS = 7


def every_history(match, rounds):
    """[history, round] of outcomes, and the chance of each round's outcome given those before."""
    histories = np.array(list(itertools.product(range(4), repeat=rounds)))
    chances = np.ones(histories.shape)
    for seat, player in enumerate((match.row, match.column)):
        actions = np.divmod(histories, 2)[seat]
        earned = np.eye(2)[actions] * match.game.payoffs[seat].ravel()[histories][..., None]
        for now in range(rounds):
            scores = np.zeros((len(histories), 2))
            for age in range(1, min(now, player.memory or now) + 1):
                scores += player.alpha**age * earned[:, now - age]
            chosen = softmax(player.beta * scores, axis=1)
            carried_out = (1 - match.noise) * chosen + match.noise * chosen[:, ::-1]
            chances[:, now] *= carried_out[np.arange(len(histories)), actions[:, now]]
    return np.eye(4)[histories], chances


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("players", PAIRS, ids=str)
def test_moments_path_and_shift(players, noise):
    match = Match(*players, game=GAME, noise=noise)
    seen, chances = every_history(match, ROUNDS)
    weights = chances.prod(axis=1)

    frequencies = seen[:, 2:].mean(axis=1)
    mean = weights @ frequencies
    moments = run_moments(match, Horizon(ROUNDS - 2, burn_in=2))
    assert np.abs(moments.mean - mean).max() <= moments.error < 1e-8
    assert (
        abs(moments.variance - weights @ (frequencies - mean) ** 2) <= moments.variance_error
    ).all()

    each = np.tensordot(weights, seen, 1)
    assert expected_path(match, [1, 4, 7], running=False) == pytest.approx(each[::3], abs=1e-5)
    assert expected_path(match, [5], burn_in=2)[0] == pytest.approx(mean, abs=1e-5)

    matrix = seen[:, -1].T @ (chances[:, 1:].prod(axis=1)[:, None] * seen[:, 0])
    shift = solve(match, method="shift", k=ROUNDS - 1)
    stationary = np.linalg.matrix_power(matrix, 500)[:, 0]
    assert list(shift.frequencies.values()) == pytest.approx(stationary, abs=1e-9)
