"""Memory-one mutants from ranges, against the exact long run among listed kinds."""

import numpy as np
import pytest

from ipdsim import Match, evolve, solve

DONATION = {"game": "donation:b=3,c=1", "noise": 0.01}


@pytest.mark.parametrize(
    "keywords",
    [
        {"noise": 0.05},
        {},
        {"rounds": 13, "burn_in": 3, "noise": 0.02, "process": "birth-death"},
        {"continuation": 0.8, "burn_in": 1},
    ],
)
def test_the_chain_of_mutants_agrees_with_the_exact_one(keywords):
    keywords = {"game": "R=3,S=0,T=5,P=1", "size": 10, "selection": 0.5, **keywords}
    mutants = "memory-one:cc=0.3|1,cd=0|1,dc={},dd=0|1,opening=0|1"
    found = evolve(mutants=mutants.format("0.9..0.90001"), **keywords, steps=20_000, seed=1)
    exact = evolve(mutants=mutants.format("0.9|0.90001"), **keywords).averages
    assert (
        abs(found.averages.values[16:] - exact.values[32:]) < 4 * found.averages.stderr[16:]
    ).all()


def test_a_resident_that_stays_has_the_payoff_of_solve():
    player = "memory-one:cc=0.9,cd=0.2,dc=0.6,dd=0.3,opening=0.4"
    mutants = player.replace("cc=0.9", "cc=0.9..0.900000000001")
    result = evolve([player], mutants=mutants, game="pd", noise=0.03, rounds=7, steps=10)
    expected = solve(Match(player, game="pd", noise=0.03), rounds=7).payoffs[0]
    assert result.payoff == pytest.approx(expected, abs=1e-10)


def test_uniform_mutants_are_averaged_over_time():
    result = evolve(mutants=50_000, **DONATION, selection=0.1, seed=1)
    stderr = result.to_dict()["cooperation_stderr"]
    assert result.cooperation == pytest.approx(0.396, abs=3 * np.hypot(stderr, 0.003))
    assert list(result.means) == ["cc", "cd", "dc", "dd"]


def test_mutants_that_have_not_met_the_longest_lived_resident_allow_for_it():
    """The opening is forgotten, so these are the 16 pure strategies, with a known answer."""
    keywords = {**DONATION, "selection": 3, "size": 50}
    result = evolve(mutants="pure-memory-one:opening=0..1", **keywords, steps=50, seed=1)
    truth = evolve(mutants="pure-memory-one", **keywords).cooperation
    low, high = result.to_dict()["cooperation_interval"]
    assert result.cooperation + 0.2 < truth
    assert low <= truth <= high


def test_a_first_resident_from_outside_the_ranges_does_not_decide_the_answer():
    keywords = {"game": "donation:b=2.3,c=1", "noise": 0.05, "size": 20, "selection": 0.77}
    keywords["mutants"] = "memory-one:cc=0..1,cd=0,dc=0..1,dd=1"
    truth = evolve(**keywords, grid=10).cooperation
    inside = evolve(**keywords, steps=1000, seed=1)
    assert inside.cooperation == pytest.approx(truth, abs=0.01)
    low, high = evolve(["alld"], **keywords, steps=1000, seed=1).to_dict()["cooperation_interval"]
    assert low < truth < high


def test_residents_that_outlast_the_warm_up_leave_no_standard_error():
    keywords = {"mutants": "memory-one:cc=0..1,cd=0..1,dc=0,dd=1", "noise": 0.05, "seed": 1}
    result = evolve(**keywords, game="donation:b=1.7,c=1", size=30, selection=8, steps=3000)
    assert np.isnan(result.averages.stderr).all()
    assert "still show where they began" in str(result)
