import json

import numpy as np
import pytest

import ipdsim
from ipdsim import Learner, Match

HEADLINE = Match(Learner(0.8, 1))


def test_frequencies_and_errors_match_the_exact_values():
    """The exact values are long-run ones, so the opening is burnt in (relaxation time 45)."""
    result = ipdsim.simulate(HEADLINE, rounds=20_000, burn_in=1000, replicates=512, seed=1)
    exact = np.array([0.110952657181, 0.117403390334, 0.117403390334, 0.654240562151])
    errors = np.sqrt(np.array([5.685, 0.1432, 0.1432, 3.372]) / (20_000 * 512))
    assert (abs(list(result.frequencies.values()) - exact) < 4 * errors).all()
    # A standard deviation from 512 runs is good to 3%.
    assert list(result.stderr.values()) == pytest.approx(errors, rel=0.12)


def test_burn_in_leaves_out_the_first_rounds():
    def counts(**horizon):
        return ipdsim.simulate(HEADLINE, replicates=5, seed=2, **horizon).counts

    assert (counts(rounds=70, burn_in=30) == counts(rounds=100) - counts(rounds=30)).all()


def test_trajectory_is_the_run_at_earlier_rounds():
    trajectory = ipdsim.simulate(HEADLINE, rounds=100, seed=2, trajectory=3).trajectory
    assert trajectory.rounds.tolist() == [1, 10, 100]
    assert (trajectory.counts[1] == ipdsim.simulate(HEADLINE, rounds=10, seed=2).counts).all()
    assert (trajectory.cooperation[0] == 0.5).all()


def test_a_drawn_seed_repeats_the_run():
    first = ipdsim.simulate(HEADLINE, rounds=1e3)
    assert (ipdsim.simulate(HEADLINE, rounds="1e3", seed=first.seed).counts == first.counts).all()


def test_one_run_has_no_standard_error_and_says_why():
    data = json.loads(ipdsim.simulate(HEADLINE, rounds=1000, replicates=1, seed=1).to_json())
    assert set(data["stderr"].values()) == {None}
    assert "replicates" in data["notes"][0]


def test_errors_stay_honest_when_every_replicate_falls_into_one_well():
    match = Match(Learner(0.9, 1), game="R=3,S=0,T=5,P=1")
    runs = [ipdsim.simulate(match, rounds=1000, replicates=8, seed=seed) for seed in range(100)]
    assert any(run.frequencies["DD"] > 0.99 for run in runs)
    stated = [run for run in runs if run.stderr["DD"] is not None]
    # All 8 replicates lock into defection in about one run in ten, and only those may be silent.
    assert len(stated) > 75
    assert all(run.notes for run in runs if run.stderr["DD"] is None)
    for run in stated:
        assert abs(run.frequencies["DD"] - 0.75851115) < 4 * run.stderr["DD"]
    assert sum(low < 0.75851115 < high for low, high in (r.interval["DD"] for r in runs)) >= 90


@pytest.mark.parametrize(
    "options", [{"rounds": 0}, {"replicates": 0}, {"seed": -1}, {"engine": "gpu"}, {"threads": 0}]
)
def test_bad_options_are_named(options):
    with pytest.raises(ipdsim.InputError, match=next(iter(options))):
        ipdsim.simulate(HEADLINE, **options)


def test_an_oversized_record_is_refused():
    with pytest.raises(ipdsim.UnsolvableError, match="fewer replicates"):
        ipdsim.simulate(HEADLINE, replicates=10**6, trajectory=10**4)


def test_a_random_end_gives_total_over_total():
    """The mean of each match's own mean would be 0.744 and 2.023."""
    match = Match("tft", "alld", game="R=3,S=0,T=5,P=1")
    result = ipdsim.simulate(match, continuation=0.9, seed=1)
    # One CD a match, whose length has mean 10 and variance 90.
    error = np.sqrt(90 / result.replicates) / 100
    assert result.stderr["CD"] == pytest.approx(error, rel=0.05)
    assert result.payoffs == pytest.approx((0.9, 1.4), abs=4 * 4 * error)
    assert result.stderr["CC"] == 0


def test_play_without_chance_has_no_error():
    result = ipdsim.simulate(Match("tft", "stft"), rounds=10, replicates=1, engine="mesa")
    assert list(result.stderr.values()) == [0] * 4
