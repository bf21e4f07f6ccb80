"""Agreement with Nashpy and QuantEcon on seeded random games, where they answer."""

import nashpy
import numpy as np
import pytest
import quantecon
from nashpy.repeated_games import obtain_repeated_game
from scipy.spatial import QhullError

from ipdsim import Automaton, Game, Match
from ipdsim.repeated.equilibrium import equilibrium
from ipdsim.repeated.folk import folk_theorem

DIRECTIONS = np.exp(2j * np.pi * np.arange(360) / 360).view(float).reshape(-1, 2)


def games(count, shape):
    return [Game(*payoffs) for payoffs in np.random.default_rng(0).normal(size=(count, 2, *shape))]


def constant(chances, others):
    return Automaton([chances], np.zeros((1, len(chances), others)))


@pytest.mark.parametrize("shape", [(2, 2), (3, 4)])
def test_minmax_is_nashpys_value(shape):
    for game in games(10, shape):
        for seat, value in enumerate(folk_theorem(game).minmax):
            matrix = game.own_payoffs(seat)
            own, other = nashpy.Game(matrix).linear_program()
            assert value == pytest.approx(own @ matrix @ other, abs=1e-7)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # it says when it has missed one
def test_nashpys_equilibria_stay_equilibria_when_repeated():
    for game in games(10, (3, 3)):
        found = list(nashpy.Game(*game.payoffs).support_enumeration())
        assert found
        for row, column in found:
            # It leaves chances such as 4e-18 on actions that are no best reply.
            match = Match(constant(row.round(15), 3), constant(column.round(15), 3), game=game)
            for horizon in ({"continuation": 0.9}, {"rounds": 3}, {}):
                assert equilibrium(match, **horizon).subgame_perfect


def test_the_verdict_on_two_rounds_is_nashpys():
    """Its repeated game has a row for every plan, so the best row is the best reply."""
    for game in games(3, (2, 2)):
        twice = obtain_repeated_game(nashpy.Game(*game.payoffs), 2).payoff_matrices
        result = equilibrium(Match("allc", game=game), rounds=2)  # the first plan of each seat
        best = twice[0][:, 0].max() / 2, twice[1][0].max() / 2
        assert [reply.payoff for reply in result.best_reply] == pytest.approx(best)


def test_best_replies_are_quantecons():
    generator = np.random.default_rng(1)
    for game in games(10, (3, 2)):
        policy, transitions = (
            generator.dirichlet([1, 1], 12),
            generator.integers(12, size=(12, 2, 3)),
        )
        moves = np.einsum("sb,sbat->sat", policy, np.eye(12)[transitions])
        process = quantecon.markov.DiscreteDP(policy @ game.payoffs[0].T, moves, 0.95)
        match = Match("random", Automaton(policy, transitions), game=game)
        reply = equilibrium(match, continuation=0.95).best_reply[0]
        theirs = process.solve("policy_iteration")
        assert reply.payoff == pytest.approx(0.05 * theirs.v[0])
        assert reply.actions[0].tolist() == theirs.sigma.tolist()


def test_subgame_perfect_sets_are_quantecons():
    theory, compared = quantecon.game_theory, 0
    for game in [*games(12, (2, 2)), *games(12, (3, 3))]:
        stage = theory.NormalFormGame([theory.Player(game.own_payoffs(seat)) for seat in (0, 1)])
        for continuation in (0.6, 0.9):
            try:
                hull = theory.RepeatedGame(stage, continuation).equilibrium_payoffs()
            except (QhullError, ValueError):  # it needs a set with an area
                continue
            ours = np.array(folk_theorem(game, continuation).equilibrium_payoffs)
            reach = [(vertices @ DIRECTIONS.T).max(axis=0) for vertices in (ours, hull.points)]
            assert reach[0] == pytest.approx(reach[1], abs=1e-6)
            compared += 1
    assert compared >= 15
