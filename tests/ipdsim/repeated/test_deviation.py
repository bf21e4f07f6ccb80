"""``deviation`` against closed forms and all histories, and the pricing game."""

import json
from itertools import product

import numpy as np
import pytest
from matplotlib.figure import Figure

import ipdsim
from ipdsim import Automaton, Game, InputError, Match, UnsolvableError, deviation, parse_game
from ipdsim.games.bertrand import Market


def test_grim_punishes_for_ever():
    result = deviation(Match("grim", game="pd"), seat="column", rounds=3, continuation=0.9)
    frame = result.to_frame()
    assert frame.column_payoff.tolist() == [5, 1, 1]
    assert frame.row_cooperation.tolist() == [1, 0, 0]
    assert frame.row_payoff_without.tolist() == [3, 3, 3]
    assert result.gains == pytest.approx({"C": 0, "D": 2 - 2 * 0.9 / 0.1})
    assert json.loads(result.to_json())["gain"] == pytest.approx(-16)
    assert "the column player is made to play D once" in str(result)
    axes = Figure().add_subplot()
    assert result.plot(ax=axes) is axes.figure
    assert axes.lines[0].get_ydata().tolist() == [0, 0, 0]


@pytest.mark.parametrize("seat", [0, 1])
def test_random_automata_with_noise_against_all_histories(seat):
    rng, shape, noises = np.random.default_rng(seat), (2, 3), (0.1, 0.2)
    game = Game(*rng.random((2, *shape)))
    players = [
        Automaton(rng.dirichlet([1] * own, 3), rng.integers(0, 3, (3, own, other)), 1)
        for own, other in (shape, shape[::-1])
    ]
    expected = np.zeros((3, 2))
    for history in product(np.ndindex(shape), repeat=4):
        chance, states = 1.0, [1, 1]
        for (played, moves), side in product(enumerate(history), (0, 1)):
            own, noise = moves[side], noises[side]
            p = players[side].policy[states[side]][own]
            p = p * (1 - noise) + (1 - p) * noise / (shape[side] - 1)
            chance *= (own == 1) if (played, side) == (1, seat) else p
            states[side] = players[side].transitions[states[side]][own][moves[1 - side]]
        expected += chance * np.array([game.payoffs[:, i, j] for i, j in history[1:]])
    match, side = Match(*players, game=game, noise=noises), ("row", "column")[seat]
    result = deviation(match, seat=side, action="2", burn_in=1, rounds=60, continuation=0.5)
    np.testing.assert_allclose(result.response.payoffs[:3], expected)
    change = (result.response.payoffs - result.baseline.payoffs)[:, seat]
    assert result.gain == pytest.approx(change @ 0.5 ** np.arange(60))


def test_refusals():
    with pytest.raises(UnsolvableError, match=r"learned\[i\]"):
        deviation(Match("q-learner"))
    with pytest.raises(InputError, match="unknown action"):
        deviation(Match("tft"), action="X")


def test_the_pricing_game():
    game, market = parse_game("bertrand"), Market()
    prices = np.array(game.actions[0], float)
    gap = 1.924981 - 1.472927
    np.testing.assert_allclose(prices, 1.472927 + gap * np.linspace(-0.1, 1.1, 15), atol=6e-5)
    demand = np.exp((2 - prices) / 0.25)
    profits = ((prices - 1) * demand)[:, None] / (1 + demand[:, None] + demand)
    np.testing.assert_allclose(game.row, profits, atol=1e-4)
    np.testing.assert_allclose(market.profit_gain([0.222927, 0.337490]), [0, 1], atol=1e-5)
    assert parse_game("bertrand:prices=4").cooperative == (3, 3)
    with pytest.raises(InputError, match="whole number"):
        parse_game("bertrand:prices=4.5")


def test_a_large_game_prints_a_summary():
    match = Match("random", game="bertrand")
    simulation = ipdsim.simulate(match, rounds=20, replicates=1, engine="mesa")
    assert "12 commonest of 225" in str(simulation)
    assert len(str(simulation).splitlines()) < 40
    assert len(simulation.to_frame()) == 225
