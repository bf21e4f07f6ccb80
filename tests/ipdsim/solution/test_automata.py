"""Reducible, periodic and nearly reducible chains, against closed forms and published values."""

import math

import numpy as np
import pytest

from ipdsim import Horizon, Learner, Match, UnsolvableError, solve
from ipdsim.agents import PlayerAgent
from ipdsim.players.automaton import Automaton
from ipdsim.solution import run_moments

TEXTBOOK = "R=3,S=0,T=5,P=1"
EXTORTIONER = "memory-one:cc=11/13,cd=1/2,dc=7/26,dd=0"
ALTERNATOR = Automaton([[1, 0], [0, 1]], [np.ones((2, 2)), np.zeros((2, 2))])


def values(result):
    return np.array(list(result.frequencies.values()))


@pytest.mark.parametrize(
    ("row", "column", "noise", "keywords", "payoffs"),
    [
        (EXTORTIONER, "allc", 0, {}, (41 / 11, 21 / 11)),
        (EXTORTIONER, "allc", 0.01, {}, (3.720355, 1.885041)),
        ("pavlov", "pavlov", 0.01, {}, (2.951092, 2.951092)),
        ("tft", "tft", 0, {}, (3, 3)),
        ("tft", "stft", 0, {}, (2.5, 2.5)),
        ("stft", "stft", 0, {}, (1, 1)),
        ("allc", "alld", 0.1, {}, (0.41, 4.41)),
        ("tft", "alld", 0, {"continuation": 0.9}, (0.9, 1.4)),
        ("tft", "alld", 0, {"continuation": 0}, (0, 5)),
        ("grim", "alld", 0, {"rounds": 10}, (0.9, 1.4)),
        ("tft", "stft", 0, {"rounds": 1, "burn_in": 10**15 - 1}, (5, 0)),
    ],
)
def test_payoffs(row, column, noise, keywords, payoffs):
    match = Match(row, column, game=TEXTBOOK, noise=noise)
    assert solve(match, **keywords).payoffs == pytest.approx(payoffs, abs=1e-6)


@pytest.mark.parametrize("noise", [1e-12, 1e-18, 1e-300])
def test_the_least_noise_undoes_tit_for_tat(noise):
    assert values(solve(Match("tft", noise=noise))) == pytest.approx(0.25, abs=1e-12)


def test_tiny_noise_over_a_long_horizon():
    """Two grim players cooperate until the first slip, which comes at the rate 2e-13."""
    solution = solve(Match("grim", noise=1e-13), rounds=10**13)
    assert solution.frequencies["CC"] == pytest.approx((1 - math.exp(-2)) / 2, abs=1e-11)


def test_a_cycle_never_relaxes_and_has_no_variance():
    moments = run_moments(Match("tft", "stft"), Horizon(10**6))
    assert moments.relaxation_time == math.inf
    assert moments.variance == pytest.approx(0, abs=1e-18)


@pytest.mark.parametrize("memory", [None, 6])
def test_a_learner_against_a_clock(memory):
    match = Match(Learner(0.6, 0.7, memory), ALTERNATOR)
    phases = [values(solve(match, rounds=1, burn_in=300 + phase)) for phase in (0, 1)]
    assert values(solve(match)) == pytest.approx(np.mean(phases, axis=0), abs=1e-9)
    late = solve(match, rounds=1, burn_in=10**9 + 1)
    assert values(late) == pytest.approx(phases[1], abs=late.error + 1e-9)


def test_a_learner_against_an_automaton_that_makes_up_its_mind_once():
    """The learner opens with either action equally, and is answered with that one for ever."""
    transitions = [[[1, 2], [1, 2]], np.full((2, 2), 1), np.full((2, 2), 2)]
    learner, judge = Learner(0.6, 0.7), Automaton([[1, 0], [1, 0], [0, 1]], transitions)
    fates = [values(solve(Match(learner, other))) for other in ("allc", "alld")]
    solution = solve(Match(learner, judge))
    assert values(solution) == pytest.approx(np.mean(fates, axis=0), abs=1e-9)
    assert [state.dwell_time for state in solution.lock_in] == [math.inf] * 2
    assert solution.relaxation_time == math.inf


def test_grim_outwaits_a_learner_that_is_locked_into_cooperation():
    learner = Learner(0.9, 1, initial=30)
    match = Match(learner, "grim", game="R=4,S=0,T=3,P=-1")
    assert solve(match, rounds=10**9).frequencies["CC"] == pytest.approx(1, abs=1e-6)
    against_defection = solve(Match(learner, "alld", game=match.game))
    assert values(solve(match)) == pytest.approx(values(against_defection), abs=1e-8)


def test_an_agent_of_the_users_own_has_no_exact_answer():
    class Mine(PlayerAgent):
        pass

    with pytest.raises(UnsolvableError, match=r"Mine has no exact answer.*simulate"):
        solve(Match(Mine, "tft"))
