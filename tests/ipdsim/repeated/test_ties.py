"""A payoff that play never reaches has no say in what counts as a tie."""

from fractions import Fraction

import numpy as np
import pytest

from ipdsim import Automaton, Game, InputError, Match, equilibrium, folk_theorem, trigger

approx = pytest.approx

HORIZONS = [{"continuation": 0.999999}, {"continuation": 0.9}, {"rounds": 50}, {}]


def dilemma(sucker, offset=0):
    return Game([[3 + offset, sucker], [5 + offset, 1 + offset]])


@pytest.mark.parametrize("horizon", HORIZONS)
@pytest.mark.parametrize(("sucker", "offset"), [(-1e9, 0), (-1e15, 0), (0, 1e12), (-1e12, -1e9)])
def test_verdicts_and_gains_do_not_depend_on_the_payoff_that_is_avoided(horizon, sucker, offset):
    check = equilibrium(Match("allc", game=dilemma(sucker, offset)), **horizon)
    assert not check.nash
    assert check.gain == approx((2, 2), abs=1e-3 if offset else 1e-9)
    for player in ("grim", "pavlov", "alld"):
        plain = equilibrium(Match(player, game=dilemma(0)), **horizon)
        check = equilibrium(Match(player, game=dilemma(sucker, offset)), **horizon)
        assert (check.nash, check.subgame_perfect) == (plain.nash, plain.subgame_perfect), player
        assert check.gain == approx(plain.gain, abs=1e-3 if offset else 1e-9)
        assert str(check.best_reply[0]) == str(plain.best_reply[0])


@pytest.mark.parametrize("sucker", [-1e9, -1e15])
def test_thresholds(sucker):
    game = dilemma(sucker)
    assert equilibrium(Match("allc", game=game)).continuations.nash == []
    for player in ("grim", "tft"):  # (T - R) / (T - P)
        assert equilibrium(Match(player, game=game)).continuations.nash == [(0.5, 1)]
        assert not equilibrium(Match(player, game=game), continuation=0.499999).nash
    found = trigger(game, (3, 3))
    assert (found.cycle, found.continuation, found.check.subgame_perfect) == (("CC",), 0.5, True)
    assert trigger(game, (2, 2)).payoffs == (2, 2)


@pytest.mark.parametrize("sucker", [-1e9, -1e15])
def test_payoff_sets(sucker):
    game = dilemma(sucker)
    assert folk_theorem(game, 0.4).subgame_perfect == ((1, 1),)
    folk = folk_theorem(game, 0.6)
    assert folk.subgame_perfect == ((1, 1), (3, 3))
    assert np.array(folk.individually_rational) == approx(
        np.array([[1, 1], [3, 1], [3, 3], [1, 3]])
    )
    assert np.array(folk.feasible) == approx(np.array([[sucker, 5], [5, sucker], [3, 3]]))
    for target, cause in [((3.5, 3.5), "feasible"), ((0.5, 2), "minmax")]:
        with pytest.raises(InputError, match=cause):
            trigger(game, target)


def test_a_threshold_too_close_to_1_is_not_called_absent():
    check = equilibrium(Match("grim", game="R=3,S=0,T=1e9,P=1"))  # it is 1 - 2e-9
    assert check.nash
    assert check.continuations.nash is None
    assert "above 0.999999" in check.continuations.reason


def exact_value(payoffs, rival, policy, continuation):
    """In fractions, for two pure memory-one players. A state is the last (own, other) or None."""
    state, seen, rewards = None, [], []
    while state not in seen:
        seen.append(state)
        state = policy[state], rival[state]
        rewards.append(Fraction(payoffs[state]))
    first = seen.index(state)
    terms = [reward * continuation**time for time, reward in enumerate(rewards)]
    return sum(terms[:first]) + sum(terms[first:]) / (1 - continuation ** (len(seen) - first))


def test_verdicts_agree_with_exact_arithmetic():
    generator, states = np.random.default_rng(0), [None, *np.ndindex(2, 2)]
    policies = [dict(zip(states, moves, strict=True)) for moves in np.ndindex((2,) * 5)]
    verdicts = []
    for _ in range(150):
        payoffs = generator.integers(6, size=(2, 2)).astype(float)
        payoffs[tuple(generator.integers(2, size=2))] = generator.choice([-1e9, -1e14])
        own, continuation = policies[generator.integers(32)], generator.choice([0.5, 0.999])
        rival = {state: own[state and state[::-1]] for state in states}
        values = [exact_value(payoffs, rival, p, Fraction(continuation)) for p in (own, *policies)]
        player = Automaton(np.eye(2)[list(own.values())], [[[1, 2], [3, 4]]] * 5)
        check = equilibrium(Match(player, game=Game(payoffs)), continuation=continuation)
        if values[0] > -1e4:  # or else the great loss is at stake, and may tie small differences
            assert check.nash == (values[0] == max(values)), (payoffs, own, continuation)
            verdicts.append(check.nash)
    assert 10 < sum(verdicts) < len(verdicts) - 10
