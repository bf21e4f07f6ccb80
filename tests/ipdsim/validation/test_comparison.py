"""The test's level, against distributions whose tails are known in closed form."""

import numpy as np
import pytest
from scipy import stats

from ipdsim.solution import RunMoments
from ipdsim.validation.comparison import compare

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
    return compare(np.array([frequency, 1 - frequency]), exact, rounds, runs, LEVEL).p_values.min()


def assert_level_holds(total, exact, rounds, runs):
    """Totals from the distribution ``total`` that are not in a tail of that size must pass."""
    for count in total.ppf(ONE_TAIL), total.isf(ONE_TAIL):
        assert p_value(count / runs / rounds, exact, rounds, runs) > LEVEL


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
        for count in stats.binom(runs, chance).ppf([ONE_TAIL, 1 - ONE_TAIL]):
            assert p_value(count / runs, exact, 10**6, runs) > LEVEL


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
        test = compare(np.array([frequency, 1 - frequency]), exact, rounds, 64, LEVEL)
        inside = (test.low <= exact.mean) & (exact.mean <= test.high)
        assert list(inside) == list(test.p_values > LEVEL)
        verdicts.add(inside.all())
    assert verdicts == {True, False}
