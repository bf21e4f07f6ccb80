"""The test's level, against distributions whose tails are known in closed form."""

import numpy as np
import pytest
from scipy import stats

from ipdsim import Horizon
from ipdsim.solution import RunMoments
from ipdsim.validation.catoni import Catoni
from ipdsim.validation.comparison import compare, tails_of_mean
from ipdsim.validation.tails import ROUNDING

LEVEL = 0.01
ONE_TAIL = LEVEL / 4  # two outcomes, two sides each


def moments(mean, variance, time, error=0.0, variance_error=0.0):
    return RunMoments(
        mean=np.array([mean, 1 - mean]),
        variance=np.full(2, variance),
        error=error,
        variance_error=np.full(2, variance_error),
        relaxation_time=time,
    )


def p_value(frequency, exact, rounds, runs):
    """Of runs that all show this frequency."""
    return comparison(frequency, exact, rounds, runs).p_values.min()


def comparison(frequency, exact, rounds, runs, delay=0):
    counts = np.tile([frequency * rounds, (1 - frequency) * rounds], (runs, 1))
    return compare(counts, exact, Horizon(rounds), LEVEL, delay)


def assert_level_holds(total, exact, rounds, runs):
    """The bounds on the plain mean must leave out at most one tail's share of ``total``."""
    tails = tails_of_mean(runs, exact, Horizon(rounds), 0)
    up, down = (tail.margin(ONE_TAIL)[0] + ROUNDING for tail in tails)
    assert total.isf(ONE_TAIL) / runs / rounds <= exact.mean[0] + up
    assert total.ppf(ONE_TAIL) / runs / rounds >= exact.mean[0] - down


@pytest.mark.parametrize("runs", [1, 3, 64, 10_000])
@pytest.mark.parametrize("chance", [1e-9, 1e-5, 0.003, 0.1, 0.5])
class TestLevel:
    @pytest.mark.parametrize("rounds", [1, 10, 1000, 1_000_000])
    def test_independent_rounds(self, chance, runs, rounds):
        exact = moments(chance, chance * (1 - chance) / rounds, 0.0)
        assert_level_holds(stats.binom(runs * rounds, chance), exact, rounds, runs)

    @pytest.mark.parametrize("time", [1e30, np.inf, None, 0.0])
    def test_runs_that_lock_in_at_once(self, chance, runs, time):
        """Time 0 stands for spells that no eigenvalue shows."""
        exact = moments(chance, chance * (1 - chance), time)
        for hits in stats.binom(runs, chance).ppf([ONE_TAIL, 1 - ONE_TAIL]):
            locked = np.random.default_rng(1).permutation(runs) < hits
            counts = np.column_stack([locked, ~locked]) * 10**6
            assert compare(counts, exact, Horizon(10**6), LEVEL).p_values.min() > LEVEL


@pytest.mark.parametrize("runs", [1, 3, 64, 10_000])
@pytest.mark.parametrize("time", [10, 1e4])
def test_level_when_each_run_has_one_exponential_spell(runs, time):
    rounds = 10**6
    exact = moments(time / rounds, (time / rounds) ** 2, time)
    assert_level_holds(stats.gamma(runs, scale=time), exact, rounds, runs)


def test_long_runs_are_judged_nearly_as_sharply_as_a_normal_tail_allows():
    exact, stderr = moments(0.3, 1e-6, 2.0), 1e-3 / 8
    sharpest = np.sqrt(2 * np.log(1 / ONE_TAIL))
    assert p_value(0.3 + 1.01 * sharpest * stderr, exact, 10**6, 64) < LEVEL


@pytest.mark.parametrize("time", [0.0, None])
def test_a_run_without_chance_must_match_to_the_round(time):
    exact = moments(0.999, 0.0, time)
    assert p_value(0.999 + 2e-16, exact, 1000, 1) == 1
    assert p_value(0.998, exact, 1000, 1) < 1e-12


def test_the_solvers_errors_are_allowed_for():
    assert p_value(0.301, moments(0.3, 1e-9, 1.0), 10**9, 64) < LEVEL
    assert p_value(0.301, moments(0.3, 1e-9, 1.0, error=1e-3), 10**9, 64) > LEVEL
    assert p_value(0.301, moments(0.3, 1e-9, 1.0, variance_error=1e-4), 10**9, 64) > LEVEL


def test_the_verdict_is_that_of_the_intervals():
    random = np.random.default_rng(1)
    verdicts = set()
    for _ in range(60):
        mean, rounds = random.uniform(), int(10 ** random.uniform(0, 6))
        variance = mean * (1 - mean) / rounds
        exact = moments(mean, variance, 10 ** random.uniform(0, 7), error=1e-4)
        frequency = np.clip(mean + random.normal() * np.sqrt(variance), 0, 1)
        test = comparison(frequency, exact, rounds, 64)
        inside = (test.low <= exact.mean) & (exact.mean <= test.high)
        assert list(inside) == list(test.p_values > LEVEL)
        verdicts.add(inside.all())
    assert verdicts == {True, False}


def test_a_rare_countdown_is_allowed_for():
    """Coin tosses, but 1.5% of runs open with 1,000 rounds of one outcome."""
    rounds, chance, shift = 10_000, 0.015, 0.05
    exact = moments(0.5 + chance * shift, 0.25 / rounds + chance * shift**2, 0.0)
    unlucky = 0.5 + shift + 0.0025  # exceeded by 0.45% of all runs
    assert comparison(unlucky, exact, rounds, 1).p_values.min() < LEVEL
    assert comparison(unlucky, exact, rounds, 1, delay=1000).p_values.min() > LEVEL


@pytest.mark.parametrize("runs", [1, 20])
@pytest.mark.parametrize("continuation", [0.3, 0.999])
@pytest.mark.parametrize("play", ["independent", "locked", "late"])
def test_level_when_runs_end_at_random(play, continuation, runs):
    """The mean of the runs is judged at the samples that deviate most but for a tail of 1/600."""
    random, chance = np.random.default_rng(1), 0.02
    lengths = random.geometric(1 - continuation, (60_000, runs))
    wait = int(4 / (1 - continuation))
    counts, mean, time = {
        "independent": (random.binomial(lengths, chance), chance, 0.0),
        "locked": (lengths * (random.random(lengths.shape) < chance), chance, np.inf),
        "late": (np.maximum(lengths - wait, 0), continuation**wait, 0.0),
    }[play]
    deviations = (counts - mean * lengths) * (1 - continuation)
    exact, horizon = moments(mean, deviations.var(), time), Horizon(continuation=continuation)
    for sample in deviations.mean(axis=1).argsort()[[100, -100]]:
        both = np.column_stack([counts[sample], lengths[sample] - counts[sample]])
        assert compare(both, exact, horizon, LEVEL).p_values.min() > LEVEL


@pytest.mark.parametrize("total", [50, 51, 400, 500, 700])
def test_random_lengths_are_tested_exactly(total):
    counts = np.zeros((50, 2))
    counts[0, 0] = total
    extra = stats.nbinom(50, 0.1)
    tail = min(extra.cdf(total - 50), extra.sf(total - 51))
    test = compare(counts, moments(1.0, 0.0, 0.0), Horizon(continuation=0.9), LEVEL)
    assert test.length_p_value == pytest.approx(min(6 * tail, 1), rel=1e-9, abs=0)


@pytest.mark.parametrize("runs", [16, 64, 300])
@pytest.mark.parametrize("shape", [(50, 50), (0.5, 20), (0.01, 1), (0.01, 0.01)])
def test_catonis_level_for_normal_skewed_and_two_peaked_runs(shape, runs):
    run, random, tail = stats.beta(*shape), np.random.default_rng(1), 0.05
    means, variances = np.array([run.mean(), 1 - run.mean()]), np.full(2, run.var())
    alarms = sum(
        Catoni(np.column_stack([x, 1 - x]), variances, 1, tail).chance(means, means)[0] <= tail
        for x in run.rvs((400, runs), random)
    )
    assert alarms <= 2 * tail * 400


def test_a_small_shift_is_caught_although_a_run_might_lock_in_anywhere():
    random, rounds, exact = np.random.default_rng(1), 10**6, moments(0.01, 1e-8, 1e30)
    for shift, caught in (0, False), (8 * 1e-4 / 8, True):  # eight standard errors
        hits = random.binomial(rounds, 0.01 + shift, 64)
        test = compare(np.column_stack([hits, rounds - hits]), exact, Horizon(rounds), LEVEL)
        assert (test.p_values.min() < LEVEL) == caught
