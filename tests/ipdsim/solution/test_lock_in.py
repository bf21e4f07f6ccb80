"""Deep wells: against independent programs, simulation, symmetry and elimination."""

import json
import math

import numpy as np
import pytest

from ipdsim import Game, Horizon, Learner, Match, UnsolvableError, simulate, solve
from ipdsim.solution import (
    cooperation_distribution,
    expected_frequencies,
    expected_path,
    run_moments,
)

PAPER, TEXTBOOK, STAG_HUNT = "R=1,S=-2,T=2,P=0", "R=3,S=0,T=5,P=1", "R=4,S=0,T=3,P=3"
TWO_FATES = Match(Learner(0.8, 1.25), game="R=2,S=0,T=0,P=1.9")

# game, alpha, beta, (rounds,) P(CC), P(CD), tolerance
LONG_RUN = [
    (PAPER, 0.9, 1, 0.999653065991, 0.000133082597613, 1e-09),
    (PAPER, 0.93, 0.5, 0.928154512498, 0.00764800010887, 1e-08),
    (PAPER, 0.5, 10, 0.997520982312, 0.000272214554638, 1e-09),
    (TEXTBOOK, 0.8, 0.5, 0.527436942869, 0.0491829646386, 1e-09),
    (TEXTBOOK, 0.8, 1, 0.998862803778, 2.56733545849e-05, 1e-09),
    (TEXTBOOK, 0.9, 0.5, 0.999997109795, 1.37277247939e-06, 1e-09),
    (STAG_HUNT, 0.9, 1, 1.1e-07, 1.88e-12, 5e-08),
]
FINITE = [
    (TEXTBOOK, 0.9, 1, 1000, 0.239264513, 0.001112168, 1e-07),
    (STAG_HUNT, 0.9, 1, 1000, 0.2585446375, 0.0005705596316, 1e-07),
    (PAPER, 0.95, 1, 10000, 0.448925944, 0.024863783, 2e-06),
    (PAPER, 0.99, 0.1, 2000, 0.007248506, 0.069396061, 2e-07),
]


def values(result):
    return np.array(list(result.frequencies.values()))


def assert_frequencies(match, horizon, cc, cd, tolerance):
    frequencies, error = expected_frequencies(match, horizon)
    assert frequencies == pytest.approx([cc, cd, cd, 1 - cc - 2 * cd], abs=tolerance)
    assert error < 1e-6


@pytest.mark.parametrize(("game", "alpha", "beta", "cc", "cd", "tolerance"), LONG_RUN)
def test_long_run(game, alpha, beta, cc, cd, tolerance):
    assert_frequencies(Match(Learner(alpha, beta), game=game), Horizon(), cc, cd, tolerance)


@pytest.mark.parametrize(("game", "alpha", "beta", "rounds", "cc", "cd", "tolerance"), FINITE)
def test_finite_horizon(game, alpha, beta, rounds, cc, cd, tolerance):
    assert_frequencies(Match(Learner(alpha, beta), game=game), Horizon(rounds), cc, cd, tolerance)


def test_a_million_rounds():
    frequencies, _ = expected_frequencies(Match(Learner(0.95, 1)), Horizon(10**6))
    assert frequencies[0] == pytest.approx(0.991086, abs=1e-6)


def test_wells_whose_order_a_signed_scheme_reverses():
    row = [[-0.505596, -3.166314], [3.306762, -1.978443]]
    column = [[5.263311, 11.551140], [7.456105, 2.900325]]
    players = Learner(0.848037, 1), Learner(0.988267, 1)
    match = Match(*players, game=Game(row, column), noise=0.001895)
    assert expected_frequencies(match, Horizon())[0][2] == pytest.approx(0.996, abs=5e-4)


def test_the_output_tells_both_the_long_run_and_the_first_fate():
    solution = solve(Match(Learner(0.9, 1), game=TEXTBOOK))
    assert solution.frequencies["CC"] > 0.9999
    defection, cooperation = solution.lock_in
    assert (defection.name, cooperation.name) == ("mostly DD", "mostly CC")
    assert defection.first_reached == pytest.approx(0.7608, abs=2e-4)
    assert solution.relaxation_time == pytest.approx(defection.dwell_time, rel=1e-3)
    assert cooperation.dwell_is_lower_bound
    assert "Play locks in. From the start, 76% of runs" in str(solution)
    assert len(json.loads(solution.to_json())["lock_in"]) == 2


def test_wells_tied_by_symmetry_share_the_long_run_whatever_the_opening():
    solution = solve(Match(Learner(0.9, 3, initial=2), game="R=1,S=0,T=0,P=1"))
    assert values(solution) == pytest.approx([0.5, 0, 0, 0.5], abs=1e-8)
    assert solution.lock_in[0].name == "mostly CC"
    assert solution.lock_in[0].first_reached > 0.99


def test_dwell_times_give_the_path_between_two_wells():
    solution = solve(TWO_FATES)
    cooperation, defection = sorted(solution.lock_in, key=lambda state: state.name)
    rate = 1 / cooperation.dwell_time + 1 / defection.dwell_time
    assert 1e9 < 1 / rate < 1e15
    limit = 1 / defection.dwell_time / rate
    assert solution.frequencies["CC"] == pytest.approx(limit, abs=0.01)
    expected = limit + (cooperation.first_reached - limit) / math.e
    path = expected_path(TWO_FATES, [1, 1000, int(1 / rate)], running=False)
    assert path[:, 0] == pytest.approx([0.25, cooperation.first_reached, expected], abs=0.01)


def test_the_variance_of_a_locked_run_is_that_of_a_coin():
    moments = run_moments(TWO_FATES, Horizon(10**6))
    assert moments.variance[0] == pytest.approx(moments.mean[0] * (1 - moments.mean[0]), rel=0.01)


def test_rare_outcomes_of_a_locked_run_vary_as_simulated():
    match = Match(Learner(0.6, 5), game=TWO_FATES.game, noise=1e-4)
    runs = simulate(match, rounds=300_000, replicates=640, seed=1).counts / 300_000
    moments = run_moments(match, Horizon(300_000))
    assert (abs(runs.mean(axis=0) - moments.mean) < 4 * np.sqrt(moments.variance / 640)).all()
    # A variance from 640 runs is good to 6%.
    assert runs.var(axis=0) == pytest.approx(moments.variance, rel=0.24)


@pytest.mark.parametrize("match", [Match(Learner(0.8, 1), noise=0.05), TWO_FATES], ids=str)
def test_the_distribution_of_cooperation_has_the_frequencies_as_its_moments(match):
    histogram = cooperation_distribution(match, 100, rounds=10**6)
    carried_out = match.noise + (1 - 2 * match.noise) * np.linspace(0.005, 0.995, 100)
    expected, _ = expected_frequencies(match, Horizon(10**6))
    assert histogram.min() >= 0
    assert carried_out @ histogram @ carried_out == pytest.approx(expected[0], abs=0.01)


@pytest.mark.parametrize(
    ("match", "message"),
    [
        (Match(Learner(0.8, 1e6)), "too abrupt.*simulate"),
        (Match(Learner(0.99999, 1)), "too large.*lower alpha"),
        (Match(Learner(0.8, 1), game=Game(np.eye(5))), "8 dimensions.*short memory"),
    ],
    ids=str,
)
def test_what_cannot_be_resolved_is_refused_with_a_remedy(match, message):
    with pytest.raises(UnsolvableError, match=message):
        solve(match)


def test_a_shift_that_hangs_on_chances_that_underflow_is_refused():
    match = Match(Learner(1, 1000, memory=1), game="R=2,S=0,T=0,P=1")
    with pytest.raises(UnsolvableError, match="k-shift"):
        solve(match, method="shift")


def test_the_error_of_a_state_that_is_soon_left_covers_its_clipped_frequency():
    """On every grid, DD comes out as -0.0022 in the state of CC, which lasts 7,000 rounds."""
    game = "R=1,S=-0.906,T=0.338,P=0.4135"
    states = solve(Match(Learner(0.876, 0.643), Learner(0.858, 0.738), game=game)).lock_in
    assert len(states) == 2
    for state in states:
        assert abs(sum(state.frequencies.values()) - 1) <= state.error < 0.005
